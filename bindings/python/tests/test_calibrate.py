"""Calibration: timing, checking, changed inputs and exceptions."""

import array
import collections
import dataclasses
import math
import signal

import hwpick
import numpy
import pytest
from support import AMPLE_S, Clock, calibrate, pair, steady_timer, verdict

Point = collections.namedtuple("Point", "x y")


class Opaque:
    pass


@dataclasses.dataclass
class Box:
    content: object


def test_routes_follow_the_timings(context):
    clock = Clock()
    op = calibrate(clock.crossing(context), max=10_000, timer=clock)
    first, second = op.routes()
    assert (first.variant, second.variant, second.source) == ("reference", "other", "measured")
    assert 90 <= second.min[0] <= 110
    assert op.explain(10_000).candidates[1].time_ns == pytest.approx(1_091_000, rel=0.01)


def test_inputs_that_require_the_input_number_are_made_for_each_call(context):
    seen = set()
    op = pair(context, lambda data: data[0], lambda data: seen.add(data[0]) or data[0])
    calibrate(op, lambda n, *, input: [input] * n, min=1000, max=1000)
    assert verdict(op) is None and len(seen) > 1


def test_a_parameter_that_only_happens_to_be_named_input_is_left_alone(context):
    seen = set()
    op = pair(context, len, lambda data: seen.add(data[0]) or len(data))
    calibrate(op, lambda n, *, input="default": [input] * n)
    calibrate(op, lambda input: ["size"] * input)
    assert seen == {"default", "size"}


def test_start_up_calibrates_once_and_saves(context):
    clock = Clock()
    options = dict(max=1000, timer=clock, budget_s=AMPLE_S)
    assert clock.crossing(context).calibrate_if_needed(bytes, **options)
    later = clock.crossing(hwpick.Context("app"))
    assert later.calibrate_if_needed(lambda n: pytest.fail("it measured again"), **options)
    assert later.explain(1).source == "measured"


def test_sizes_keep_to_their_ranges_and_arguments_may_be_keywords(context):
    seen, stages = set(), set()
    op = pair(context, lambda a, *, b: 0, lambda a, *, b: seen.add((a, b)) or 0,
              size=lambda a, b: (a, b), dims="a, b")
    calibrate(op, lambda a, b: hwpick.Arguments(a, b=b), min=(4, 1), max=(12, 2), multiple=(4, 1),
              progress=lambda progress: stages.add(progress.stage))
    assert {(4, 1), (12, 2)} <= seen <= {(a, b) for a in (4, 8, 12) for b in (1, 2)}
    assert {"checking", "sweeping"} <= stages


def test_a_variant_that_is_wrong_at_one_size_is_rejected_until_rechecked(context, caplog):
    wrong_at = [5]
    op = calibrate(pair(context, len, lambda data: len(data) + (len(data) in wrong_at)))
    assert "wrong answer at n=5" in verdict(op) and "rejected" in caplog.text
    assert op(b"12345") == 5
    wrong_at.clear()
    assert verdict(calibrate(op))
    assert not verdict(calibrate(op, recheck=True))


f32 = numpy.float32


@pytest.mark.parametrize("expected, near, far", [
    (1.0, 1 + 1e-12, 1 + 1e-6),
    (1e-30, numpy.float64(1e-30), 2e-30),
    (1j, 1j + 1e-12, 1),
    (math.nan, numpy.float64("nan"), 0.0),
    (math.inf, float("inf"), -math.inf),
    (0.5, f32(0.5), None),
    (10**17, numpy.int64(10**17), 10**17 + 1),
    (numpy.array([2**53 + 1]), [2**53 + 1], numpy.array([2.0**53])),
    ([1e6, 0.0, math.nan], (1e6, 1e-10, float("nan")), [1e6, 1e-3, math.nan]),
    ([1.0, 2.0], numpy.array([1, 2 + 1e-12]), [1.0, 2.0, 3.0]),
    (array.array("f", [1]), array.array("f", [1.00001]), array.array("f", [1.01])),
    (f32([1, 0]), f32([1.00001, 1e-7]), f32([1, 1e-3])),
    (numpy.array([1.0]), numpy.array([1 + 1e-12]), f32([1.00001])),
    (numpy.ones(3), [1, 1, 1], numpy.ones((3, 1))),
    (numpy.array([math.nan, math.inf]), [math.nan, math.inf], [math.nan, 1e308]),
    (numpy.array([1, 2]), numpy.array([1, 2], "u1"), numpy.array([1, 3])),
    (numpy.array(["a"]), ["a"], numpy.array(["b"])),
    (numpy.empty((0, 2)), numpy.empty((0, 2)), numpy.empty((0, 3))),
    ({"a": [f32([1])]}, {"a": [f32([1.00001])]}, {"a": [f32([1])], "b": 0}),
    (Point(1.0, [2.0]), Point(1.0, [2 + 1e-12]), Point(1.0, [[2.0], 3])),
    (Box(numpy.ones(2)), Box(numpy.ones(2) + 1e-12), Box(numpy.zeros(2))),
    ("ab", "ab", ["a", "b"]),
])
def test_answers_agree_within_their_precision(expected, near, far):
    for answer, rejected in ((near, False), (far, True)):
        op = pair(hwpick.Context(), lambda data: expected, lambda data: answer)
        assert bool(verdict(calibrate(op, max=2))) == rejected


