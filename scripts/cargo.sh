#!/bin/sh
# Usage: cargo.sh BUILD_DIR CARGO_ARGUMENT...
# Runs cargo in the current folder, with everything that it writes under BUILD_DIR. Where Debian's
# librust-cc-dev is installed, that stands in for the registry, and no network is needed.
set -eu
mkdir -p "$1/home"
build=$(cd "$1" && pwd)
shift

crates=/usr/share/cargo/registry
if ls -d $crates/cc-1.* >/dev/null 2>&1; then
    printf '[source.crates-io]\nreplace-with = "debian"\n[source.debian]\ndirectory = "%s"\n' \
        $crates >"$build/home/config.toml"
    export CARGO_HOME="$build/home"
fi
CARGO_TARGET_DIR=$build/target exec cargo "$@"
