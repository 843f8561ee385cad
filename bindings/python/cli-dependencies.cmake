# Finds what the command needs, and links it in so that the wheel runs where it is not installed.

set(missing "")
include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
else()
    list(APPEND missing "a C++ compiler")
endif()
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
    foreach(module jansson tomlplusplus)
        pkg_check_modules(wheel_${module} QUIET ${module})
        if(NOT wheel_${module}_FOUND)
            list(APPEND missing ${module})
        endif()
    endforeach()
else()
    list(APPEND missing pkg-config)
endif()
if(missing)
    list(JOIN missing ", " missing)
    message(FATAL_ERROR
            "The hwpick command cannot be built without: ${missing}. On Debian and Ubuntu:\n"
            "  apt-get install g++ pkg-config libjansson-dev libtomlplusplus-dev\n"
            "Or leave the command out:\n"
            "  CMAKE_ARGS=-DHWPICK_BUILD_CLI=OFF pip install ...\n")
endif()

function(embed_cli_dependencies)
    get_target_property(libraries hwpick_cli LINK_LIBRARIES)

    # Without the flags that its pkg-config file gives, toml++ is header-only.
    list(REMOVE_ITEM libraries PkgConfig::toml)
    target_include_directories(hwpick_cli SYSTEM PRIVATE ${wheel_tomlplusplus_INCLUDE_DIRS})

    find_library(jansson_archive libjansson.a HINTS ${wheel_jansson_LIBDIR})
    if(jansson_archive)
        list(TRANSFORM libraries REPLACE "^PkgConfig::jansson$" "${jansson_archive}")
        target_include_directories(hwpick_cli SYSTEM PRIVATE ${wheel_jansson_INCLUDE_DIRS})
    else()
        message(WARNING "There is no libjansson.a, so this wheel's command needs libjansson "
                        "wherever it runs, unless auditwheel or delocate adds a copy.")
        set_target_properties(hwpick_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    endif()
    set_target_properties(hwpick_cli PROPERTIES LINK_LIBRARIES "${libraries}")
endfunction()
