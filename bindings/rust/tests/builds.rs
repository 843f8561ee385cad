//! Timings and verdicts follow the program's build.
#![cfg(target_os = "linux")]

mod common;

use common::*;
use hwpick::*;
use std::process::Command;
use std::{env, fs};

/// One start of the program, when another test runs this as one.
fn start_here(wrong: bool) {
    let context = isolated()
        .app("test")
        .profile_path("profile")
        .lock_path("lock");
    let op = pair(
        &context
            .any_build(env::var("ANY_BUILD").is_ok())
            .open()
            .unwrap(),
        (),
        (),
    );
    let mut measured = false;
    let run = |_: &(), trial: &mut Trial| {
        measured = true;
        scripted(trial) + usize::from(wrong) * trial.variant
    };
    op.calibrate_if_needed(up_to_1000(), AMPLE, run).unwrap();
    fs::write("outcome", format!("{measured} {}", op.pick(1000))).unwrap();
}

/// A copy of this program, which `number` makes another build.
fn build(scratch: &Scratch, number: u8) {
    let path = scratch.path("program");
    fs::copy(env::current_exe().unwrap(), &path).unwrap();
    let mut bytes = fs::read(&path).unwrap();
    // Where the linker gave no id, the copy's date tells.
    if let Some(at) = bytes[..4096]
        .windows(8)
        .position(|note| note == b"\x03\0\0\0GNU\0")
    {
        bytes[at + 8] ^= number;
    }
    fs::write(path, bytes).unwrap();
}

#[test]
fn a_rebuild_is_checked_afresh() {
    if let Ok(answer) = env::var("ANSWER") {
        return start_here(answer == "wrong");
    }
    let scratch = Scratch::new();
    let start = |answer: &str, more: &[(&str, &str)]| {
        let mut program = Command::new(scratch.path("program"));
        program
            .current_dir(scratch.path(""))
            .env("ANSWER", answer)
            .envs(more.iter().copied());
        assert!(program.output().unwrap().status.success());
        fs::read_to_string(scratch.path("outcome")).unwrap()
    };
    build(&scratch, 1);
    assert_eq!(
        [start("right", &[]), start("right", &[])],
        ["true 1", "false 1"]
    );
    build(&scratch, 2);
    assert_eq!(start("wrong", &[("ANY_BUILD", "1")]), "false 1");
    assert_eq!(
        [start("wrong", &[]), start("wrong", &[])],
        ["true 0", "false 0"]
    );
    build(&scratch, 3);
    assert_eq!(start("right", &[]), "true 1");
}
