"""dispatch(learn=True), mostly on a scripted clock."""

import gc
import pathlib
import sys
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import hwpick
import pytest
from support import AMPLE_S, Clock, fast_calls_of, misruled, pair, run_script


def test_the_routes_move_and_say_so(context):
    op = misruled(context)
    assert (op.explain(100).variant, op.explain(100).live_calls) == ("slow", 0)
    assert fast_calls_of(op) > 1000
    why = op.explain(100)
    assert (why.variant, why.source) == ("fast", "measured") and why.live_calls > 0
    assert any(route.live for route in op.routes())
    totals = op.live_totals()
    assert totals.calls == pytest.approx(2000, rel=0.2)
    assert 0 < totals.trials <= totals.timed_calls <= 2000 and totals.route_changes > 0
    assert 1e6 <= totals.time_ns / totals.calls < totals.rules_time_ns / totals.calls <= 3.1e6


@pytest.mark.parametrize("sizing", [
    dict(dims=()), dict(size=lambda data: (len(data), 3), dims="n, m"),
    dict(size=lambda data: (len(data), "b", 0.5), dims="n, kind:{a,b}, share:real"),
])
def test_every_way_of_sizing_learns(context, sizing):
    clock = Clock()
    op = pair(context, clock.taking(1, "fast"), clock.taking(3, "slow"), learn=True, timer=clock,
              **sizing)
    assert fast_calls_of(op) > 1000


def test_a_plain_dispatcher_times_nothing(context):
    op = pair(context, lambda data: "fast", lambda data: "slow")
    assert fast_calls_of(op) == 0 and op.live_totals().timed_calls == 0


def test_by_default_the_time_is_wall_time(context):
    op = context.dispatch("op", learn=True, dims=())(lambda: time.sleep(0.002))
    op.variant("same")(op.__wrapped__)
    start_ns = time.monotonic_ns()
    for _ in range(10):
        op()
    spent_ns, totals = time.monotonic_ns() - start_ns, op.live_totals()
    assert 2e6 <= totals.time_ns / totals.calls <= spent_ns


@pytest.mark.parametrize("exception", [ValueError, KeyboardInterrupt, SystemExit])
def test_a_variant_that_raises_at_once_is_not_taken_for_a_fast_one(context, exception):
    clock = Clock()

    def fail(data):
        clock.now_ns += 1000
        raise exception

    op, raised = misruled(context, clock, fail), 0
    for _ in range(2000):
        try:
            op(bytes(100))
        except exception:
            raised += 1
    assert 0 < raised < 200 and op.explain(100).variant == "slow"


def test_a_timer_that_fails_or_steps_back_gives_no_timing(context):
    readings = iter(range(10**12, 0, -10**6))
    op = pair(context, len, len, learn=True, timer=lambda: next(readings))
    assert all(op("abc") == 3 for _ in range(10))
    for given, exception in (([], StopIteration), ([1], StopIteration), ([1, 2.5], TypeError)):
        readings = iter(given)
        with pytest.raises(exception):
            [op("abc") for _ in range(100_000)]
    assert op.live_totals().timed_calls == 0


def generator(data):
    yield


async def coroutine(data):
    pass


async def stream(data):
    yield


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
@pytest.mark.parametrize("lazy", [generator, coroutine, stream])
def test_work_that_is_still_to_come_is_refused_or_not_timed(context, lazy):
    with pytest.raises(TypeError, match="cannot time 'reference'.*before its work is done"):
        context.dispatch(learn=True)(lazy)
    with pytest.raises(TypeError, match="cannot time 'other'"):
        pair(context, len, lazy, learn=True)

    clock = Clock()
    start = clock.taking(1, None)
    op = pair(context, *[lambda data: start(data) or lazy(data)] * 2, learn=True, timer=clock)
    assert all(op("abc") for _ in range(100))
    assert op.live_totals().timed_calls == 0


def test_a_variant_may_recurse(context):
    clock = Clock()

    def halves(data):
        clock.now_ns += 10**6
        return 1 if len(data) == 1 else op(data[::2]) + op(data[1::2])

    def whole(data):
        clock.now_ns += 10**6
        return len(data)

    op = pair(context, whole, halves, learn=True, timer=clock)
    assert op.explain(8).variant == "other"
    assert all(op(bytes(8)) == 8 for _ in range(1000))
    assert op.explain(8).variant == "reference"


def test_a_call_that_lacks_an_argument_or_a_size_raises(context):
    op = misruled(context)
    with pytest.raises(TypeError, match="missing 1 required"):
        op()
    with pytest.raises(TypeError, match="has no len"):
        op(1)
    assert op.live_totals().timed_calls == 0


def test_a_rule_that_may_be_a_guard_holds_a_variant_back(context):
    op = misruled(context, valid=None)
    assert fast_calls_of(op) == 0
    assert [each.held_back for each in op.explain(100).candidates] == [False, True]


