# shellcheck shell=bash
before() {
    stand_in_nvcc
    run_program tuning.c
}

after() {
    grep -q '"winner":true' sum.jsonl
}
