# shellcheck shell=bash
before() {
    local stored=$SOURCE/tests/compat/0.1/stored
    cp "$stored/app.profile" .
    cp "$stored/tuning.journal" tune.journal
    cp -R "$stored/baselines" benchmarks
}
