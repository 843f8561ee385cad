#!/bin/sh
# Usage: check-headers.sh
# Reads the public headers as MSVC would. clang stands in for it, but accepts GNU's keywords even
# so: hence the search for them in what the preprocessor leaves.
set -eu
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Usage: as_msvc ARCH ARGUMENT...
as_msvc() {
    target=$1-pc-windows-msvc
    shift
    clang --target="$target" -fms-compatibility-version=19.28 -ffreestanding -U__GNUC__ \
        -U__clang__ -Iinclude -Wall -Wextra -Wgnu -pedantic-errors -Werror "$@"
}

# MSVC's own headers are not here. Empty ones serve the preprocessor.
mkdir "$work/empty"
sed -n 's/^#include <\([a-z_.]*\)>.*/\1/p' include/*.* include/hwpick/* | sort -u |
    (cd "$work/empty" && xargs touch)

# Usage: has_gnu_words ARCH LANGUAGE HEADER
has_gnu_words() {
    as_msvc "$1" -nostdinc -I"$work/empty" -x "$2" -E -dD -o "$work/text" "$3" || exit 1
    awk '/^# [0-9]+ "/ { file = $3; next } file !~ /^"</ { print file ": " $0 }' "$work/text" |
        grep -E '\<(__(attribute|asm|typeof|extension|builtin|atomic|sync|int128|thread|restrict__|inline__)|typeof\>|asm\>)|pragma GCC'
}

echo '#define COLD __attribute__((cold))' >"$work/gnu.h"
if ! has_gnu_words x86_64 c "$work/gnu.h" >/dev/null; then
    echo "The search misses a GNU keyword that was planted for it." >&2
    exit 1
fi

for header in include/*.h include/hwpick/*.h; do
    echo "#include \"$PWD/$header\""
done >"$work/all.c"
cat >>"$work/all.c" <<'END'
unsigned pick(const hwpick_op *op, uint64_t x) { return hwpick_pick(op, x); }
END
for arch in x86_64 i686 aarch64; do
    as_msvc $arch -x c -std=c11 -O1 -S -o "$work/$arch.s" "$work/all.c"
    as_msvc $arch -x c++ -std=c++17 -fsyntax-only "$work/all.c"
    if has_gnu_words $arch c "$work/all.c" || has_gnu_words $arch c++ include/hwpick.hpp; then
        echo "MSVC would not accept these lines." >&2
        exit 1
    fi
done

if ! grep -q 'dmb.*ishld' "$work/aarch64.s"; then
    echo "The pick that MSVC gets on ARM64 is not inline, or does not acquire." >&2
    exit 1
fi
echo "The public headers have no GNU-only syntax."
