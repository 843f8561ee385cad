# shellcheck shell=bash
before() {
    ln -s "$BUILD" build
    mkdir src
    echo 'free(malloc(1));' >src/a.c
    echo free >words.txt
    printf 'YUV4MPEG2 W32 H32 Cmono\nFRAME\n%1024s' a >reference.y4m
    printf 'YUV4MPEG2 W32 H32 Cmono\nFRAME\n%1024s' b >distorted.y4m
    stand_in bin/ffmpeg 'cat distorted.y4m'
}
