# hwpick._native, with the library linked in. The wheel and the benchmark both build it.
Python_add_library(hwpick_python MODULE WITH_SOABI build.c calibrate.c call.c context.c convert.c
                   explain.c function.c live.c log.c machine.c module.c operation.c sleep.c tune.c)
set_target_properties(hwpick_python PROPERTIES OUTPUT_NAME _native)
target_link_libraries(hwpick_python PRIVATE hwpick_internal)

# build.c and sleep.c take the place of these, which must therefore stay objects of their own.
get_target_property(library_sources hwpick_objects SOURCES)
list(FILTER library_sources INCLUDE REGEX "/base/(build|clock)_[a-z]+\\.c$")
set_source_files_properties(${library_sources} TARGET_DIRECTORY hwpick_objects
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Another copy of the library in the process must not take this one's calls, nor this one its.
if(APPLE)
    target_link_options(hwpick_python PRIVATE LINKER:-exported_symbol,_PyInit__native)
elseif(NOT WIN32)
    target_link_options(hwpick_python PRIVATE LINKER:--exclude-libs,ALL)
endif()
