# Lists the public functions for a DLL's linker. Marking them dllexport instead would take a second
# compilation, or else every program linked with the static library would export them too.
file(GLOB public_headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/hwpick/*.h")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${public_headers})
set(exports "EXPORTS\n")
foreach(header IN LISTS public_headers)
    file(READ "${header}" text)
    string(REGEX MATCHALL "\nHWPICK_API[^(;]*" declarations "${text}")
    foreach(declaration IN LISTS declarations)
        string(REGEX MATCH "hwpick_[a-z0-9_]+$" name "${declaration}")
        string(APPEND exports "    ${name}\n")
    endforeach()
endforeach()
file(GENERATE OUTPUT "${exports_output}" CONTENT "${exports}")
