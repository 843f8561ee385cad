#!/bin/sh
# Usage: windows-test.sh BUILD_PREFIX
# Builds the library for Windows with mingw-w64, in BUILD_PREFIX-windows, and runs its tests under
# wine.
set -eu
cd "$(dirname "$0")/.."
case $1 in /*) work=$1-windows ;; *) work=$PWD/$1-windows ;; esac
jobs=$(getconf _NPROCESSORS_ONLN)
cmocka=$work/cmocka
out=$work/out
toolchain=-DCMAKE_TOOLCHAIN_FILE=$PWD/cmake/mingw-w64.cmake

scripts/check-headers.sh
if [ "$(uname -sm)" != "Linux x86_64" ]; then
    echo "Skipped: the tests under wine need an x86-64 Linux host."
    exit 0
fi

tests=ON
if ! scripts/build-cmocka.sh "$1" "$cmocka" x86_64-w64-mingw32-ar x86_64-w64-mingw32-gcc \
    -DHAVE_MALLOC_H; then
    case ${NO_INSTALL:-} in '' | 0) exit 1 ;; *) tests=OFF ;; esac
fi

# Khronos's headers suit any system, unlike the rest of /usr/include.
mkdir -p "$work/khronos"
for folder in CL vulkan vk_video; do
    ln -sfn "/usr/include/$folder" "$work/khronos/$folder"
done
PKG_CONFIG_LIBDIR=$cmocka cmake -S . -B "$out" -G Ninja --log-level=WARNING "$toolchain" \
    -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS=-Og -DCMAKE_CROSSCOMPILING_EMULATOR=wine \
    -DHWPICK_WERROR=ON -DHWPICK_BUILD_CLI=OFF -DHWPICK_BUILD_TESTS=$tests \
    -DCMAKE_FIND_ROOT_PATH="$cmocka" \
    -Dopencl_INCLUDE_DIR="$work/khronos" -Dvulkan_INCLUDE_DIR="$work/khronos"
cmake --build "$out"

for program in hwpick.dll hwpick-probe.exe; do
    imports=$(x86_64-w64-mingw32-objdump -p "$out/$program" | sed -n 's/.*DLL Name: //p' | xargs)
    [ "$imports" = "KERNEL32.dll msvcrt.dll" ] || { echo "$program needs $imports" >&2 && exit 1; }
done
x86_64-w64-mingw32-objdump -p "$out/hwpick.dll" | sed -n 's/^\t\[ *[0-9]*\] \([a-z_0-9]*\)$/\1/p' |
    LC_ALL=C sort | diff tests/compat/exports.txt -

# The linter's usual run, for Linux, sees nothing of these.
grep -rl '^#include "base/win32.h"' src |
    xargs -n 2 -P "$jobs" clang-tidy --quiet -p "$out" >"$work/clang-tidy.log" 2>&1 ||
    { grep -v ' generated\.$' "$work/clang-tidy.log" >&2 && exit 1; }

if [ $tests = OFF ]; then
    echo "Skipping the tests under wine: NO_INSTALL=1 forbids the download of cmocka."
    exit 0
fi

# A prefix links to the root of the disk, so in the checkout it would trap tools that follow links.
WINEPREFIX=$(mktemp -d)
# Wine can name a file only in the locale's character set.
export WINEPREFIX LC_ALL=C.UTF-8 WINEDEBUG=-all DISPLAY='' WAYLAND_DISPLAY=''
export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe=;dxgi,opencl,vulkan-1=n'
# Kept running, it spares each test a start of its own. It serves only this prefix.
wineserver --persistent
trap 'wineserver --kill; wineserver --wait; rm -rf "$WINEPREFIX"' EXIT
wine wineboot >"$work/wineboot.log" 2>&1
system=$WINEPREFIX/drive_c/windows/system32
cp --remove-destination "$out/tests/drivers/dxgi.dll" "$out/tests/drivers/opencl.dll" "$system"
cp --remove-destination "$out/tests/drivers/vulkan.dll" "$system/vulkan-1.dll"
HWPICK_STAND_INS=1 ctest --test-dir "$out" --output-on-failure --parallel "$jobs" -L unit
