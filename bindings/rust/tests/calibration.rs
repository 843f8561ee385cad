//! Workloads made of closures: their checks, failures and panics.

mod common;

use common::*;
use hwpick::*;
use std::ops::ControlFlow;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::{Arc, Mutex};

fn ample<'a>() -> CalibrateOptions<'a> {
    CalibrateOptions::new().budget(AMPLE)
}

/// Whether the second variant is still eligible after a calibration.
fn survives<S: Send, R: Outcome>(
    workload: Workload<S>,
    mut run: impl FnMut(&mut Trial<S>) -> R + Send,
) -> bool {
    let scratch = Scratch::new();
    let op = pair(&scratch.context(), (), ());
    let run = |_: &(), trial: &mut Trial<S>| {
        scripted(trial);
        run(trial)
    };
    op.calibrate(workload, ample(), run).unwrap();
    op.is_eligible("flat").unwrap()
}

#[test]
fn the_crossover_is_found_once_and_saved() {
    let scratch = Scratch::new();
    let first = pair(&scratch.context(), 0, 1);
    let run = |code: &usize, trial: &mut Trial| {
        assert_eq!(*code, trial.variant);
        scripted(trial)
    };
    first.calibrate_if_needed(up_to_1000(), AMPLE, run).unwrap();
    assert_eq!((first.pick(80), first.pick(125)), (0, 1));

    let second = pair(&scratch.context(), 0, 1);
    let never = |_: &usize, _: &mut Trial| Err::<(), _>("it ran again");
    second
        .calibrate_if_needed(up_to_1000(), AMPLE, never)
        .unwrap();
    assert_eq!((second.pick(80), second.pick(125)), (0, 1));
}

#[test]
fn a_wrong_result_is_rejected_unless_agree_accepts_it() {
    let near = |trial: &mut Trial| 1.0 + trial.variant as f32 * 1e-6;
    assert!(survives(up_to_1000(), |trial| trial.sizes[0]));
    assert!(!survives(up_to_1000(), near));
    let close =
        |a: &Answer, b: &Answer| (f64::from_bits(a.result) - f64::from_bits(b.result)).abs() < 1e-5;
    assert!(survives(up_to_1000().agree(close), near));
}

#[test]
fn outputs_are_typed_sized_and_compared() {
    let floats = || up_to_1000().output_bytes(|[n, ..]| 4 * n);
    let fill = |trial: &mut Trial| {
        let output = trial.output.as_mut_slice::<f32>();
        assert_eq!(
            (output.len(), output.as_ptr() as usize % 64),
            (trial.sizes[0], 0)
        );
        output.fill(1.0);
        output[trial.sizes[0] - 1] += trial.variant as f32;
    };
    assert!(!survives(floats(), fill));
    assert!(survives(
        floats().agree(
            |a, b| b.output::<f32>()[b.sizes[0] - 1] == 1.0 + b.variant as f32
                && a.output::<f32>().len() == a.sizes[0]
        ),
        fill
    ));
    assert!(survives(floats(), |trial| {
        fill(trial);
        trial.output.truncate(4 * (trial.sizes[0] - 1));
        trial.output.truncate(usize::MAX);
    }));
}

#[test]
fn steps_share_a_state_and_see_only_the_multiples() {
    let mut started = Vec::new();
    let workload = Workload::with_state([0..=1000], Vec::new())
        .multiple([8])
        .setup(|trial| started.push(trial.variant))
        .prepare(|trial| {
            assert!(trial.output.as_mut_slice::<u64>().is_empty());
            trial.state.resize(trial.sizes[0], 0)
        })
        .reset(|trial| trial.state.fill(1_usize));
    assert!(survives(workload, |trial| {
        assert_eq!(trial.sizes[0] % 8, 0);
        assert_eq!(trial.state.iter().sum::<usize>(), trial.sizes[0]);
        trial.state.fill(0);
        trial.state.len()
    }));
    assert_eq!(started, [0, 1]);
}

