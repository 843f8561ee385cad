# shellcheck shell=bash
before() {
    run_program calibration.c
    test -s "$XDG_CACHE_HOME/hwpick/mytool.profile"
}
