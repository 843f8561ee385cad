# shellcheck shell=bash
before() {
    printf '%s\n' 'hwpick-capture 1' proc/cpuinfo '| processor: 0' '| Features: fp asimd sve sve2' \
        '| CPU implementer: 0x41' '| CPU part: 0xd4f' end >graviton4.txt
    run_program replay.c
    block the-format >sample.txt
    [[ $(HWPICK_MACHINE=sample.txt hwpick probe) == *cpu-aarch64-41.d05+41.d0b-2t* ]]
}
