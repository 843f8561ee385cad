find_package(Threads REQUIRED)
add_library(bench_live STATIC host.c maze.c play.c stream.c)
target_link_libraries(bench_live PUBLIC bench_timing Threads::Threads)

foreach(name streams drift overhead longest memory)
    add_benchmark(live_${name} ${name}.c)
    target_link_libraries(bench_live_${name} PRIVATE bench_live)
endforeach()
target_link_libraries(bench_live_memory PRIVATE bench_heap)
