#!/bin/sh
# Usage: fuzz.sh BUILD_DIR SECONDS_EACH [TARGET...]
# Builds the fuzz targets with libFuzzer, ASan and UBSan, and runs those named, or all, in turn.
set -eu
cd "$(dirname "$0")/.."
build=$1
seconds=$2
shift 2
[ $# -gt 0 ] || for folder in tests/fuzz/inputs/*; do set -- "$@" "${folder##*/}"; done

cmake -S . -B "$build" --log-level=WARNING -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
    -DHWPICK_BUILD_TESTS=ON -DHWPICK_SANITIZE=address,undefined,fuzzer-no-link
cmake --build "$build" --parallel "$(getconf _NPROCESSORS_ONLN)" --target fuzzer fuzz_replay
# A target runs in a folder of its own.
build=$(cd "$build" && pwd)

# Older sanitizer runtimes crash at random under the wide address randomisation of recent kernels.
launcher="setarch $(uname -m) -R"
$launcher true 2>/dev/null || launcher=
# Most targets write files for each input.
[ -n "${TMPDIR:-}" ] || [ ! -w /dev/shm ] || export TMPDIR=/dev/shm

status=0
for target; do
    [ -d "tests/fuzz/inputs/$target" ] || { echo "no target is named $target" >&2 && exit 2; }
    log=$build/findings/$target.log
    mkdir -p "$build/corpus/$target" "$build/findings"
    if $launcher "$build/tests/fuzz/fuzzer" --target="$target" -max_total_time="$seconds" \
        -max_len=4096 -timeout=10 -malloc_limit_mb=256 -close_fd_mask=2 \
        -dict="tests/fuzz/dictionaries/$target.txt" -artifact_prefix="$build/findings/$target-" \
        "$build/corpus/$target" "tests/fuzz/inputs/$target" >"$log" 2>&1; then
        echo "$target: $(tail -n 1 "$log")"
    else
        echo "$target: FAILED, see $log"
        grep -a 'does not hold\|^SUMMARY\|written to' "$log" || true
        status=1
    fi
done
exit $status