def test_freezing_holds_until_it_is_undone(context):
    context.set_learning("frozen")
    op = misruled(context)
    assert fast_calls_of(op) == 0 and op.live_totals().timed_calls == 0
    context.set_learning("in_calls")
    assert fast_calls_of(op) > 1000


def test_the_variable_freezes_whatever_is_set(monkeypatch):
    monkeypatch.setenv("HWPICK_LEARN", "off")
    context = hwpick.Context("app")
    context.set_learning("in_calls")
    assert fast_calls_of(misruled(context)) == 0


def test_on_request_the_routes_move_only_in_learn(context):
    context.set_learning("on_request")
    op = misruled(context)
    fast_calls_of(op)
    assert op.explain(100).variant == "slow"
    for _ in range(2000):
        op(bytes(100))
        context.learn()
    assert op.explain(100).variant == "fast"


def test_a_trial_share_of_nothing_tries_nothing(context):
    assert fast_calls_of(misruled(context, trial_share=0)) == 0


def test_mistakes_are_named(context):
    with pytest.raises(hwpick.InvalidError, match="share"):
        misruled(context, trial_share=0.75)
    with pytest.raises(TypeError, match="need learn=True"):
        context.dispatch(trial_share=0)
    with pytest.raises(TypeError, match="timer 5 is not callable"):
        context.dispatch(learn=True, timer=5)
    with pytest.raises(hwpick.InvalidError, match="on_request, frozen, not 'off'"):
        context.set_learning("off")
    with pytest.raises(hwpick.InvalidError, match="no profile to save to"):
        hwpick.Context().save_profile_at_exit()


def test_the_next_run_starts_from_what_was_saved(context):
    op = misruled(context)
    fast_calls_of(op)
    assert not context.profile_path.exists()
    context.save_profile()
    why = misruled(hwpick.Context("app")).explain(100)
    assert why.variant == "fast" and why.live_calls > 0


def test_saving_what_was_learnt_keeps_a_calibration_current():
    def start():
        context, clock, made = hwpick.Context("app"), Clock(), []
        op = misruled(context, clock, clock.taking(1, "slow"))
        op.calibrate_if_needed(lambda n: made.append(n) or bytes(n), max=8, budget_s=AMPLE_S,
                               timer=clock)
        fast_calls_of(op)
        context.save_profile()
        return made

    assert start() and not start()


def test_only_a_process_that_asks_saves_at_exit(context):
    run_script("fast_calls_of(misruled(context))")
    assert not context.profile_path.exists()
    run_script("""
        import os
        op = misruled(context)
        context.save_profile_at_exit("here")
        if not os.fork():
            sys.exit(fast_calls_of(op) < 1000)
        assert os.wait()[1] == 0 and not os.path.exists("here")
        fast_calls_of(op)
        context.close()
        del op
        os.chdir("..")
    """)
    assert misruled(hwpick.Context("app", profile_path="here")).explain(100).variant == "fast"


def test_a_save_that_fails_at_exit_is_a_warning():
    pathlib.Path("file").touch()
    done = run_script("""
        fast_calls_of(misruled(context))
        context.save_profile_at_exit("file/profile")
    """)
    assert "not saved at exit" in done.stderr and "Traceback" not in done.stderr


def test_threads_share_what_is_learnt(context):
    op = misruled(context)
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(fast_calls_of, [op] * 4)) > 4000


def test_a_child_forked_amid_learning_learns():
    run_script("""
        import os, signal, threading, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        sys.setswitchinterval(1e-5)
        busy, idle, done = misruled(context), misruled(context, name="idle"), threading.Event()
        context.set_learning("on_request")

        def repeat(job):
            while not done.is_set():
                job()

        for job in (context.learn, lambda: busy(bytes(100))):
            threading.Thread(target=repeat, args=[job]).start()
        try:
            for _ in range(10):
                if not os.fork():
                    signal.alarm(60)
                    context.set_learning("in_calls")
                    fast_calls_of(busy)
                    os._exit(fast_calls_of(idle) < 1000)
                assert os.wait()[1] == 0
        finally:
            done.set()
    """)


def test_calls_log_nothing_since_nothing_would_pass_it_on(context):
    op = misruled(context)
    assert fast_calls_of(op) > 1000 and hwpick._native.take_message() is None


def test_a_timer_is_collected_and_timed_calls_leak_nothing(context):
    clock, result = Clock(), object()
    clock.op = op = misruled(context, clock, clock.taking(1, result))
    before = sys.getrefcount(result)
    fast_calls_of(op)
    assert sys.getrefcount(result) == before
    collected = weakref.ref(clock)
    del clock, op
    gc.collect()
    assert collected() is None
