# What only Windows can show. scripts/windows-test.sh builds and runs these.
add_executable(minimal ${PROJECT_SOURCE_DIR}/examples/minimal.c)
target_link_libraries(minimal PRIVATE hwpick_shared)

foreach(name files system drivers)
    add_executable(test_windows_${name} test_${name}.c child.c)
    target_link_libraries(test_windows_${name} PRIVATE test_support)
    add_test(NAME test_windows_${name} COMMAND test_windows_${name})
    set_tests_properties(test_windows_${name} PROPERTIES LABELS unit TIMEOUT 300)
endforeach()

# Beside the DLL and the helper.
set_target_properties(minimal test_windows_files test_windows_system test_windows_drivers
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
