# shellcheck shell=bash
before() {
    replay_zen2
    run_program hardware.c
}