@pytest.mark.parametrize("options, rejected", [
    ({}, True), (dict(rel_tol=0.02), False), (dict(abs_tol=2), False), (dict(abs_tol=0.5), True),
    (dict(agree=lambda expected, actual: numpy.all(actual >= expected)), False),
])
@pytest.mark.parametrize("kind", [float, numpy.atleast_1d])
def test_the_caller_can_say_what_agrees(context, kind, options, rejected):
    op = pair(context, lambda data: kind(100.0), lambda data: kind(101.0))
    assert bool(verdict(calibrate(op, max=2, **options))) == rejected


@pytest.mark.parametrize("kind", [
    list, bytearray, numpy.array, collections.deque, lambda items: array.array("i", items),
    lambda items: memoryview(bytearray(items)), lambda items: dict(enumerate(items)),
])
def test_every_call_gets_an_input_that_no_other_has_changed(context, kind):
    def overwrite(nested):
        data = nested[0].y
        assert data[0] == 7
        data[0] = 1

    op = pair(context, overwrite, overwrite)
    assert not verdict(calibrate(op, lambda n: [Point(0, kind([7] * n))]))


def test_what_a_variant_leaves_in_its_arguments_is_checked(context):
    def descending(n):
        return list(range(n, 0, -1))

    assert verdict(calibrate(pair(context, list.sort, lambda data: None), descending))
    spoils_input = pair(hwpick.Context(), sorted, lambda data: data.sort() or data)
    assert verdict(calibrate(spoils_input, descending))


def test_an_input_that_nothing_changes_is_timed_as_it_is(context):
    strides = set()
    op = pair(context, len, lambda data: strides.add(data.strides) or len(data))
    calibrate(op, lambda n: numpy.zeros(2 * n)[::2], min=2)
    assert (16,) in strides


def test_a_shared_result_buffer_cannot_hide_a_wrong_answer(context):
    buffer = numpy.zeros(1)
    op = pair(context, lambda data: buffer.fill(1) or buffer, lambda data: buffer.fill(2) or buffer)
    assert verdict(calibrate(op))


def test_other_objects_are_shared_and_restored_by_reset(context):
    box = Box(0)

    def count(self, data):
        self.content += 1
        return self.content

    op = pair(context, count, count)
    with pytest.raises(hwpick.WorkloadError, match="two different answers"):
        calibrate(op, lambda n: (box, bytes(n)))
    calibrate(op, lambda n: (box, bytes(n)), reset=lambda self, data: setattr(self, "content", 0))
    assert not verdict(op)


def test_an_array_that_numpy_cannot_read_is_left_to_agree(context):
    class OnDevice:
        def __array__(self, *args, **kwargs):
            raise TypeError("it is on a GPU")

    op = pair(context, lambda data: OnDevice(), lambda data: OnDevice(), size=lambda data: 1)
    assert not verdict(calibrate(op, lambda n: OnDevice(), agree=lambda expected, actual: True))


def raising(error, after=0):
    calls = iter(range(after))

    def function(*arguments):
        if next(calls, None) is None:
            raise error
        return 0
    return function


class Unprintable(Exception):
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize("error, reason", [
    (KeyError("gone"), "KeyError: 'gone'"), (Unprintable(), "Unprintable"),
    (ValueError("two\nlines \udc80"), r"two lines \udc80"), (ValueError("€" * 999), "€€€"),
    (ValueError("x" + "€" * 999), "€€€"), (ValueError("\x1b[2J\0"), "ValueError"),
])
def test_an_exception_rejects_its_variant_and_is_saved_as_the_reason(context, error, reason):
    calibrate(pair(context, len, raising(error)))
    context.save_profile()
    stored = verdict(pair(hwpick.Context("app"), len, len))
    assert reason in stored and stored.isprintable()


@pytest.mark.parametrize("where", ["reference", "agree"])
def test_a_fault_that_no_variant_is_to_blame_for_is_the_cause_of_the_error(context, where):
    error = KeyError("gone")
    op = pair(context, raising(error) if where == "reference" else len, len)
    with pytest.raises(hwpick.WorkloadError, match="reference variant") as caught:
        calibrate(op, agree=raising(error))
    assert caught.value.__cause__ is error and not verdict(op)


