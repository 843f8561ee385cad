# What the wheel holds beside its Python files. pyproject.toml, at the root, starts here.
cmake_minimum_required(VERSION 3.18)
project(hwpick_wheel LANGUAGES C)

get_filename_component(root ../.. ABSOLUTE)
find_package(Python 3.9 REQUIRED COMPONENTS Interpreter OPTIONAL_COMPONENTS Development.Module)
if(NOT Python_Development.Module_FOUND)
    message(FATAL_ERROR "Python's headers are missing. On Debian and Ubuntu:\n"
                        "  apt-get install python3-dev\n")
endif()

option(HWPICK_BUILD_CLI "Put the hwpick command in the wheel" ON)
if(WIN32 AND HWPICK_BUILD_CLI)
    message(WARNING "The hwpick command does not run on Windows, so this wheel leaves it out.")
    set(HWPICK_BUILD_CLI OFF CACHE BOOL "" FORCE)
endif()
if(HWPICK_BUILD_CLI)
    include(cli-dependencies.cmake)
endif()

# Its module would tie the wheel to one MPI installation.
set(HWPICK_MPI OFF CACHE BOOL "")
add_subdirectory(${root} hwpick EXCLUDE_FROM_ALL)
include(${root}/cmake/compiler.cmake)
add_subdirectory(extension)

# All in one folder, since the library looks for the helper beside the file that holds its code.
set(programs "")
foreach(program hwpick_helper hwpick_cli)
    if(TARGET ${program})
        list(APPEND programs ${program})
        add_dependencies(hwpick_python ${program})
    endif()
endforeach()
install(TARGETS hwpick_python ${programs} DESTINATION hwpick)
