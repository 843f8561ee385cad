# shellcheck shell=bash
before() {
    HWPICK_DISABLE='' prints the-reason run_program offload.c
    block offload-2 >rule.txt
    grep -qF "$(<rule.txt)" "$XDG_CACHE_HOME/hwpick/mytool.profile"
}
