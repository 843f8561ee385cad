# shellcheck shell=bash
before() {
    mkdir hosts
    cp "$SOURCE/tests/compat/0.1/stored/app.profile" hosts/one.profile
    timings | hwpick calibrate --profile hosts/two.profile --op sort --from -
}

after() {
    grep -q '^op scan ' fleet.profile
    grep -q '^op sort ' fleet.profile
}
