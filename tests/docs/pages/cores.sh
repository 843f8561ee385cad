# shellcheck shell=bash
before() {
    HWPICK_CORE=in-order run_program cores.c
}
