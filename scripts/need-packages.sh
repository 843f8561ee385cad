#!/bin/sh
# Usage: need-packages.sh [--list] GROUP...
# Installs the missing packages of those groups of packages.txt, on Debian and Ubuntu. Elsewhere,
# with --list or with NO_INSTALL=1, it only names them, and the build then says what it cannot find.
set -eu

install=yes
if [ "${1:-}" = --list ]; then
    install=no
    shift
fi
case "${NO_INSTALL:-}" in '' | 0) ;; *) install=no ;; esac
command -v apt-get >/dev/null && command -v dpkg-query >/dev/null || install=no

present() {
    case $2 in
    -) dpkg-query -W -f '${Status}' "$1" 2>/dev/null | grep -q 'ok installed' ;;
    pc:*) pkg-config --exists "${2#pc:}" 2>/dev/null ;;
    '<'*) printf '#include %s\n' "$2" | "${CC:-cc}" -E -x c - >/dev/null 2>&1 ;;
    *) command -v "$2" >/dev/null ;;
    esac
}

missing=
while read -r group package proof architecture; do
    [ -z "$architecture" ] || [ "$architecture" = "$(uname -m)" ] || continue
    case " $* " in
    *" ${group:-none} "*) present "$package" "$proof" || missing="$missing $package" ;;
    esac
done <"$(dirname "$0")/packages.txt"
[ -n "$missing" ] || exit 0

sudo=
if [ "$(id -u)" -ne 0 ]; then
    sudo='sudo '
    command -v sudo >/dev/null || install=no
fi
command="${sudo}apt-get update; ${sudo}env DEBIAN_FRONTEND=noninteractive apt-get install -y"
command="$command --no-install-recommends$missing"

if [ $install = no ]; then
    printf 'Missing packages, by their Debian names:%s\n' "$missing" >&2
    printf 'On Debian or Ubuntu, install them with:\n    %s\n' "$command" >&2
    exit 0
fi
printf 'Installing missing packages (NO_INSTALL=1 only lists them):\n    %s\n' "$command" >&2
sh -c "$command" >&2
