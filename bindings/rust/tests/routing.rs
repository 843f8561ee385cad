//! Declaring, picking, controlling and explaining.

mod common;

use common::*;
use hwpick::*;
use std::sync::{Arc, Mutex};
use std::{env, panic, process, thread};

#[test]
fn handles_and_results_cross_threads() {
    fn shared<T: Send + Sync + 'static>() {}
    shared::<(Context, ContextBuilder, Operation<fn()>, Tuner, Config)>();
    shared::<(Error, Explanation, Routes, Cpu, Gpu)>();
}

#[test]
fn functions_and_closures_are_selected_by_size() {
    let context = isolated().open().unwrap();
    let functions = pair::<fn(u8) -> u8>(&context, |x| x, |x| x + 1);
    assert_eq!((functions.select(9)(1), functions.select(10)(1)), (1, 2));

    let borrowed = String::from("four");
    let closures =
        pair::<Box<dyn Fn() -> usize>>(&context, Box::new(|| 0), Box::new(|| borrowed.len()));
    assert_eq!(
        (closures.select(0)(), closures.select(usize::MAX)()),
        (0, 4)
    );
}

#[test]
fn a_variant_whose_needs_fail_is_never_chosen() {
    let op = Operation::builder("op")
        .variant("always", 'a')
        .variant(Variant::new("never").needs("cpu.threads < 1"), 'n')
        .hint("never")
        .build(&isolated().open().unwrap())
        .unwrap();
    assert_eq!(op.select(()), &'a');
    assert_eq!(op.is_eligible("never"), Ok(false));
    assert_fails(op.force("never"), ErrorKind::Unavailable, "cpu.threads < 1");
}

#[test]
fn variants_are_forced_disabled_and_rejected_by_name() {
    let op = pair(&isolated().open().unwrap(), (), ());
    op.force("flat").unwrap();
    assert_eq!(
        (op.pick(1), op.explain(1).unwrap().source),
        (1, Source::Forced)
    );
    op.unforce().unwrap();
    assert_eq!(op.pick(1), 0);
    op.disable("flat").unwrap();
    assert_eq!(op.pick(50), 0);
    op.enable("flat").unwrap();
    assert_eq!(op.pick(50), 1);
    op.reject("flat", "it smells").unwrap();
    assert!(op.explain(50).unwrap().candidates[1]
        .reason
        .contains("it smells"));
    assert_fails(op.disable("linear"), ErrorKind::Invalid, "fallback");
    assert_fails(op.force("round"), ErrorKind::Invalid, "only linear, flat");
}

#[test]
fn bad_declarations_are_errors() {
    let context = isolated().open().unwrap();
    let refuse = |builder: OperationBuilder<()>, part| {
        assert_fails(builder.build(&context), ErrorKind::Invalid, part)
    };
    let one = |name| Operation::builder(name).variant("a", ());
    refuse(Operation::builder("op"), "variant");
    refuse(one("o\0p"), "NUL");
    refuse(
        one("op").variant(Variant::new("b").when("sise > 1"), ()),
        "sise",
    );
    let add = |op: OperationBuilder<_>, i: u32| op.variant(i.to_string(), ());
    refuse((0..256).fold(one("op"), add), "256");
    assert_fails(Context::new("my app"), ErrorKind::Invalid, "my app");
}

#[test]
fn explanations_and_routes_carry_the_measurements() {
    let op = pair(&isolated().open().unwrap(), (), ());
    let guess = op.explain(50).unwrap();
    assert_eq!((guess.name(), guess.source), ("flat", Source::Rule));
    assert_eq!((guess.margin, guess.candidates[0].time), (None, None));
    let sizes: Vec<_> = op
        .routes()
        .unwrap()
        .routes
        .into_iter()
        .map(|r| r.sizes)
        .collect();
    assert_eq!(sizes, [[0..=9], [10..=usize::MAX]]);

    let linear = |n| Timing::new("linear", n, cost(0, n));
    let flat = |n| Timing::new("flat", n, cost(1, n)).setup(AMPLE);
    op.import(
        [1, 50, 200, 1000]
            .into_iter()
            .flat_map(|n| [linear(n), flat(n)]),
    )
    .unwrap();
    let why = op.explain(50).unwrap();
    assert_eq!(
        (why.name(), why.source, why.runner_up),
        ("linear", Source::Measured, Some(1))
    );
    assert!((why.margin.unwrap() - 2.0).abs() < 0.01);
    assert_eq!(why.candidates[1].time, Some(cost(1, 50)));
    assert!(why.candidates[1].measured > guess.candidates[1].measured);
    assert_eq!(why.candidates[1].setup, Some(AMPLE));
    assert!(why.to_string().contains(&why.evidence));
    assert_eq!(op.routes().unwrap().dims, ["n"]);

    assert_eq!(op.pick(1000), 1);
    op.expect_calls(1).unwrap();
    assert_eq!(op.pick(1000), 0);
}

