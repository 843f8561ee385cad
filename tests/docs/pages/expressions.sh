# shellcheck shell=bash
before() {
    block expressions >rules.txt
    prints expressions-2 run_program expressions.c
}
