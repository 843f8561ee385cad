//! Learning from live calls. Where a time matters, the call reports it.

mod common;

use common::*;
use hwpick::*;
use std::future::{self, Future};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::task::{self, Wake};
use std::thread;
use std::time::Duration;

const SLOW: usize = 0;
const FAST: usize = 1;
const CALLS: usize = 2000;
const SIZE: usize = 100;

/// A variant's code is its cost. The rules name the slow one.
type Op = Operation<Duration>;

fn misruled(context: &Context) -> Op {
    let fast = Variant::new("fast").when("n >= 1Mi").valid("n > 0");
    Operation::builder("op")
        .dims("n")
        .variant("slow", Duration::from_millis(3))
        .variant(fast, Duration::from_millis(1))
        .build(context)
        .unwrap()
}

fn fresh() -> Op {
    misruled(&isolated().open().unwrap())
}

fn finish(call: Call<Duration>) -> usize {
    let (variant, time) = (call.variant(), *call.code());
    call.end_with_time(time);
    variant
}

fn fast_calls_of(op: &Op) -> usize {
    (0..CALLS)
        .filter(|_| finish(op.begin(SIZE)) == FAST)
        .count()
}

/// How many timings some calls give. Each must `work`, since a time of 0 is ignored.
fn timings_from(call: impl Fn(&Op)) -> u64 {
    let op = fresh();
    (0..20).for_each(|_| call(&op));
    op.live_totals().unwrap().timed_calls
}

fn work(_: &Duration) {
    thread::sleep(Duration::from_micros(200));
}

fn fail(code: &Duration) -> Result<(), ()> {
    work(code);
    Err(())
}

/// Unlike `panic!`, this prints nothing.
fn blow_up(code: &Duration) {
    work(code);
    panic::resume_unwind(Box::new(()))
}

fn catch(call: impl FnOnce()) {
    assert!(panic::catch_unwind(AssertUnwindSafe(call)).is_err());
}

#[test]
fn the_routes_move_and_the_next_run_starts_from_them() {
    let scratch = Scratch::new();
    let op = misruled(&scratch.context());
    assert_eq!(
        (op.pick(SIZE), op.explain(SIZE).unwrap().live_calls),
        (SLOW, 0)
    );
    assert!(fast_calls_of(&op) > CALLS / 2);
    let why = op.explain(SIZE).unwrap();
    assert_eq!((why.variant, why.source), (FAST, Source::Measured));
    assert!(why.live_calls > 0);
    assert!(op.routes().unwrap().routes.iter().any(|route| route.live));

    let totals = op.live_totals().unwrap();
    assert!(totals.trials > 0 && totals.route_changes > 0, "{totals:?}");
    assert!(totals.time < totals.rules_time, "{totals:?}");

    op.context().save_profile().unwrap();
    assert_eq!(misruled(&scratch.context()).pick(SIZE), FAST);
}

#[test]
fn every_way_of_finishing_gives_timings() {
    assert!(timings_from(|op| op.call(SIZE, work)) > 0);
    assert!(
        timings_from(|op| op
            .try_call(SIZE, |code| fail(code).or(Ok::<_, ()>(())))
            .unwrap())
            > 0
    );
    assert!(timings_from(|op| work(op.begin(SIZE).code())) > 0);
    let explicit = |op: &Op| {
        let call = op.begin(SIZE).abandon_on_drop();
        work(call.code());
        call.end();
    };
    assert!(timings_from(explicit) > 0);
}

#[test]
fn a_panic_is_no_timing() {
    assert_eq!(timings_from(|op| catch(|| op.call(SIZE, blow_up))), 0);
    assert_eq!(
        timings_from(|op| catch(|| blow_up(op.begin(SIZE).code()))),
        0
    );
}

#[test]
fn an_error_is_no_timing() {
    assert_eq!(timings_from(|op| op.try_call(SIZE, fail).unwrap_err()), 0);
    let early = |op: &Op| {
        let call = op.begin(SIZE).abandon_on_drop();
        fail(call.code())?;
        call.end();
        Ok::<_, ()>(())
    };
    assert_eq!(timings_from(|op| early(op).unwrap_err()), 0);
    let abandoned = |op: &Op| {
        let call = op.begin(SIZE);
        work(call.code());
        call.abandon();
    };
    assert_eq!(timings_from(abandoned), 0);
}

