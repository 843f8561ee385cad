//! A pick and the call that follows it, beside the `match` that it replaces, and the calls that learn
//! beside that. The variants do next to nothing, which is the worst case for the ratio. Exits with 1
//! if a target is missed.

use hwpick::{Context, Operation, Variant};
use std::process::ExitCode;
use std::time::Instant;

/// More random sizes than a branch predictor can learn.
const CALLS: usize = 1 << 16;
const ROUNDS: usize = 101;
const TARGET: f64 = 1.15;
const LEARNING_TARGET_NS: f64 = 2.0;

type Code = fn(usize) -> usize;

/// The volatile read keeps the compiler from learning anything about the body.
#[inline(never)]
fn variant<const ADDEND: usize>(size: usize) -> usize {
    static ZERO: usize = 0;
    // SAFETY: it reads a static.
    size + ADDEND + unsafe { std::ptr::read_volatile(&ZERO) }
}

/// Each way of choosing sits in a function of its own, as a library's entry point would.
#[inline(never)]
fn by_match(size: usize) -> usize {
    match size {
        0..=63 => variant::<0>(size),
        64..=1023 => variant::<1>(size),
        _ => variant::<2>(size),
    }
}

#[inline(never)]
fn by_select(op: &Operation<Code>, size: usize) -> usize {
    op.select(size)(size)
}

#[inline(never)]
fn by_call(op: &Operation<Code>, size: usize) -> usize {
    op.call(size, |code| code(size))
}

#[inline(never)]
fn by_guard(op: &Operation<Code>, size: usize) -> usize {
    let call = op.begin(size);
    call.code()(size)
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[ROUNDS / 2]
}

#[inline(never)]
fn sum_calls(sizes: &[u32], call: impl Fn(usize) -> usize) -> (usize, f64) {
    let start = Instant::now();
    let sum = sizes.iter().map(|&size| call(size as usize)).sum();
    (sum, start.elapsed().as_nanos() as f64 / sizes.len() as f64)
}

/// The contenders take turns, so a slow spell of the machine falls on both alike.
fn race(name: &str, op: &Operation<Code>, sizes: &[u32]) -> bool {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        let (expected, match_ns) = sum_calls(sizes, by_match);
        let (sum, select_ns) = sum_calls(sizes, |size| by_select(op, size));
        assert_eq!(sum, expected, "the two chose differently");
        times[0].push(match_ns);
        times[1].push(select_ns);
    }
    let [match_ns, select_ns] = times.map(median);
    let ratio = select_ns / match_ns;
    let verdict = if ratio <= TARGET { "met" } else { "MISSED" };
    println!("{name}: match {match_ns:.2} ns, select {select_ns:.2} ns");
    println!("{verdict:6} {name}, select / match: {ratio:.3} (target: at most {TARGET})");
    ratio <= TARGET
}

/// All call one operation, and so follow the same routes wherever learning takes them.
fn race_learning(name: &str, op: &Operation<Code>, sizes: &[u32]) -> hwpick::Result<bool> {
    let mut times = [Vec::new(), Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        times[0].push(sum_calls(sizes, |size| by_select(op, size)).1);
        times[1].push(sum_calls(sizes, |size| by_call(op, size)).1);
        times[2].push(sum_calls(sizes, |size| by_guard(op, size)).1);
    }
    assert!(op.live_totals()?.timed_calls > 0, "no call was timed");
    let [select_ns, call_ns, guard_ns] = times.map(median);
    println!("{name}: select {select_ns:.2} ns, call {call_ns:.2} ns, begin {guard_ns:.2} ns");
    let judge = |form: &str, added_ns: f64| {
        let (met, target) = (added_ns <= LEARNING_TARGET_NS, LEARNING_TARGET_NS);
        let verdict = if met { "met" } else { "MISSED" };
        println!(
            "{verdict:6} {name}, {form} - select, ns: {added_ns:.3} (target: at most {target})"
        );
        met
    };
    Ok(judge("call", call_ns - select_ns) & judge("begin", guard_ns - select_ns))
}

fn operation() -> hwpick::Result<Operation<Code>> {
    Operation::<Code>::builder("bench")
        .dims("x")
        .variant("0", variant::<0>)
        .variant(Variant::new("1").when("x >= 64"), variant::<1>)
        .variant(Variant::new("2").when("x >= 1Ki"), variant::<2>)
        .build(&Context::builder().environment(false).open()?)
}

fn main() -> hwpick::Result<ExitCode> {
    let mut state = 1_u64;
    let mut random_size = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        16 << (4 * ((state >> 33) % 3))
    };
    let random: Vec<u32> = (0..CALLS).map(|_| random_size()).collect();
    let mut met = true;
    for (name, sizes) in [("fixed", vec![256; CALLS]), ("random", random)] {
        met &= race(name, &operation()?, &sizes);
        met &= race_learning(name, &operation()?, &sizes)?;
    }
    Ok(ExitCode::from(u8::from(!met)))
}
