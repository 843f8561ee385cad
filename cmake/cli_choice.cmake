# Settles HWPICK_BUILD_CLI to ON or OFF for this run. AUTO stays in the cache, so that the command
# is built as soon as what it lacks has been installed. Inside another project, and on
# Windows, where it does not build, the default is OFF.
if(NOT DEFINED HWPICK_BUILD_CLI AND top_level AND NOT WIN32)
    set(HWPICK_BUILD_CLI AUTO CACHE STRING "Build the hwpick command: ON, OFF or AUTO")
endif()
if(NOT HWPICK_BUILD_CLI)
    return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/cli_needs.cmake)
string(TOUPPER "${HWPICK_BUILD_CLI}" cli_choice)
set(cli_advice "`scripts/need-packages.sh --list build` names Debian's packages. "
               "-DHWPICK_BUILD_CLI=OFF asks for the library alone.")
if(NOT cli_lacks)
    set(HWPICK_BUILD_CLI ON)
elseif(cli_choice STREQUAL "AUTO" AND NOT HWPICK_BUILD_TESTS AND NOT HWPICK_BUILD_BENCH)
    message(WARNING "Building only the library. The hwpick command needs: ${cli_lacks}.\n"
            ${cli_advice})
    set(HWPICK_BUILD_CLI OFF)
else()
    message(FATAL_ERROR "The hwpick command needs: ${cli_lacks}.\n" ${cli_advice})
endif()