#[test]
fn a_variant_that_fails_is_rejected_with_its_reason_until_rechecked() {
    let (scratch, log) = (Scratch::new(), Arc::new(Mutex::new(String::new())));
    let shared = log.clone();
    let builder = scratch
        .builder()
        .logger(move |_, line| shared.lock().unwrap().push_str(line));
    let op = pair(&builder.open().unwrap(), Ok(()), Err("it\0broke"));
    let run = |code: &Result<(), &'static str>, trial: &mut Trial| code.map(|()| scripted(trial));
    op.calibrate(up_to_1000(), ample(), run).unwrap();
    assert!(op.explain(1).unwrap().candidates[1].rejected);
    assert!(log.lock().unwrap().contains("it broke"));

    op.calibrate(up_to_1000(), ample().recheck(true), |_, trial| {
        scripted(trial)
    })
    .unwrap();
    assert_eq!(op.is_eligible("flat"), Ok(true));
}

#[test]
fn other_failures_are_errors_and_reject_nothing() {
    let scratch = Scratch::new();
    let op = pair(&scratch.context(), (), ());
    let fail = |_: &mut Trial| Err::<(), _>("it broke");
    let attempt = |workload, options| op.calibrate(workload, options, |_, trial| scripted(trial));
    for workload in [
        up_to_1000().prepare(fail),
        up_to_1000().reset(fail),
        up_to_1000().setup(fail),
    ] {
        assert_fails(attempt(workload, ample()), ErrorKind::Workload, "it broke");
    }
    let stop = ample().progress(|now| match now.stage {
        Stage::Sweeping => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    });
    assert_fails(attempt(up_to_1000(), stop), ErrorKind::Cancelled, "stopped");
    assert_fails(
        attempt(up_to_1000().prepare(|trial| trial.cancel()), ample()),
        ErrorKind::Cancelled,
        "stopped",
    );
    assert_fails(
        attempt(Workload::new(vec![1..=2; 4]), ample()),
        ErrorKind::Invalid,
        "three",
    );
    let vast = up_to_1000().output_bytes(|_| usize::MAX);
    assert_fails(attempt(vast, ample()), ErrorKind::NoMemory, "memory");
    assert_eq!(op.is_eligible("flat"), Ok(true));
}

#[test]
fn a_panic_in_any_closure_reaches_the_caller_and_harms_nothing() {
    let scratch = Scratch::new();
    let op = pair(&scratch.context(), (), ());
    for culprit in [
        "run 0", "run 1", "output", "prepare", "reset", "setup 1", "agree", "progress",
    ] {
        let panics = Mutex::new(0);
        let at = |place: &str| {
            assert_eq!(*panics.lock().unwrap(), 0, "a closure ran after the panic");
            if place == culprit {
                *panics.lock().unwrap() += 1;
                std::panic::panic_any(culprit);
            }
            true
        };
        let workload = up_to_1000()
            .output_bytes(|_| usize::from(!at("output")))
            .prepare(|_| at("prepare"))
            .reset(|_| at("reset"))
            .setup(|trial| at(&format!("setup {}", trial.variant)))
            .agree(|_, _| at("agree"));
        let options = ample().progress(|_| {
            at("progress");
            ControlFlow::Continue(())
        });
        let run = |_: &(), trial: &mut Trial| at(&format!("run {}", trial.variant));
        let caught = catch_unwind(AssertUnwindSafe(|| op.calibrate(workload, options, run)));
        assert_eq!(caught.unwrap_err().downcast_ref(), Some(&culprit));
        assert_eq!(op.is_eligible("flat"), Ok(true), "{culprit}");
    }
    op.calibrate(up_to_1000(), ample(), |_, trial| scripted(trial))
        .unwrap();
}

#[test]
fn a_panic_in_agree_saves_no_rejection() {
    let scratch = Scratch::new();
    let op = pair(&scratch.context(), (), ());
    let workload = up_to_1000().agree(|_, _| panic!("from agree"));
    let calibrate = || op.calibrate_if_needed(workload, AMPLE, |_, trial| scripted(trial));
    assert!(catch_unwind(AssertUnwindSafe(calibrate)).is_err());
    assert_eq!(op.is_eligible("flat"), Ok(true));
    let later = pair(&scratch.context(), (), ()).explain(1).unwrap();
    assert!(later.candidates[1].eligible && !later.candidates[1].checked);
}

