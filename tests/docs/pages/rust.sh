# shellcheck shell=bash
# make rust-test builds and runs this file.
before() {
    prints profiles-the-machine-and-the-tuner-2 cat "$SOURCE/bindings/rust/src/bin/hwpick-probe.rs"
}
