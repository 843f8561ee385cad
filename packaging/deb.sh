#!/bin/sh
# Usage: deb.sh FOLDER
# Builds Debian's packages from the source archive, and leaves them in FOLDER. DEBFULLNAME and
# DEBEMAIL name their maintainer, and DEB_BUILD_OPTIONS has its usual meaning.
set -eu
mkdir -p -- "${1:?usage: deb.sh FOLDER}"
folder=$(CDPATH='' cd -- "$1" && pwd)
cd "$(dirname "$0")/.."
. packaging/release.sh

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
archive=$(packaging/archive.sh "$work")
tar -xf "$archive" -C "$work"
cd "$work/hwpick-$version"
cp -R packaging/debian debian

# The field needs an address, and this domain is reserved for those that lead nowhere.
maintainer="${DEBFULLNAME:-The hwpick authors} <${DEBEMAIL:-hwpick@example.invalid}>"
MAINTAINER=$maintainer awk '/^Maintainer:/ { $0 = $1 " " ENVIRON["MAINTAINER"] } 1' \
    packaging/debian/control >debian/control
cat >debian/changelog <<END
hwpick ($version) unstable; urgency=medium

  * Built from the source archive of hwpick $version.

 -- $maintainer  $(date -uR -d "@$SOURCE_DATE_EPOCH")
END
{
    printf 'Format: https://www.debian.org/doc/packaging-manuals/copyright-format/1.0/\n'
    printf 'Upstream-Name: hwpick\n\nFiles: *\n'
    sed -n 's/^Copyright (c)/Copyright:/p' LICENSE
    printf 'License: Expat\n'
    sed -n '/^Permission/,$ { s/^$/./; s/^/ /p; }' LICENSE
} >debian/copyright

# The caller's make must not hand its variables, such as PREFIX, to Debian's.
unset MAKEFLAGS MFLAGS MAKELEVEL
dpkg-buildpackage --build=binary --no-sign --no-pre-clean
for package in "$work"/*.deb; do
    mv "$package" "$folder"
    echo "$folder/${package##*/}"
done
