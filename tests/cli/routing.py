"""What the tests of calibrate and explain share. Each works on PROFILE in its own folder."""

import json
import os
import pathlib
import random
import time

from conftest import hwpick

PROFILE = pathlib.Path("test.profile")

# "small" wins below 1000 and "large" above.
TIMINGS = [
    (size, variant, time_ns)
    for size in (10, 100, 500, 2000, 10000, 1000000)
    for variant, time_ns in (("small", 2.5 * size + 0.25), ("large", 0.5 * size + 2000.25))
]


def table(rows=TIMINGS, header=("size", "variant", "time_ns"), delimiter=",", end="\n"):
    return "".join(delimiter.join(map(str, row)) + end for row in [header, *rows])


def objects(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def import_csv(content, *options, op="sum", **how):
    data = content if isinstance(content, bytes) else content.encode()
    pathlib.Path("t.csv").write_bytes(data)
    return hwpick("calibrate", "--profile", PROFILE, "--op", op, "--from", "t.csv", *options, **how)


def explain(*arguments, op="sum", **how):
    return objects(hwpick("explain", "--profile", PROFILE, "--op", op, "--json", *arguments, **how))


def winners(*arguments, **how):
    return [answer["variant"] for answer in explain(*arguments, **how)]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_gone(pid):
    """A zombie counts: in a container there may be no init to reap it."""
    try:
        os.kill(pid, 0)
        return pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "Z"
    except (ProcessLookupError, FileNotFoundError):
        return True


def explain_calls(rows, header, *arguments, **how):
    pathlib.Path("calls.csv").write_text(table(rows, header))
    return explain("--calls", "calls.csv", *arguments, **how)


KINDS = "n,dtype:{f16,max,4x4},density:real"
KINDS_HEADER = ("n", "dtype", "density", "variant", "time_ns")


def kinds_costs(n, dtype, density):
    """The variant "sparse" wins at low densities, and otherwise "half" where it can run."""
    costs = {"dense": 100 + 4 * n, "sparse": 100 + 40 * density * n}
    return {**costs, "half": 100 + 2 * n} if dtype == "f16" else costs


KINDS_TIMINGS = [
    (n, dtype, density, variant, time_ns)
    for n in (1000, 4000, 16000, 64000)
    for dtype in ("f16", "max", "4x4")
    for density in (0.00125, 0.0125, 0.25, 0.75)
    for variant, time_ns in kinds_costs(n, dtype, density).items()
]


def import_kinds(*options, content=table(KINDS_TIMINGS, KINDS_HEADER), **how):
    return import_csv(content, "--dims", KINDS, "--valid", "half=dtype == 'f16'", *options, **how)


WIDE_DIMS = ",".join([*(f"d{i}" for i in range(30)), "mode:{a,b,c}", "share:real"])
WIDE_HEADER = (*(f"d{i}" for i in range(30)), "mode", "share")


def wide_calls(count, seed):
    chance = random.Random(seed)
    sizes = [[int(2 ** chance.uniform(0, 12)) for _ in range(30)] for _ in range(count)]
    return [(*each, chance.choice("abc"), chance.random()) for each in sizes]


def wide_costs(call):
    """Of 32 dimensions, only d7 and mode matter."""
    costs = {"plain": 100 + 10 * call[7], "tiled": 700 + call[7]}
    return {**costs, "special": 20 + call[7] / 2} if call[30] == "c" else costs


def wide_table(calls):
    rows = [(*call, *timing) for call in calls for timing in wide_costs(call).items()]
    return table(rows, (*WIDE_HEADER, "variant", "time_ns"))


def import_wide(*options, **how):
    valid = "--valid", "special=mode == 'c'"
    return import_csv(wide_table(wide_calls(400, 1)), "--dims", WIDE_DIMS, *valid, *options, **how)


def chequered_table(side=24):
    """Neighbouring shapes have different winners, so there are hundreds of routes."""
    chance = random.Random(3)
    sizes = [round(10 * 1.3**i) for i in range(side)]
    best = {(m, n): chance.choice("abc") for m in sizes for n in sizes}
    rows = [(*call, name, 10 if name == best[call] else 50) for call in best for name in "abc"]
    return table(rows * 3, ("m", "n", "variant", "time_ns"))
