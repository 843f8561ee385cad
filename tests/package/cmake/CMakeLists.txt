# A user's project. It enables C only after hwpick has come in, so that it lends hwpick nothing.
cmake_minimum_required(VERSION 3.16)
project(outside CXX)
set(CMAKE_CXX_STANDARD 17)

if(FETCH_FROM)
    include(FetchContent)
    FetchContent_Declare(hwpick ${FETCH_FROM})
    FetchContent_MakeAvailable(hwpick)
else()
    find_package(hwpick ${WANTED_VERSION} REQUIRED)
endif()
enable_language(C)

foreach(kind shared static)
    add_executable(with_${kind} app.c)
    target_link_libraries(with_${kind} PRIVATE hwpick::${kind})
endforeach()
add_custom_command(TARGET with_static POST_BUILD COMMAND ${CMAKE_COMMAND} -E copy
                   $<TARGET_FILE:hwpick::helper> $<TARGET_FILE_DIR:with_static> VERBATIM)

add_executable(distinct EXCLUDE_FROM_ALL distinct.cpp)
target_link_libraries(distinct PRIVATE hwpick::shared)

set_target_properties(with_shared PROPERTIES INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
install(TARGETS with_shared with_static)
