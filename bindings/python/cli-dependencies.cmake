# Finds what the command needs, and links it in so that the wheel runs where it is not installed.

include(${CMAKE_CURRENT_LIST_DIR}/../../cmake/cli_needs.cmake)
if(cli_lacks)
    message(FATAL_ERROR
            "The hwpick command cannot be built without: ${cli_lacks}. On Debian and Ubuntu:\n"
            "  apt-get install g++ pkg-config libjansson-dev libtomlplusplus-dev\n"
            "Or leave the command out:\n"
            "  CMAKE_ARGS=-DHWPICK_BUILD_CLI=OFF pip install ...\n")
endif()
enable_language(CXX)

# cli/ links these two targets, and pkg_check_modules() leaves alone one that exists.
# Without the flags that its pkg-config file gives, toml++ is header-only.
add_library(PkgConfig::toml INTERFACE IMPORTED)
target_include_directories(PkgConfig::toml INTERFACE ${cli_tomlplusplus_INCLUDE_DIRS})

find_library(jansson_archive libjansson.a HINTS ${cli_jansson_LIBDIR})
if(jansson_archive)
    add_library(PkgConfig::jansson INTERFACE IMPORTED)
    target_include_directories(PkgConfig::jansson INTERFACE ${cli_jansson_INCLUDE_DIRS})
    target_link_libraries(PkgConfig::jansson INTERFACE ${jansson_archive})
else()
    message(WARNING "There is no libjansson.a, so this wheel's command needs libjansson wherever "
                    "it runs, unless auditwheel or delocate adds a copy.")
    set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()
