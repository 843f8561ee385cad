//! The tuner.

mod common;

use common::*;
use hwpick::*;

fn plane() -> TunerBuilder {
    Tuner::builder().tunable("x", "0:7").tunable("idle", "a,b")
}

#[test]
fn it_finds_the_best_and_reports_failures_defaults_and_idle_tunables() {
    let builder = plane()
        .constraint("x != 7 && cpu.threads > 0")
        .defaults(["1", "a"]);
    let mut tuner = builder
        .context(&isolated().open().unwrap())
        .build()
        .unwrap();
    assert_eq!(tuner.result().unwrap().cost, None);
    while let Some(config) = tuner.ask().unwrap() {
        assert_eq!((config.number("idle"), config.get("y")), (None, None));
        match config.number("x").unwrap() {
            0 => tuner.tell_failure(&config).unwrap(),
            x => tuner.tell(&config, ((x - 5).abs() + 1) as f64).unwrap(),
        }
    }
    let result = tuner.result().unwrap();
    drop(tuner);
    assert_eq!(result.best.unwrap().get("x"), Some("5"));
    assert_eq!((result.cost, result.default_cost), (Some(1.0), Some(5.0)));
    assert_eq!(
        (result.evaluations, result.failures, result.space_size),
        (14, 2, Some(14))
    );
    assert_eq!(result.no_effect, ["idle"]);
}

#[test]
fn only_the_candidates_are_tried_and_each_once_without_finals() {
    let builder = Tuner::builder().column("x").column("y").finals(0, 0);
    let mut tuner = builder.candidate([1, 2]).candidate([3, 4]).build().unwrap();
    tuner.warm(0, [3, 4], 1.0).unwrap();
    let proposed = tuner.propose([1, 2]).unwrap();
    assert_fails(tuner.propose([1, 4]), ErrorKind::NotFound, "candidates");
    let asked = tuner.ask().unwrap().unwrap();
    assert_eq!(asked.to_string(), "x=3 y=4");
    tuner.tell(&asked, 2.0).unwrap();
    tuner.tell(&proposed, 1.0).unwrap();
    assert_eq!(tuner.ask(), Ok(None));
    assert_eq!(tuner.result().unwrap().best, Some(proposed));
}

#[test]
fn a_row_of_the_wrong_length_never_reaches_the_library() {
    let part = "one value for each of 2";
    assert_fails(plane().defaults([1]).build(), ErrorKind::Invalid, part);
    assert_fails(
        plane().candidate([1, 2, 3]).build(),
        ErrorKind::Invalid,
        part,
    );
    let mut tuner = plane().build().unwrap();
    assert_fails(tuner.warm(0, [0; 0], 1.0), ErrorKind::Invalid, part);
    assert_fails(tuner.propose([1]), ErrorKind::Invalid, part);
    assert_fails(Tuner::builder().build(), ErrorKind::Invalid, "");
    assert_fails(
        Tuner::builder().column("x").build(),
        ErrorKind::Invalid,
        "x",
    );
}

#[test]
fn a_configuration_is_told_once_and_only_to_its_own_tuner() {
    let mut tuner = plane().build().unwrap();
    let foreign = plane().build().unwrap().ask().unwrap().unwrap();
    let own = tuner.ask().unwrap().unwrap();
    assert_fails(tuner.tell(&foreign, 1.0), ErrorKind::Invalid, "not from");
    tuner.tell(&own, 1.0).unwrap();
    assert_fails(tuner.tell(&own, 1.0), ErrorKind::Invalid, "already");
}
