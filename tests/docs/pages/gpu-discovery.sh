# shellcheck shell=bash
before() {
    HWPICK_DISABLE='' HWPICK_MACHINE=$SOURCE/tests/compat/0.1/stored/machine.capture \
        run_program gpu-discovery.c
}
