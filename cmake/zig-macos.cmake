# Cross-builds the library and its helper for macOS 11, with the zig that is on PATH:
#   cmake -B build-macos -DCMAKE_TOOLCHAIN_FILE=cmake/zig-macos.cmake -DHWPICK_BUILD_CLI=OFF
# -DCMAKE_SYSTEM_PROCESSOR=x86_64 is for an Intel Mac.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_VERSION 20.0)
if(NOT CMAKE_SYSTEM_PROCESSOR)
    set(CMAKE_SYSTEM_PROCESSOR aarch64)
endif()
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CMAKE_SYSTEM_PROCESSOR)

find_program(ZIG zig REQUIRED)
set(CMAKE_C_COMPILER ${ZIG} cc -target ${CMAKE_SYSTEM_PROCESSOR}-macos.11.0)
# Unoptimised, zig would add its sanitizer.
set(CMAKE_C_FLAGS_INIT -fno-sanitize=undefined)
set(CMAKE_C_ARCHIVE_CREATE "\"${ZIG}\" ar qcs <TARGET> <OBJECTS>")
set(CMAKE_C_ARCHIVE_FINISH "")
