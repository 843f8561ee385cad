#!/bin/sh
# Usage: demo.sh BUILD_DIR [OPTION...]
# Calibrates the matrix product, shows its routes, and times it on other shapes.
set -eu
build=${1:?usage: demo.sh BUILD_DIR [OPTION...]}
shift
profile=$build/demo-gemm.profile

printf '\n=== Calibrating a matrix product by m, n, k and the transposes (a few seconds)\n'
rm -f -- "$profile"
"$build/examples/gemm" --save "$profile" "$@"

printf 'To ask why a call goes where it does:\n'
printf '    %s/hwpick explain --profile %s --op sgemm 48,32,16,yes,no\n' "$build" "$profile"
