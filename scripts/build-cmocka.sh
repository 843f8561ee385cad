#!/bin/sh
# Usage: build-cmocka.sh BUILD_PREFIX FOLDER ARCHIVER COMPILER [FLAG...]
# Builds cmocka in FOLDER, with a cmocka.pc, for a C library that Debian has no build for. Its
# source package is fetched once, into BUILD_PREFIX-cmocka.
set -eu
apt_aside=$(dirname "$0")/apt-aside.sh
case $1 in /*) source=$1-cmocka ;; *) source=$PWD/$1-cmocka ;; esac
case $2 in /*) folder=$2 ;; *) folder=$PWD/$2 ;; esac
archiver=$3
shift 3

# Most systems have no deb-src lines, so these are made from the deb lines.
fetch_source() {
    apt=$source/apt
    rm -rf "$source"
    mkdir -p "$apt/sources" "$apt/unpacked"
    for list in /etc/apt/sources.list /etc/apt/sources.list.d/*.list \
        /etc/apt/sources.list.d/*.sources; do
        [ ! -r "$list" ] ||
            sed -E '/^\s*deb-src\s/d; s/^\s*deb\s/deb-src /; s/^Types:.*/Types: deb-src/' "$list" \
                >"$apt/sources/${list##*/}"
    done
    set -- "$apt" -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$apt/sources"
    # One repository without sources fails the update, though another may have them.
    "$apt_aside" "$@" update || true
    "$apt_aside" "$@" source --download-only cmocka
    tar -xf "$apt"/cmocka_*.orig.tar.?z -C "$apt/unpacked" --strip-components=1
    mv "$apt/unpacked" "$source/tree"
    rm -rf "$apt"
}

[ ! -f "$folder/cmocka.pc" ] || exit 0
# Two stages of CI share the source, and may both come here at once.
exec 9<"$0"
flock 9
if [ ! -d "$source/tree" ]; then
    case ${NO_INSTALL:-} in
    '' | 0) fetch_source ;;
    *) echo "NO_INSTALL=1 forbids the download of cmocka's source." >&2 && exit 1 ;;
    esac
fi

mkdir -p "$folder/include"
cp "$source/tree/include/cmocka.h" "$folder/include"
"$@" -w -c -DHAVE_INTTYPES_H -DHAVE_SIGNAL_H -DHAVE_STRINGS_H -I"$source/tree/include" \
    "$source/tree/src/cmocka.c" -o "$folder/cmocka.o"
"$archiver" rcs "$folder/libcmocka.a" "$folder/cmocka.o"
printf 'Name: cmocka\nDescription:\nVersion: 1\nCflags: -I"%s"\nLibs: -L"%s" -lcmocka\n' \
    "$folder/include" "$folder" >"$folder/cmocka.pc"
