# shellcheck shell=bash
before() {
    mkdir hosts
    cp "$SOURCE/tests/compat/0.1/stored/app.profile" hosts/one.profile
    timings | hwpick calibrate --profile hosts/two.profile --op sort --from -
    od -An -v -tu1 hosts/two.profile | sed 's/[0-9][0-9]*/&,/g' >mytool.inc
    run_program profiles.c
}

after() {
    grep -q '^op scan ' fleet.profile
    grep -q '^op sort ' fleet.profile
}
