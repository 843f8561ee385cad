#!/bin/sh
# Usage: archive.sh FOLDER
# Writes FOLDER/hwpick-VERSION.tar.gz, and prints its path. It holds the tracked files as they are
# now, or outside a repository all that no .gitignore names. The same files and commit give the
# same bytes, whatever their owner, umask and times. Needs git and GNU tar.
set -eu
mkdir -p -- "${1:?usage: archive.sh FOLDER}"
folder=$(CDPATH='' cd -- "$1" && pwd)
cd "$(dirname "$0")/.."
. packaging/release.sh

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset TAR_OPTIONS GZIP

# Separate steps, since sh ignores a failure early in a pipeline.
if [ -e .git ]; then
    git ls-files -z >"$work/listed"
else
    git init --quiet --bare "$work/empty"
    git --git-dir="$work/empty" --work-tree=. ls-files -z --others \
        --exclude-per-directory=.gitignore >"$work/listed"
fi
LC_ALL=C sort -zu "$work/listed" >"$work/sorted"
tar --create --file="$work/tar" --format=gnu --no-recursion --hard-dereference \
    --mtime="@$SOURCE_DATE_EPOCH" --owner=0 --group=0 --numeric-owner --mode=a=rX,u+w \
    --transform="s|^|hwpick-$version/|S" --null --files-from="$work/sorted"
gzip -9n "$work/tar"
mv "$work/tar.gz" "$folder/hwpick-$version.tar.gz"
echo "$folder/hwpick-$version.tar.gz"
