#!/bin/sh
# Usage: apt-aside.sh FOLDER ARGUMENT...
# Runs apt-get in FOLDER, with lists and a cache of its own and none of the system's update hooks,
# so that it needs no root and changes nothing elsewhere.
set -eu
mkdir -p "$1/lists/partial"
cd "$1"
shift
echo '#clear APT::Update;' >no-hooks.conf
exec apt-get -qq -c no-hooks.conf -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" \
    -o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none "$@"
