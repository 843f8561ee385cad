//! Saving, shipping, merging and sharing profiles.

mod common;

use common::*;
use hwpick::*;
use std::{env, fs, process::Command};

/// Saves measurements that send 50 to the first variant, where the rules send it to the second.
fn measured() -> Scratch {
    let scratch = Scratch::new();
    let op = pair(&scratch.context(), (), ());
    op.calibrate_if_needed(up_to_1000(), AMPLE, |_, trial| scripted(trial))
        .unwrap();
    scratch
}

fn is_measured(context: &Context) -> bool {
    pair(context, (), ()).pick(50) == 0
}

#[test]
fn a_profile_is_shipped_as_text_or_loaded_later() {
    let scratch = measured();
    let text = fs::read_to_string(scratch.path("profile")).unwrap();
    let fresh = || isolated().app("test");
    assert!(is_measured(
        &fresh().profile_text(text.clone()).open().unwrap()
    ));

    let (by_text, by_path) = (fresh().open().unwrap(), fresh().open().unwrap());
    assert!(!is_measured(&by_text));
    by_text.load_profile_text(&text).unwrap();
    by_path.load_profile(scratch.path("profile")).unwrap();
    assert!(is_measured(&by_text) && is_measured(&by_path));
}

#[test]
fn an_empty_text_is_not_read_past_its_end() {
    let text = fs::read_to_string(measured().path("profile")).unwrap() + "\0";
    let empty = &Box::leak(text.into_boxed_str())[..0];
    let context = isolated().app("test").profile_text(empty).open().unwrap();
    context.load_profile_text(empty).ok();
    assert!(!is_measured(&context));
}

#[test]
fn profiles_are_copied_and_merged_under_any_name() {
    #[cfg(target_os = "linux")]
    let name: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(b"caf\xe9");
    #[cfg(not(target_os = "linux"))]
    let name = "caf\u{e9}";
    let (from, to) = (measured(), Scratch::new());
    let merged = to.path("profile").with_file_name(name);
    merge_profiles(&merged, [from.path("profile")]).unwrap();
    let context = to.builder().profile_path(&merged).open().unwrap();
    assert_eq!(context.profile_path(), Some(merged));
    assert!(is_measured(&context));

    pair(&context, (), ()).reject("flat", "by hand").unwrap();
    context.save_profile_to(to.path("profile")).unwrap();
    assert_eq!(pair(&to.context(), (), ()).is_eligible("flat"), Ok(false));
}

#[test]
fn bad_profiles_are_errors_of_their_own_kinds() {
    let scratch = Scratch::new();
    let context = scratch.context();
    assert_fails(
        context.load_profile(scratch.path("absent")),
        ErrorKind::NotFound,
        "absent",
    );
    assert_fails(
        context.load_profile_text("rubbish"),
        ErrorKind::Damaged,
        "profile",
    );
    assert_fails(
        context.load_profile_text("hwpick-profile 999\n"),
        ErrorKind::TooNew,
        "999",
    );
    assert_fails(context.save_profile_to("a\0b"), ErrorKind::Invalid, "NUL");
}

#[test]
#[ignore = "needs the hwpick command, named by HWPICK_COMMAND"]
fn the_command_explains_what_rust_saved() {
    let scratch = measured();
    let op = pair(&scratch.context(), (), ());
    for size in [50, 500] {
        let output = Command::new(env::var_os("HWPICK_COMMAND").unwrap())
            .args(["explain", "--op", "op", &size.to_string(), "--profile"])
            .arg(scratch.path("profile"))
            .output()
            .unwrap();
        let why = op.explain(size).unwrap();
        assert_eq!(why.source, Source::Measured);
        assert_eq!(
            String::from_utf8_lossy(&output.stdout).trim_end(),
            why.to_string()
        );
    }
}
