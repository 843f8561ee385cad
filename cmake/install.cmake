install(TARGETS hwpick_shared hwpick_static EXPORT hwpick
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
if(WIN32)
    install(TARGETS hwpick_helper EXPORT hwpick) # Beside the DLL.
else()
    install(TARGETS hwpick_helper EXPORT hwpick DESTINATION ${CMAKE_INSTALL_LIBDIR}/hwpick)
endif()
install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
if(TARGET hwpick_cli)
    install(TARGETS hwpick_cli)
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
configure_file(cmake/hwpick.pc.in hwpick.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/hwpick.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
