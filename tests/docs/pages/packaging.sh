# shellcheck shell=bash
before() {
    cmake --install "$BUILD" --prefix prefix
    cp "$SOURCE/examples/minimal.c" app.c
    PKG_CONFIG_PATH=$(dirname "$(find "$PWD/prefix" -name hwpick.pc)")
    export PKG_CONFIG_PATH
}

after() {
    ./a.out
    {
        printf '%s\n' 'cmake_minimum_required(VERSION 3.16)' 'project(app C)'
        echo 'add_executable(app app.c)'
        block cmake
        block cmake-3
    } >CMakeLists.txt
    cmake -B build -DCMAKE_PREFIX_PATH="$PWD/prefix"
    cmake --build build
    build/app
    test -x build/hwpick-probe
}
