# shellcheck shell=sh
# Sourced from the root of the tree: sets $version, and SOURCE_DATE_EPOCH unless it is given.
# shellcheck disable=SC2034
version=$(sed -n 's/^#define HWPICK_VERSION "\(.*\)"$/\1/p' include/hwpick/common.h)

# In an unpacked archive every file has the time of the commit that it was made from.
if [ -z "${SOURCE_DATE_EPOCH:-}" ] && [ -e .git ]; then
    SOURCE_DATE_EPOCH=$(git log -1 --no-show-signature --format=%ct)
elif [ -z "${SOURCE_DATE_EPOCH:-}" ]; then
    SOURCE_DATE_EPOCH=$(date -r LICENSE +%s)
fi
export SOURCE_DATE_EPOCH
