"""Input past a limit is refused by name, and input within it is read, in 1 GiB of memory."""

import os
import pathlib
import resource

import pytest
from conftest import SANITIZED, hwpick
from readers import ECHO, READERS, SEARCH, feed

pytestmark = pytest.mark.skipif(SANITIZED, reason="sanitizers cannot start under a memory cap")

MIB = 1 << 20
TIMINGS = "size,variant,time_ns\n"
JOURNAL = READERS["warm journal"].sample
PROFILE = "hwpick-profile 1\nmachine m\nop größe dims=n\n"


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))


def capped(name, content=None):
    try:
        return feed(READERS[name], content, preexec_fn=cap_memory)
    finally:
        os.remove(READERS[name].path)  # pytest keeps its folders, and these files are large.


def each(count, form):
    return "".join(map(form.format, range(count)))


def nested(depth):
    return "[" * depth + "]" * depth


@pytest.mark.parametrize(
    "name, limit",
    [
        ("timings", "500MiB"),
        ("candidates", "64MiB"),
        ("warm journal", "64MiB"),
        ("expected output", "256MiB"),
        ("names", "16MiB"),
        ("catalogue", "1MiB"),
        ("capture", "32MiB"),
        ("BENCH.toml", "32MiB"),
        ("gbench", "128MiB"),
    ],
)
def test_endless_input_is_refused_at_the_limit(name, limit):
    path = pathlib.Path(READERS[name].path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to("/dev/zero")
    done = capped(name)
    assert done.returncode == 2 and f"the limit of {limit}" in done.stderr


def test_a_profile_is_refused_by_its_size_alone():
    with open("input", "w") as file:
        file.truncate(64 * MIB + 1)
    assert "limit of 64MiB" in capped("profile").stderr


# The reader, the most that it takes, and a file with so many.
COUNTED = {
    "columns": ("timings", 1024, lambda n: "x," * (n - 3) + TIMINGS + "," * (n - 3) + "1,a,1\n"),
    "variants": ("timings", 256, lambda n: TIMINGS + each(n, "1,v{},1\n")),
    "variant's name": ("timings", 200, lambda n: TIMINGS + f"1,{'v' * n},1\n"),
    "parameters": ("candidates", 64, lambda n: each(n - 1, "p{},") + "x\n" + "1," * n + "\n"),
    "result's name": ("CSV result", MIB, lambda n: f"name,value\n{'b' * n},1\n"),
    "JSON depth": ("JSON lines", 2048, lambda n: f'{{"name":"b","value":1,"x":{nested(n - 1)}}}'),
    "TOML depth": ("HARDWARE.toml", 256, lambda n: f"x = {nested(n)}"),
    "TOML dots": ("HARDWARE.toml", 1000, lambda n: "a" + ".a" * n + " = 1"),
    "journal's line": ("warm journal", 2 * MIB, lambda n: JOURNAL[:-1] + " " * (n - 31) + "\n"),
    "stored variants": ("profile", 256, lambda n: PROFILE + each(n, "variant v{}\n") + "end\n"),
    "CPUs": (
        "capture",
        8192,
        lambda n: "hwpick-capture 1\nproc/cpuinfo\n" + each(n, "| processor: {}\n") + "end\n",
    ),
}
UNNUMBERED = {"result's name": "1MiB", "JSON depth": "depth", "journal's line": "2MiB"}


@pytest.mark.parametrize("what", COUNTED)
def test_a_limit_is_reached_and_not_passed(what):
    name, most, content = COUNTED[what]
    done = capped(name, content(most))
    assert done.returncode == 0, done.stderr
    done = capped(name, content(most + 1))
    assert done.returncode == 2 and UNNUMBERED.get(what, str(most)) in done.stderr


# Each is within its limit of size, and would not fit in memory.
CROWDED = {
    "4000000 rows": ("timings", TIMINGS, "1,a,1\n", 10_000_000, ""),
    "2000000 rows": ("candidates", "x\n", "1\n", 10_000_000, ""),
    "16000000 cells": ("candidates", each(63, "p{},") + "x\n", "1\n", 1_900_000, ""),
    "512MiB in memory": ("JSON result", '{"name":"b","value":1,"x":[', "{},", 5_000_000, "1]}"),
    "1500000 keys and values": ("BENCH.toml", "x = [", "{},", 10_000_000, "]"),
    "limit of 500000": ("profile", PROFILE, "series a\n", 3_000_000, "end\n"),
}


@pytest.mark.parametrize("limit", CROWDED)
def test_very_many_tiny_records_are_refused_before_memory_runs_out(limit):
    name, head, record, count, tail = CROWDED[limit]
    done = capped(name, head + record * count + tail)
    assert done.returncode == 2 and limit in done.stderr


def test_a_result_has_limits_of_benchmarks_values_and_names():
    many = "name,value\n" + each(500_001, "b{},1\n")
    assert "more benchmarks than the limit of 500000" in capped("CSV result", many).stderr
    many = '{"name":"b","samples":[' + "1," * 4_000_000 + "1]}"
    assert "more values than the limit of 4000000" in capped("JSON result", many).stderr
    many = f"pkg: {'p' * 10000}\n" + each(200_000, "BenchmarkB{} 1 1 ns/op\n")
    assert "longer in all than the limit of 48MiB" in capped("go", many).stderr


def test_variants_need_share_no_size():
    done = capped("timings", TIMINGS + "".join(f"{i},v{i % 256},1\n" for i in range(2000)))
    assert done.returncode == 0 and os.path.exists("out")


def test_a_copied_tree_past_its_limit_has_no_count_of_cpus():
    assert '"logical": 8192' in capped("copied cpuinfo", each(8192, "processor: {}\n\n")).stdout
    done = capped("copied cpuinfo", each(8193, "processor: {}\n\n"))
    assert '"logical": null' in done.stdout and "8192 CPUs" in done.stderr


def test_an_expression_has_limits_of_length_and_depth():
    def where(text, status):
        return hwpick(*SEARCH, "--param", "x=1", "--where", text, *ECHO, status=status).stderr

    where("x == 1".ljust(8192), 0)
    assert "limit is 8192 bytes" in where("x == 1".ljust(8193), 2)
    where("(" * 100 + "x == 1" + ")" * 100, 0)
    for start, end in [("(", ")"), ("!", ""), ("x+", "")]:
        assert "limit is 128" in where(start * 2000 + "x" + end * 2000, 2)
