# The module that `hwpick tune` loads under mpirun or srun. Only it links MPI.
option(HWPICK_MPI "Let hwpick tune share a search between ranks, if MPI is installed" ON)

set(module_dir ${CMAKE_INSTALL_LIBDIR}/hwpick)
file(RELATIVE_PATH from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/hwpick)
target_compile_definitions(hwpick_commands PRIVATE HWPICK_MODULE_DIR="${from_program}")

if(HWPICK_MPI AND NOT CMAKE_CROSSCOMPILING)
    find_package(MPI QUIET COMPONENTS C)
endif()
if(HWPICK_MPI AND MPI_C_FOUND)
    add_library(hwpick_mpi MODULE module.c)
    set_target_properties(hwpick_mpi PROPERTIES PREFIX "" OUTPUT_NAME hwpick-mpi
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                          INSTALL_RPATH_USE_LINK_PATH ON)
    target_link_libraries(hwpick_mpi PRIVATE MPI::MPI_C)
    add_dependencies(hwpick_cli hwpick_mpi)
    install(TARGETS hwpick_mpi DESTINATION ${module_dir})
endif()