#[test]
fn a_cancelled_future_is_no_timing() {
    struct Idle;
    impl Wake for Idle {
        fn wake(self: Arc<Self>) {}
    }
    fn poll_once(future: impl Future + Send) {
        let waker = Arc::new(Idle).into();
        let _ = Box::pin(future)
            .as_mut()
            .poll(&mut task::Context::from_waker(&waker));
    }
    async fn serve(op: &Op, reply: impl Future) {
        let call = op.begin(SIZE).abandon_on_drop();
        work(call.code());
        reply.await;
        call.end();
    }
    assert!(timings_from(|op| poll_once(serve(op, future::ready(())))) > 0);
    assert_eq!(
        timings_from(|op| poll_once(serve(op, future::pending::<()>()))),
        0
    );
}

#[test]
fn calls_begin_on_many_threads_and_end_on_others() {
    let op = fresh();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| fast_calls_of(&op));
        }
    });
    let before = op.live_totals().unwrap().timed_calls;
    let call = (0..CALLS)
        .map(|_| op.begin(SIZE))
        .find(Call::is_timed)
        .unwrap();
    thread::scope(|scope| scope.spawn(|| finish(call)).join().unwrap());
    assert_eq!(op.live_totals().unwrap().timed_calls, before + 1);
    assert!(fast_calls_of(&op) > CALLS / 2);
}

#[test]
fn only_what_is_allowed_and_unguarded_is_tried() {
    let op = fresh();
    assert!((0..CALLS).all(|_| finish(op.begin_among(SIZE, &[true, false])) == SLOW));
    assert!(op.live_totals().unwrap().timed_calls > 0);
    assert!(!op.explain(SIZE).unwrap().candidates[FAST].held_back);
    catch(|| op.begin_among(SIZE, &[true]).abandon());

    let context = isolated().open().unwrap();
    let guarded = pair(&context, Duration::from_millis(3), Duration::from_millis(1));
    assert!((0..CALLS).all(|_| finish(guarded.begin(5)) == SLOW));
    assert!(guarded.explain(5).unwrap().candidates[FAST].held_back);
}

#[test]
fn freezing_holds_until_it_is_undone() {
    let op = fresh();
    op.context().set_learning(Learning::Frozen).unwrap();
    assert_eq!(fast_calls_of(&op), 0);
    assert_eq!(op.live_totals().unwrap().timed_calls, 0);
    op.context().set_learning(Learning::InEnd).unwrap();
    assert!(fast_calls_of(&op) > CALLS / 2);
}

#[test]
fn on_request_the_routes_move_only_in_learn() {
    let op = fresh();
    op.context().set_learning(Learning::OnRequest).unwrap();
    fast_calls_of(&op);
    assert_eq!(op.pick(SIZE), SLOW);
    for _ in 0..CALLS {
        finish(op.begin(SIZE));
        op.context().learn().unwrap();
    }
    assert_eq!(op.pick(SIZE), FAST);
}

#[test]
fn a_trial_share_of_nothing_tries_nothing_and_a_bad_one_fails() {
    let op = fresh();
    op.set_trial_share(0.0).unwrap();
    assert_eq!(fast_calls_of(&op), 0);
    for share in [-0.1, 0.75, f64::NAN] {
        assert_fails(op.set_trial_share(share), ErrorKind::Invalid, "share");
    }
}

#[test]
fn any_number_of_dimensions_learn() {
    fn learnt(dims: &str, sizes: impl Sizes + Copy) -> usize {
        let op = Operation::builder("op")
            .dims(dims)
            .variant("fast", Duration::from_millis(1))
            .variant("slow", Duration::from_millis(3))
            .build(&isolated().open().unwrap())
            .unwrap();
        assert_eq!(op.pick(sizes), 1);
        for _ in 0..CALLS {
            finish(op.begin(sizes));
        }
        op.pick(sizes)
    }
    assert_eq!(learnt("", ()), 0);
    assert_eq!(learnt("x, y", [5, 70]), 0);
    assert_eq!(learnt("x, y, z", [5, 70, 9]), 0);
}
