# shellcheck shell=bash
before() {
    block profiles >timings.profile
    hwpick merge --output again.profile timings.profile
    diff timings.profile again.profile
    replay_zen2
    [[ $(hwpick explain --profile timings.profile --op count 1Mi) == *'threads (measured)'* ]]

    { echo hwpick-profile 2 && echo machine x86_64-amd-23-49-0 && block live-summaries && echo end; } >live.profile
    [[ $(hwpick explain --profile live.profile --op count 64) == *scalar* ]]
    [[ $(hwpick report --profile live.profile) == *'90,000 calls'* ]]

    { echo hwpick-profile 2 && block policies && echo end; } >policy.profile
    [[ $(hwpick policy --profile policy.profile --kernel reduce --device l4) == *items=32* ]]

    block tuning-journals >journal
    [[ $(hwpick report --journal journal) == *'timed out after 60.0 s'* ]]
}