#[test]
fn a_closure_may_use_the_operation_that_is_being_calibrated() {
    let scratch = Scratch::new();
    let op = pair(&scratch.context(), (), ());
    let workload = up_to_1000().setup(|_| {
        op.force("flat")?;
        op.explain(1)?;
        op.import([Timing::new("flat", 1, AMPLE)])?;
        op.context().save_profile()?;
        drop(pair(op.context(), (), ()));
        let inner = op.calibrate(up_to_1000(), ample(), |_, trial| scripted(trial));
        assert_fails(inner, ErrorKind::Busy, "within its own calibration");
        op.unforce()
    });
    op.calibrate(workload, ample(), |_, trial| scripted(trial))
        .unwrap();
    assert_eq!((op.pick(80), op.pick(125)), (0, 1));
}

#[test]
fn inputs_change_and_are_the_same_for_the_variants_compared() {
    let mut inputs = std::collections::HashSet::new();
    let workload = up_to_1000().agree(|reference, actual| {
        (actual.result, actual.input) == (reference.input, reference.input)
    });
    assert!(survives(workload, |trial| {
        inputs.insert(trial.input);
        trial.input
    }));
    assert!(inputs.len() > 10);
}

#[test]
fn four_dimensions_are_imported_and_picked_but_not_calibrated() {
    let scratch = Scratch::new();
    let builder = Operation::builder("op").dims("a, b, c, n");
    let builder = builder.variant("linear", ()).variant("flat", ());
    let op = builder.build(&scratch.context()).unwrap();
    let timings = [1, 10, 1000, 10_000].into_iter().flat_map(|n| {
        let timing = |variant, name| Timing::new(name, [1, 1, 1, n], cost(variant, n));
        [timing(0, "linear"), timing(1, "flat")]
    });
    op.import(timings).unwrap();
    assert_eq!((op.pick([1, 1, 1, 10]), op.pick([1, 1, 1, 1000])), (0, 1));
    assert_eq!(op.explain([1, 1, 1, 1000]).unwrap().name(), "flat");
    let refused = op.calibrate(up_to_1000(), ample(), |_, trial| scripted(trial));
    assert_fails(refused, ErrorKind::Invalid, "operation has 4 dimensions");
}

#[test]
fn only_calls_that_meet_the_condition_or_are_listed_are_made() {
    let made_by = |workload: Workload| {
        let mut made = std::collections::BTreeSet::new();
        assert!(survives(workload, |trial| {
            made.insert(trial.sizes[0]);
            trial.sizes[0]
        }));
        Vec::from_iter(made)
    };
    assert_eq!(
        made_by(Workload::new([1..=9]).only_where("n % 4 == 0")),
        [4, 8]
    );
    assert_eq!(made_by(Workload::new([]).calls([900, 7])), [7, 900]);
}

#[test]
fn a_closure_that_gives_no_answer_is_an_error_unless_checks_are_off() {
    let scratch = Scratch::new();
    let op = pair(&scratch.context(), (), ());
    let silent = |_: &(), trial: &mut Trial| trial.report_time(cost(trial.variant, trial.sizes[0]));
    assert_fails(
        op.calibrate(up_to_1000(), ample(), silent),
        ErrorKind::Workload,
        "no answer",
    );
    op.calibrate(up_to_1000(), ample().no_check(true), silent)
        .unwrap();
    let why = op.explain(500).unwrap();
    assert!(why.source == Source::Measured && !why.candidates[1].checked);
}

#[test]
fn a_variant_that_fails_at_one_size_is_set_aside_only_there() {
    let scratch = Scratch::new();
    let op = pair(&scratch.context(), (), ());
    let run = |_: &(), trial: &mut Trial| match (trial.variant, scripted(trial)) {
        (1, 512) => Err("it broke"),
        (_, n) => Ok(n),
    };
    op.calibrate(up_to_1000(), ample(), run).unwrap();
    let [there, elsewhere] = [512, 200].map(|n| op.explain(n).unwrap().candidates.remove(1));
    assert!(there.set_aside && !elsewhere.set_aside && elsewhere.checked);
    assert_eq!((op.pick(512), op.pick(200)), (0, 1));
}
