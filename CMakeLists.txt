cmake_minimum_required(VERSION 3.16)

file(STRINGS include/hwpick/common.h version_line REGEX "define HWPICK_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(hwpick VERSION ${version} LANGUAGES C
        DESCRIPTION "Picks the fastest code path for the machine it runs on")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
option(HWPICK_BUILD_EXAMPLES "Build the examples" OFF)
option(HWPICK_BUILD_TESTS "Build the tests" OFF)
option(HWPICK_BUILD_BENCH "Build the benchmarks" OFF)
option(HWPICK_BUILD_GPU_CHECK "Build the programs of make gpu-check" OFF)
option(HWPICK_WERROR "Treat warnings as errors" OFF)
option(HWPICK_UNITY_BUILD "Compile the library sooner, as a few large files" OFF)
set(HWPICK_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
set(HWPICK_CORPUS "${PROJECT_SOURCE_DIR}/../shared/data" CACHE PATH
    "Real data for tests and benchmarks; those that need it are skipped without it")

if(top_level AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

# The library needs only a C compiler. The C++ example, tests and benchmark come with the command.
include(cmake/cli_choice.cmake)
if(HWPICK_BUILD_CLI)
    enable_language(CXX)
endif()

include(GNUInstallDirs)
include(cmake/compiler.cmake)

add_subdirectory(src)
if(HWPICK_BUILD_CLI)
    add_subdirectory(cli)
endif()
if(HWPICK_BUILD_EXAMPLES)
    add_subdirectory(examples)
endif()
if(HWPICK_BUILD_BENCH)
    add_subdirectory(bench)
endif()
if(HWPICK_BUILD_GPU_CHECK OR (HWPICK_BUILD_TESTS AND NOT WIN32))
    add_subdirectory(gpu-check)
endif()
if((HWPICK_BUILD_TESTS OR HWPICK_BUILD_BENCH) AND CMAKE_SYSTEM_NAME STREQUAL "Linux"
   AND NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(tests/lives)
endif()
if(HWPICK_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
include(cmake/install.cmake)
