# The library under hardship. These lean on glibc's symbols and on /proc.
add_library(stress_ground STATIC ground.c)
target_link_libraries(stress_ground PUBLIC test_support)
target_compile_definitions(stress_ground PUBLIC HELPER_PATH="$<TARGET_FILE:hwpick_helper>")

function(add_stress_test name)
    add_executable(stress_${name} test_${name}.c ${ARGN})
    target_link_libraries(stress_${name} PRIVATE stress_ground)
    add_dependencies(stress_${name} hwpick_helper)
    add_test(NAME stress_${name} COMMAND stress_${name})
    set_tests_properties(stress_${name} PROPERTIES LABELS stress TIMEOUT 300)
endfunction()

add_stress_test(threads)
add_stress_test(learners)
add_stress_test(writers)
target_link_options(stress_writers PRIVATE "LINKER:--wrap=flock,--wrap=fsync,--wrap=pread64")
add_stress_test(turns)
add_stress_test(refits)
# A sanitizer is slow, and has a heap of its own that the test does not see.
set(refits 10000)
if(HWPICK_SANITIZE)
    set(refits 300)
endif()
target_compile_definitions(stress_refits PRIVATE REFITS=${refits})
set_tests_properties(stress_refits PROPERTIES ENVIRONMENT GLIBC_TUNABLES=glibc.malloc.tcache_count=0)

add_stress_test(faults life.c disk.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS disk.c)
file(STRINGS disk.c wrapped REGEX "^(WRAP|DECLARE)\\(")
string(REGEX MATCHALL "(WRAP|DECLARE)\\([^,]+, [a-z0-9]+" wrapped "${wrapped}")
list(TRANSFORM wrapped REPLACE ".*, " "LINKER:--wrap=")
target_link_options(stress_faults PRIVATE ${wrapped})
if(HWPICK_SANITIZE STREQUAL thread) # It has one thread.
    set_tests_properties(stress_faults PROPERTIES DISABLED ON)
endif()

add_library(stress_module MODULE life.c)
target_link_libraries(stress_module PRIVATE hwpick_shared)
add_stress_test(unload)
add_dependencies(stress_unload stress_module)
target_link_libraries(stress_unload PRIVATE ${CMAKE_DL_LIBS})
# The allocator counts its cache of freed blocks as in use.
set_tests_properties(stress_unload PROPERTIES ENVIRONMENT GLIBC_TUNABLES=glibc.malloc.tcache_count=0)
target_compile_definitions(stress_unload PRIVATE MODULE_PATH="$<TARGET_FILE:stress_module>"
                           LIBRARY_PATH="$<TARGET_SONAME_FILE:hwpick_shared>")

# Built here, since few machines have these locales installed. Only in an 8-bit one does tolower()
# give Turkish its dotless i.
add_stress_test(locales life.c)
set_tests_properties(stress_locales PROPERTIES ENVIRONMENT LOCPATH=${CMAKE_CURRENT_BINARY_DIR})
find_program(LOCALEDEF localedef)
if(LOCALEDEF AND EXISTS /usr/share/i18n/locales/tr_TR)
    add_custom_command(OUTPUT de_DE/LC_CTYPE tr_TR/LC_CTYPE
                       COMMAND ${LOCALEDEF} -i de_DE -f ISO-8859-1 ./de_DE
                       COMMAND ${LOCALEDEF} -i tr_TR -f ISO-8859-9 ./tr_TR)
    target_sources(stress_locales PRIVATE de_DE/LC_CTYPE tr_TR/LC_CTYPE)
else()
    set_tests_properties(stress_locales PROPERTIES DISABLED ON)
endif()
