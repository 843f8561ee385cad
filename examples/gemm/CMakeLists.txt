add_library(gemm_kernels STATIC plain.c tile16.c)
target_include_directories(gemm_kernels PUBLIC .)
set_source_files_properties(tile16.c PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

# A library that is not here is left out.
function(add_gemm_library name)
    string(TOUPPER ${name} upper)
    target_sources(gemm_kernels PRIVATE with_${name}.c)
    target_compile_definitions(gemm_kernels PUBLIC HAVE_${upper})
    target_link_libraries(gemm_kernels PRIVATE ${ARGN})
endfunction()

option(HWPICK_EXAMPLES_BLAS "Give the gemm example the matrix libraries that are here" ON)
if(HWPICK_EXAMPLES_BLAS AND NOT CMAKE_CROSSCOMPILING)
    find_package(PkgConfig)
    # OpenBLAS comes first, so that the names which BLIS also exports are OpenBLAS's.
    pkg_check_modules(gemm_openblas QUIET IMPORTED_TARGET GLOBAL openblas)
    if(gemm_openblas_FOUND)
        add_gemm_library(openblas PkgConfig::gemm_openblas)
    endif()

    find_library(HWPICK_BLIS blis)
    find_path(HWPICK_BLIS_HEADERS blis.h PATH_SUFFIXES blis)
    if(HWPICK_BLIS AND HWPICK_BLIS_HEADERS)
        add_gemm_library(blis ${HWPICK_BLIS})
        target_include_directories(gemm_kernels SYSTEM PRIVATE ${HWPICK_BLIS_HEADERS})
    endif()

    # "noblas" is libxsmm with stubs in place of the BLAS that it would fall back to.
    pkg_check_modules(gemm_libxsmm QUIET IMPORTED_TARGET GLOBAL libxsmm libxsmmnoblas)
    if(gemm_libxsmm_FOUND)
        add_gemm_library(libxsmm PkgConfig::gemm_libxsmm)
    endif()
endif()

add_library(gemm_operation STATIC operation.c stream.c)
target_link_libraries(gemm_operation PUBLIC gemm_kernels hwpick_static m)

add_executable(gemm main.c compare.c learn.c)
target_link_libraries(gemm PRIVATE gemm_operation example_support)
