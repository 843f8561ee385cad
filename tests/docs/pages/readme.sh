# shellcheck shell=bash disable=SC2016
before() {
    cmake --install "$BUILD" --prefix "$HOME/.local"
    mkdir examples
    block example >examples/minimal.c
    stand_in pack 'case $1 in -j1) sleep 0.02 ;; esac'
    stand_in kernel true
    result 1000 >old.json
    result 1010 >new.json
}
