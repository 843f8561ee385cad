add_library(scan_kernels STATIC matcher.c kernel_scalar.c kernel_x86.c kernel_neon.c pool.c)
target_include_directories(scan_kernels PUBLIC .)
target_link_libraries(scan_kernels PUBLIC Threads::Threads)

add_library(scan_operation STATIC operation.c workload.c gpu.c)
add_device_program(scan_operation scan_program kernel_gpu.cl)
target_link_libraries(scan_operation PUBLIC scan_kernels hwpick_static)

add_executable(scan main.c compare.c patterns.c routes.c sweep.c walk.c)
target_link_libraries(scan PRIVATE scan_operation example_support)

add_library(scan_plugin MODULE plugin.c)
target_link_libraries(scan_plugin PRIVATE scan_operation)
set_target_properties(scan_plugin PROPERTIES PREFIX "" OUTPUT_NAME scan-plugin)