@pytest.mark.parametrize("after", [0, 3])
@pytest.mark.parametrize("where, error", [
    *[(where, error) for where in ("variant", "agree")
      for error in (KeyboardInterrupt, SystemExit, MemoryError)],
    *[(where, error) for where in ("inputs", "reset", "timer", "progress")
      for error in (KeyboardInterrupt, KeyError)],
])
def test_an_interruption_reaches_the_caller_and_rejects_nothing(context, where, error, after):
    fail = raising(error, after)
    op = pair(context, lambda data: 0, fail if where == "variant" else lambda data: 0)
    options = {"variant": {}, "agree": dict(agree=lambda a, b: not fail())}
    with pytest.raises(error):
        calibrate(op, **options.get(where, {where: fail}))
    assert not verdict(op)


def test_ctrl_c_ends_the_wait_for_another_calibration(context, tmp_path):
    fcntl = pytest.importorskip("fcntl")
    op = pair(context, len, len)
    with open(tmp_path / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert not op.calibrate_if_needed(bytes, max=8, budget_s=0.002)
        with pytest.raises(hwpick.BusyError):
            calibrate(op, wait_s=0.002)
        previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            calibrate(op, wait_s=60)
        signal.signal(signal.SIGALRM, previous)


@pytest.mark.parametrize("options, error, message", [
    ({}, TypeError, "give max"),
    (dict(min=9, max=8), hwpick.InvalidError, "no size to time"),
    (dict(max=(1, 2)), TypeError, "takes 1 size"),
    (dict(max=1e6), TypeError, "integer"),
    (dict(max=8, budget_s=math.nan), ValueError, "budget_s must be above 0"),
    (dict(max=8, rel_tol=-1), ValueError, "cannot be negative"),
    (dict(max=8, timer=lambda: 0.5), TypeError, "integer"),
])
def test_bad_settings_are_named(context, options, error, message):
    with pytest.raises(error, match=message):
        pair(context, len, len).calibrate(bytes, **options)


def test_an_operation_by_core_routes_but_is_not_calibrated(context):
    op = context.dispatch("op")(len)
    op.variant("other", when="core.in_order")(lambda data: len(data))
    assert op("abc") == 3
    with pytest.raises(NotImplementedError, match="core.in_order"):
        calibrate(op)


def calls_made(context, dims, **options):
    seen = set()
    op = pair(context, len, lambda call: seen.add(call[0]) or 1, size=lambda call: call[0],
              dims=dims)
    calibrate(op, lambda *values: [values], **options)
    return seen


def test_only_calls_that_meet_where_or_are_listed_are_made(context):
    assert calls_made(context, "n, k", max=3, where="k > n") == {(1, 2), (1, 3), (2, 3)}
    listed = {(5, "a", 0.5), (9, "b", -1.5)}
    assert calls_made(context, "n, t:{a,b}, x:real", max=(), calls=listed) == listed
    with pytest.raises(TypeError, match="not both"):
        calls_made(context, "n", calls=[1])
    with pytest.raises(TypeError, match="empty"):
        calls_made(context, "n", max=(), calls=[])


def test_a_range_takes_every_category_and_needs_an_end_for_a_real(context):
    assert calls_made(context, "n, t:{a,b}", max=1) == {(1, "a"), (1, "b")}
    shares = {x for _, x in calls_made(context, "n, x:real", min=(1, 0.25), max=(1, 0.5))}
    assert len(shares) > 1 and 0.25 <= min(shares) and max(shares) <= 0.5
    with pytest.raises(TypeError, match="each real"):
        calls_made(context, "n, x:real", max=8)


def test_calls_that_give_nothing_to_compare_are_an_error_unless_that_is_meant(context):
    op = pair(context, lambda box: None, lambda box: setattr(box, "content", "wrong"), dims=())
    with pytest.raises(hwpick.WorkloadError, match="nothing can be checked"):
        op.calibrate(Opaque, budget_s=AMPLE_S, timer=steady_timer())
    assert op.explain().source != "measured"
    op.calibrate(Opaque, budget_s=AMPLE_S, timer=steady_timer(), no_check=True)
    assert op.explain().source == "measured" and not op.explain().candidates[1].checked


def test_a_variant_that_raises_at_one_size_is_set_aside_only_there(context):
    op = calibrate(pair(context, len, lambda data: len(data) + 0 // (len(data) - 5)))
    there, elsewhere = (op.explain(n).candidates[1] for n in (5, 2))
    assert there.set_aside and not there.checked and "ZeroDivisionError" in there.reason
    assert elsewhere.checked and not elsewhere.set_aside and op(bytes(5)) == 5
