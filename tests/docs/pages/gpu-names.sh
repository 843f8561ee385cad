# shellcheck shell=bash
before() {
    run_program gpu-names.c
    run_program gpu-names.cpp -DHWPICK_TARGET=bi_v100
    block extending-the-catalogue >extra.txt
    [[ $(hwpick identify --catalog extra.txt 'Acme Z300') == *zephyr* ]]
}
