# Language level, warnings and sanitizers, for every target in this project and none outside it.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(top_level)
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)

if(NOT WIN32)
    set(math_library m)
endif()

if(MSVC)
    # src/base/atomic.h needs volatile accesses to be ordered on Arm too.
    add_compile_options(/utf-8 /volatile:ms)
    add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
elseif(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
    set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla)
    if(MINGW)
        list(APPEND warnings -Wno-float-conversion) # Its own isnan() and isfinite() draw that one.
    endif()
    # Newer versions object to an enum constant in floating-point arithmetic, which is plain C.
    if(CMAKE_C_COMPILER_ID MATCHES "Clang" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 14)
        list(APPEND warnings -Wno-enum-float-conversion)
    endif()
    if(HWPICK_WERROR)
        list(APPEND warnings -Werror)
    endif()
    add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${warnings}>"
                        "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
endif()

# CMake sets this only on a Mac. Without it, a cross-built library is named by its build folder.
if(APPLE AND NOT CMAKE_SHARED_LIBRARY_RUNTIME_C_FLAG)
    set(CMAKE_SHARED_LIBRARY_RUNTIME_C_FLAG -Wl,-rpath,)
endif()

if(HWPICK_SANITIZE)
    add_compile_options(-fsanitize=${HWPICK_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${HWPICK_SANITIZE})
endif()

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
