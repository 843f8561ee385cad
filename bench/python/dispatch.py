#!@Python_EXECUTABLE@
"""What a dispatched call adds to calling its variant directly, beside a wrapper with an `if`."""

import functools
import json
import os
import statistics
import sys
import timeit
from typing import Sized

import hwpick

TARGET_NS = 50
LEARNING_TARGET_NS = 5
ROUNDS = 101
CALLS = 20_000

context = hwpick.Context(no_environment=True)


def small(data: Sized) -> int:
    return 0


def large(data: Sized) -> int:
    return 1


def wrapper(data: Sized) -> int:
    if len(data) < 100:
        return small(data)
    return large(data)


dispatched = context.dispatch()(small)
dispatched.variant(when="n >= 100")(large)
passed_on = functools.partial(large)  # Passes a call on from C, and picks nothing.
by_lambda = context.dispatch(size=lambda data: len(data))(small)
by_lambda.variant(when="n >= 100")(large)
# Both variants are one function, so no route that is learnt changes what a call costs.
plain = context.dispatch("plain")(large)
plain.variant("again", when="n >= 100")(large)
learning = context.dispatch("learning", learn=True)(large)
learning.variant("again", when="n >= 100")(large)


class Owner:
    def small(self, data: Sized) -> int:
        return 0

    def large(self, data: Sized) -> int:
        return 1

    def wrapper(self, data: Sized) -> int:
        if len(data) < 100:
            return self.small(data)
        return self.large(data)

    dispatched = context.dispatch()(small)
    dispatched.variant(when="n >= 100")(large)


# Each has a direct call, a dispatched one and a wrapped one, and says whether the target applies.
CASES = {
    "function": ("large(data)", "dispatched(data)", "wrapper(data)", True),
    "keyword": ("large(data=data)", "dispatched(data=data)", "wrapper(data=data)", True),
    "method": ("owner.large(data)", "owner.dispatched(data)", "owner.wrapper(data)", True),
    "size=lambda": ("large(data)", "by_lambda(data)", "wrapper(data)", False),
    "functools.partial": ("large(data)", "passed_on(data)", "wrapper(data)", False),
}


def median_times_ns(statements: list[str]) -> list[float]:
    """The statements take turns, so a slow spell of the machine falls on all alike."""
    names = {**globals(), "data": [0] * 200, "owner": Owner()}
    if any(eval(statement, names) != 1 for statement in statements):
        raise AssertionError("a call went to the wrong variant")
    timers = [timeit.Timer(statement, globals=names) for statement in statements]
    rounds = [[timer.timeit(CALLS) / CALLS * 1e9 for timer in timers] for _ in range(ROUNDS)]
    return [statistics.median(times) for times in zip(*rounds)]


def save_for_gate(name: str, time_ns: float) -> None:
    if path := os.environ.get("HWPICK_BENCH_RESULTS"):
        with open(path, "a") as file:
            print(json.dumps({"name": f"python {name}", "unit": "ns", "samples": [time_ns]}),
                  file=file)


def verdict(what: str, value: float, at_most: float) -> bool:
    print(f"{'MISSED' if value > at_most else 'met':6} {what}: {value:.1f} "
          f"(target: at most {at_most})")
    return value <= at_most


def race_learning() -> bool:
    plain_ns, learning_ns = median_times_ns(["plain(data)", "learning(data)"])
    if not learning.live_totals().timed_calls:
        raise AssertionError("no call was timed")
    save_for_gate("learn=True", learning_ns)
    print(f"learn=True: dispatched {plain_ns:.1f} ns, learning {learning_ns - plain_ns:+.1f} ns")
    return verdict("learn=True, added ns", learning_ns - plain_ns, LEARNING_TARGET_NS)


def main() -> int:
    print(f"CPython {sys.version.split()[0]}")
    missed = False
    for name, (*statements, has_target) in CASES.items():
        direct_ns, dispatched_ns, wrapped_ns = median_times_ns(statements)
        added_ns = dispatched_ns - direct_ns
        save_for_gate(name, dispatched_ns)
        print(f"{name}: direct {direct_ns:.1f} ns, dispatched {added_ns:+.1f} ns, "
              f"if wrapper {wrapped_ns - direct_ns:+.1f} ns")
        if has_target:
            missed |= not verdict(f"{name}, added ns", added_ns, TARGET_NS)
    missed |= not race_learning()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
