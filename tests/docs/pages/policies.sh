# shellcheck shell=bash
before() {
    replay_zen2
    prints the-order run_program policies.c
    printf '%s\n' 'hwpick-profile 1' 'machine x86_64-amd-23-49-0' 'op count app=mytool dims=bytes' \
        'variant scalar' 'variant avx2 needs=cpu.avx2' end >count.profile
    export HWPICK_PROFILE=both.profile
    hwpick merge --output both.profile count.profile "$XDG_CACHE_HOME/hwpick/mytool.profile"
}

after() {
    run_program policies.cpp
    [ "$(run_program policies-routes.c)" = "$(hwpick explain --app mytool --op count 4096 |
        sed -n '1s/.*: \([a-z0-9]*\) .*/\1/p')" ]
}
