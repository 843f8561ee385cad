# Both a test and a benchmark.
add_executable(lives judge.c main.c script.c start.c tell.c truth.c variants.c)
target_link_libraries(lives PRIVATE hwpick_internal ${CMAKE_DL_LIBS})
target_compile_definitions(lives PRIVATE MODULE_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")

add_library(lives_module OBJECT module.c)
target_include_directories(lives_module PRIVATE ${PROJECT_SOURCE_DIR}/include
                           ${PROJECT_SOURCE_DIR}/src)
foreach(build RANGE 5)
    add_library(lives_build_${build} MODULE $<TARGET_OBJECTS:lives_module>)
    set_target_properties(lives_build_${build} PROPERTIES PREFIX "")
    string(SHA1 id "build ${build}")
    target_link_options(lives_build_${build} PRIVATE LINKER:--build-id=0x${id})
    add_dependencies(lives lives_build_${build})
endforeach()