/// It runs again in a child, because setting variables would race with the other tests.
#[test]
fn switches_and_overrides_come_from_the_environment() {
    if env::var_os("TEST_SWITCH").is_none() {
        let child = process::Command::new(env::current_exe().unwrap())
            .arg("switches_and_overrides")
            .envs([("TEST_SWITCH", "off"), ("TEST_ROUTES", "second:b")])
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&child.stdout);
        return assert!(said.contains("ok. 1 passed"), "{said}");
    }
    let choice = |name, environment| {
        let op = Operation::builder(name)
            .variant("a", ())
            .variant("b", ())
            .switch(Switch::new("TEST_SWITCH", "b").off("a"))
            .override_variable("TEST_ROUTES")
            .build(&Context::builder().environment(environment).open().unwrap());
        let why = op.unwrap().explain(()).unwrap();
        (why.variant, why.source)
    };
    assert_eq!(choice("first", true), (0, Source::Switch));
    assert_eq!(choice("second", true), (1, Source::Override));
    assert_eq!(choice("first", false).0, 1);
}

#[test]
fn threads_pick_while_another_changes_the_routes() {
    let op = pair(&isolated().open().unwrap(), 'l', 'f');
    thread::scope(|scope| {
        scope.spawn(|| (0..200_000).for_each(|_| assert_eq!(op.select(9), &'l')));
        for _ in 0..2000 {
            op.disable("flat").unwrap();
            assert_eq!(op.select(10), &'l');
            op.enable("flat").unwrap();
            assert_eq!(op.select(10), &'f');
        }
    });
}

#[test]
fn an_operation_keeps_its_context_open_and_no_longer() {
    let witness = Arc::new(());
    let held = witness.clone();
    let context = isolated().logger(move |_, _| drop(held.clone())).open();
    let op = pair(&context.unwrap(), (), ());
    assert_eq!((op.pick(10), Arc::strong_count(&witness)), (1, 2));
    drop(op);
    assert_eq!(Arc::strong_count(&witness), 1);
}

#[test]
fn a_logger_may_use_and_drop_the_operations_of_its_own_context() {
    let slot = Arc::new(Mutex::new(None::<Operation>));
    let shared = slot.clone();
    let logger = move |level, _: &str| {
        assert_eq!(level, LogLevel::Info);
        let taken = shared.lock().unwrap().take();
        taken.iter().for_each(|op| op.force("flat").unwrap());
    };
    let context = isolated()
        .log_level(LogLevel::Info)
        .logger(logger)
        .open()
        .unwrap();
    let first = pair(&context, (), ());
    *slot.lock().unwrap() = Some(first);
    let second = Operation::builder("second").variant("only", ());
    assert_eq!(second.build(&context).unwrap().pick(()), 0);
    assert!(slot.lock().unwrap().is_none());
}

#[test]
fn a_loggers_panic_reaches_the_caller() {
    let builder = isolated()
        .profile_text("rubbish")
        .logger(|_, _| panic!("from the logger"));
    let caught = panic::catch_unwind(panic::AssertUnwindSafe(|| builder.open()));
    assert_eq!(caught.unwrap_err().downcast_ref(), Some(&"from the logger"));
}

fn ruled(dims: &str, rule: &str) -> Result<Operation> {
    let builder = Operation::builder("op").dims(dims).variant("any", ());
    let builder = builder.variant(Variant::new("some").when(rule), ());
    builder.build(&isolated().open()?)
}

#[test]
fn a_route_that_is_no_box_has_a_condition() {
    let conditions = |rule| {
        let routes = ruled("n", rule).unwrap().routes().unwrap().routes;
        routes.into_iter().map(|route| route.condition)
    };
    assert!(conditions("n >= 2").eq([None, None]));
    assert!(conditions("n % 2 == 0").all(|condition| condition.unwrap().contains("n % 2")));
}

#[test]
fn a_category_is_its_index_and_a_real_is_refused() {
    let op = ruled("n, type:{a,b}", "type == 'b'").unwrap();
    assert_eq!((op.pick([9, 0]), op.pick([9, 1])), (0, 1));
    let refused = ruled("n, share:real", "share > 0.5");
    assert_fails(refused, ErrorKind::Invalid, "'share' is a real");
}

#[test]
fn valid_and_allowed_narrow_the_choice() {
    let op = Operation::builder("op")
        .dims("m, n")
        .variant("any", 'a')
        .variant(Variant::new("even").valid("n % 2 == 0"), 'e')
        .build(&isolated().open().unwrap())
        .unwrap();
    assert_eq!((op.pick([1, 4]), op.pick([1, 5])), (1, 0));
    assert_eq!(*op.select_among([1, 4], &[true, false]), 'a');
    assert!(!op.explain([1, 5]).unwrap().candidates[1].valid);
    let why = op.explain_among([1, 4], &[true, false]).unwrap();
    assert!(why.candidates[1].valid && !why.candidates[1].allowed);
    assert_eq!(op.explain([1, 4]).unwrap().deciding_dims, [1]);
    assert_eq!(op.routes().unwrap().deciding_dims, [1]);
    let too_few = std::panic::AssertUnwindSafe(|| op.pick_among([1, 4], &[true]));
    assert!(std::panic::catch_unwind(too_few).is_err());
}
