# shellcheck shell=bash
before() {
    run_program live.c
}
