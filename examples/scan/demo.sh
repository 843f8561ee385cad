#!/bin/sh
# Usage: demo.sh BUILD_DIR DIR
# Calibrates the scanner, shows its routes, and times it on the files under DIR beside one that learns.
set -eu
build=${1:?usage: demo.sh BUILD_DIR DIR}
dir=${2:?usage: demo.sh BUILD_DIR DIR}
profile=$build/demo.profile
learnt=$build/demo-learnt.profile
words=$build/demo-words.txt

if [ ! -e "$dir" ]; then
    printf '%s: no such file or folder. Name one with: make demo DIR=PATH\n' "$dir" >&2
    exit 2
fi

scan() {
    # Status 3 only means that some files could not be read.
    "$build/examples/scan" --routes "$@" -- "$dir" || {
        status=$?
        [ $status -eq 3 ] || exit $status
    }
}

# Usage: compare TITLE [OPTION...]
compare() {
    printf '\n=== %s\n' "$1"
    shift
    scan --profile "$profile" --compare "$@"
}

printf '\n=== Calibrating the scanner for this machine (a few seconds)\n'
rm -f -- "$profile" "$learnt"
"$build/examples/scan" --profile "$profile" --calibrate
echo "Below, 'routed' follows that calibration. 'learning' has none, and pays for its trials."

cat "$(dirname "$0")"/../../include/hwpick/*.h | LC_ALL=C tr -cs 'A-Za-z' '\n' |
    awk 'length >= 7 && !seen[$0]++ && ++count <= 400' >"$words"

compare 'One pattern' --pattern deprecated
compare 'A dozen patterns'
compare 'Hundreds of patterns' --file "$words"

printf '\n=== The routes after one scan for those with --learn, and no calibration\n'
listing=$(scan --profile "$learnt" --learn --file "$words")
printf '%s\n' "$listing" | grep -E '^(from|timed) '

printf '\nEvery variant found the same matches. To ask why a call goes where it does:\n'
printf '    %s/hwpick explain --profile %s --op scan 100000,12\n' "$build" "$profile"
