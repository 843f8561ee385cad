"""Small operations, a scripted clock, and ways to run the installed programs."""

import dataclasses
import itertools
import json
import pathlib
import subprocess
import sys
import sysconfig
import textwrap

SOURCE = pathlib.Path(__file__).resolve().parents[3]
COMMAND = pathlib.Path(sysconfig.get_path("scripts"), "hwpick")
# Long enough that no calibration ends for lack of time.
AMPLE_S = 600


def run(*command, status=0, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          timeout=120, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def run_script(text, status=0):
    """In a process of its own, so that a crash or a deadlock is a failure like any other."""
    prelude = f"import sys; sys.path.append({str(pathlib.Path(__file__).parent)!r})\n"
    prelude += "import hwpick; from support import *; context = hwpick.Context('app')\n"
    return run(sys.executable, "-X", "dev", "-c", prelude + textwrap.dedent(text), status=status)


def parse(text):
    """The command prints 15 digits."""
    return json.loads(text, parse_float=lambda digits: float(f"{float(digits):.15g}"))


def command_json(*arguments):
    return [parse(line) for line in run(COMMAND, *arguments, "--json").stdout.splitlines()]


def as_json(result):
    def without_underscores(pairs):
        return {name.rstrip("_"): value for name, value in pairs}
    return parse(json.dumps(dataclasses.asdict(result, dict_factory=without_underscores)))


def by_name(context, name="op", **options):
    """Each variant returns its own name, and the rule changes over at 10."""
    function = context.dispatch(name, reference="small", **options)(lambda data: "small")
    function.variant("large", when="n >= 10")(lambda data: "large")
    return function


def pair(context, reference, other, **options):
    function = context.dispatch("op", **options)(reference)
    function.variant("other")(other)
    return function


class Clock:
    """Variants say what they cost, so no result depends on real time."""

    def __init__(self):
        self.now_ns = 0

    def __call__(self):
        return self.now_ns

    def taking(self, time_ms, result):
        def variant(data):
            self.now_ns += time_ms * 10**6
            return result
        return variant

    def crossing(self, context):
        """An operation whose variants cost the same at a length of 100."""
        def costing(fixed_ns, each_ns):
            def variant(data):
                self.now_ns += fixed_ns + each_ns * len(data)
                return len(data)
            return variant
        return pair(context, costing(1000, 1000), costing(91_000, 100))


def misruled(context, clock=None, fast=None, name="op", valid="n > 0", **options):
    """It learns, and its rules name the slower variant."""
    clock = clock or Clock()
    function = context.dispatch(name, reference="slow", learn=True, timer=clock, **options)(
        clock.taking(3, "slow"))
    function.variant("fast", when="n >= 1Mi", valid=valid)(fast or clock.taking(1, "fast"))
    return function


def fast_calls_of(function):
    return sum(function(bytes(100)) == "fast" for _ in range(2000))


def steady_timer():
    """On this clock every call takes the same time."""
    return (1000 * count**2 for count in itertools.count()).__next__


def calibrate(function, inputs=bytes, max=8, **options):
    """For what the checks find."""
    options.setdefault("timer", steady_timer())
    function.calibrate(inputs, max=max, budget_s=AMPLE_S, **options)
    return function


def verdict(function):
    """Why the second variant was rejected, or None."""
    candidate = function.explain(*[1] * len(function.routes().dims)).candidates[1]
    return candidate.reason if candidate.rejected else None
