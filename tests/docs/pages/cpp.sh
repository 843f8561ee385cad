# shellcheck shell=bash
before() {
    run_program cpp.cpp
}
