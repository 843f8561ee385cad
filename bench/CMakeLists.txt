add_library(bench_timing STATIC timing.c)
target_include_directories(bench_timing PUBLIC .)
target_link_libraries(bench_timing PUBLIC hwpick_internal)

# add_benchmark(NAME SOURCE...) builds bench/bench_NAME. run.sh has a row for each.
function(add_benchmark name)
    add_executable(bench_${name} ${ARGN})
    target_link_libraries(bench_${name} PRIVATE bench_timing)
endfunction()

add_benchmark(pick pick.c)
add_benchmark(pick_tree pick_tree.c)
add_benchmark(sweeps sweeps.c)
add_benchmark(change change.c)
add_benchmark(shapes shapes.c set.c)
add_benchmark(fit fit.c)
add_benchmark(cores cores.c)
add_benchmark(identify identify.c)
add_benchmark(tune tune.c)
if(CMAKE_CXX_COMPILER_LOADED)
    add_benchmark(dispatcher dispatcher.cpp)
endif()

add_benchmark(life life.c)
add_library(bench_release MODULE release.c)
target_link_options(bench_release PRIVATE LINKER:--build-id=0x72656275696c6421) # "rebuild!"
add_dependencies(bench_life bench_release)
target_link_libraries(bench_life PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(bench_life PRIVATE RELEASE_PATH="$<TARGET_FILE:bench_release>")

add_library(bench_heap OBJECT heap.c)
target_link_options(bench_heap INTERFACE "LINKER:--wrap=calloc,--wrap=realloc,--wrap=free")

add_benchmark(footprint footprint.c)
target_link_libraries(bench_footprint PRIVATE bench_heap)
set(stripped ${CMAKE_CURRENT_BINARY_DIR}/libhwpick-stripped.so)
add_custom_command(OUTPUT ${stripped} DEPENDS hwpick_shared
                   COMMAND ${CMAKE_STRIP} -o ${stripped} $<TARGET_FILE:hwpick_shared>)
add_custom_target(stripped_library DEPENDS ${stripped})
add_dependencies(bench_footprint stripped_library)
target_compile_definitions(bench_footprint PRIVATE STRIPPED_LIBRARY="${stripped}")

if(HWPICK_BUILD_CLI)
    add_library(bench_program STATIC program.c)
    target_link_libraries(bench_program PUBLIC bench_timing)
    add_dependencies(bench_program hwpick_cli)
    target_compile_definitions(bench_program PRIVATE HWPICK_PROGRAM="$<TARGET_FILE:hwpick_cli>")
    add_benchmark(scale scale.c)
    target_link_libraries(bench_scale PRIVATE bench_program)
endif()

configure_file(rust.sh.in bench_rust @ONLY)
add_subdirectory(gate)
add_subdirectory(live)
add_subdirectory(python)
add_subdirectory(startup)

# This one times the scanner, so it needs the examples.
if(HWPICK_BUILD_EXAMPLES)
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(route_peers REQUIRED IMPORTED_TARGET zlib openblas)
    add_benchmark(routes routes/main.c routes/crc32.c routes/sgemm.c routes/sweep.c routes/truth.c)
    target_link_libraries(bench_routes PRIVATE scan_operation PkgConfig::route_peers deflate isal)
    add_subdirectory(real)
    add_benchmark(streams streams/main.c streams/contender.c streams/oracle.c streams/gemm.c
                  streams/sort.c)
    target_link_libraries(bench_streams PRIVATE gemm_operation sort_operation)
endif()
