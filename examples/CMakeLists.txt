set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_executable(minimal minimal.c)
target_link_libraries(minimal PRIVATE hwpick_static)

if(CMAKE_CXX_COMPILER_LOADED)
    add_executable(distinct distinct.cpp)
    target_link_libraries(distinct PRIVATE hwpick_static)
endif()

add_subdirectory(common)

# The binary folders have other names, because the programs take these.
add_subdirectory(blocking blocking-objects)
add_subdirectory(gemm gemm-objects)
add_subdirectory(gemm8 gemm8-objects)
add_subdirectory(reduce reduce-objects)
add_subdirectory(scan scan-objects)
add_subdirectory(frames frames-objects)
add_subdirectory(sort sort-objects)
