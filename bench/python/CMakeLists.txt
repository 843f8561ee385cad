# Lays the package out beside the benchmark, so that nothing has to be installed.
find_package(Python 3.9 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND OR CMAKE_CROSSCOMPILING)
    message(STATUS "Python's headers are missing, so its benchmark is not built")
    return()
endif()

set(binding ${PROJECT_SOURCE_DIR}/bindings/python)
add_subdirectory(${binding}/extension extension)
set_target_properties(hwpick_python PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/hwpick)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${binding} ${binding}/hwpick/*.py)
foreach(module IN LISTS modules)
    configure_file(${binding}/${module} ${module} COPYONLY)
endforeach()
configure_file(dispatch.py bench_python @ONLY)
