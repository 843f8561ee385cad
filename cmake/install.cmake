install(TARGETS hwpick_shared hwpick_static EXPORT hwpick
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(WIN32)
    install(TARGETS hwpick_helper EXPORT hwpick) # Beside the DLL.
else()
    install(TARGETS hwpick_helper EXPORT hwpick DESTINATION ${CMAKE_INSTALL_LIBDIR}/hwpick)
endif()
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES CHANGELOG.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
if(TARGET hwpick_cli)
    install(TARGETS hwpick_cli)
endif()

# The man page is made from the command's --help, so the command must be able to run here.
if(TARGET hwpick_cli AND NOT CMAKE_CROSSCOMPILING AND NOT HWPICK_SANITIZE)
    set(man_inputs ${PROJECT_SOURCE_DIR}/packaging/man-page.awk
                   ${PROJECT_SOURCE_DIR}/packaging/hwpick.1.in)
    add_custom_command(OUTPUT hwpick.1 DEPENDS hwpick_cli ${man_inputs} VERBATIM
        COMMAND env HWPICK_PROGRAM=$<TARGET_FILE:hwpick_cli> awk -f ${man_inputs} > hwpick.1.new
        COMMAND ${CMAKE_COMMAND} -E rename hwpick.1.new hwpick.1)
    add_custom_target(hwpick_man ALL DEPENDS hwpick.1)
    install(FILES ${PROJECT_BINARY_DIR}/hwpick.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/hwpick)
install(EXPORT hwpick NAMESPACE hwpick:: FILE hwpick-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(hwpick-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/hwpick-config.cmake ${PROJECT_BINARY_DIR}/hwpick-config-version.cmake
        DESTINATION ${package_dir})

# Paths relative to the .pc file stay right when the prefix is chosen at install time, or moved.
set(pc_dir "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
file(RELATIVE_PATH pc_to_prefix "${pc_dir}" "${CMAKE_INSTALL_PREFIX}")
string(REGEX REPLACE "/$" "" pc_to_prefix "${pc_to_prefix}")
file(RELATIVE_PATH pc_libdir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(RELATIVE_PATH pc_includedir "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
if(WIN32)
    file(RELATIVE_PATH pc_helper "${CMAKE_INSTALL_PREFIX}"
         "${CMAKE_INSTALL_FULL_BINDIR}/hwpick-probe.exe")
else()
    set(pc_helper "${pc_libdir}/hwpick/hwpick-probe")
    set(pc_system_libraries "-lm -ldl -pthread")
endif()
# On macOS the library is named by @rpath, which the loader looks up only in the program's own list.
if(APPLE)
    set(pc_rpath " -Wl,-rpath,\${libdir}")
endif()
configure_file(cmake/hwpick.pc.in hwpick.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/hwpick.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
