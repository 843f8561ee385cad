#!/bin/sh
# Usage: check-layers.sh BUILD_DIR
# Fails if a folder of src/ includes or calls one that comes after it, or the command line uses more
# of src/ than base, stats, expr and the public API. The one exception is the machine's facts, for
# cli/calibrate/guard.c. The calls are read from the built objects.
set -eu
objects=$(cd "$1/src/CMakeFiles/hwpick_objects.dir" && pwd)
cli_objects=$(cd "$1/cli" && pwd)
cd "$(dirname "$0")/.."

# Usage: symbols NM_OPTION FOLDER...
symbols() {
    option=$1
    shift
    find "$@" -name '*.o' -exec nm --extern-only "$option" {} + |
        awk '$NF ~ /^hwpick_/ { print $NF }' | sort -u
}

# Drops the includes of the command line's own headers: it has folders named as layers are.
without_its_own() {
    while IFS= read -r line; do
        header=${line#*\"}
        [ -f "cli/${header%%\"*}" ] || printf '%s\n' "$line"
    done
}

status=0
# Usage: refuse WHAT FINDINGS
refuse() {
    [ -n "$2" ] || return 0
    printf '%s against the order of the layers:\n%s\n' "$1" "$2" >&2
    status=1
}

later=$(sed -n 's/^set(layers \(.*\))$/\1/p' src/CMakeLists.txt)
for layer in $later; do
    case $later in *' '*) later=${later#* } ;; *) break ;; esac
    includes="^ *# *include [\"<](\\.\\./)*(src/)?($(echo "$later" | tr ' ' '|'))/"
    # shellcheck disable=SC2086
    forbidden=$(cd "$objects" && symbols --defined-only $later)
    [ -n "$forbidden" ] || { echo "The library is not built in $objects." >&2 && exit 2; }

    refuse "src/$layer includes" "$(grep -rnE "$includes" "src/$layer" || true)"
    refuse "src/$layer calls" "$(symbols -u "$objects/$layer" | grep -Fx "$forbidden" || true)"
    if [ "$layer" = expr ]; then
        refuse "cli includes" "$(grep -rnE "$includes" cli | without_its_own |
            grep -v '^cli/calibrate/guard\.c:' || true)"
        refuse "cli calls" "$(symbols -u "$cli_objects" | grep -Fx "$forbidden" | grep __ |
            grep -vx hwpick__machine_facts || true)"
    fi
done
exit $status
