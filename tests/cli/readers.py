"""Every reader of a user's file, with a small clean sample of its format."""

import json
import os
import pathlib
import subprocess
import typing

from conftest import BUILD
from gating import write

CLASS = "benchmarks/h100"
SEARCH = ["tune", "--json", "--finalists", "0", "--metric", "stdout"]
ECHO = ["--", "echo", "{x}"]
CHECK = ["gate", "check", "--json", "--hardware", "h100", "--suite", "s", "new.csv"]


class Reader(typing.NamedTuple):
    arguments: list
    sample: str
    shows: str  # What the output has only if the sample was understood.
    path: str = "input"
    variable: str = ""  # That names the path, where no argument does.


def result(sample):
    if not isinstance(sample, str):
        sample = json.dumps(sample, indent=2, ensure_ascii=False) + "\n"
    return Reader(["gate", "read", "--json", "input"], sample, "125")


PROFILE = """\
hwpick-profile 1

machine x86_64-amd-23-49-0
op größe dims=bytes
 variant scalar
 variant wide when="bytes >= 125"

end
"""
CAPTURE = """\
hwpick-capture 1
os/arch aarch64
proc/cpuinfo
| processor: 0
| CPU implementer: 0x41
| CPU part: 0xd0c
end
"""
JOURNAL = """\
{"hwpick_journal":1,"hardware":"other","commands":"0"}
{"config":{"x":"7"},"cost":9}
{"config":{"x":"125"},"cost":1}
"""
RUN = {
    "hwpick_run": 1,
    "fingerprint": {},
    "benchmarks": [["größe", 125, "ns", "lower"]],
}
NVBENCH_TIME = {
    "tag": "nv/cold/time/gpu/mean",
    "data": [{"name": "value", "type": "float64", "value": "125"}],
}
WARM = [*SEARCH, "--budget", "1", "--param", "x=1:200", "--warm", "input", *ECHO]

READERS = {
    "timings": Reader(
        ["calibrate", "--profile", "out", "--op", "sum", "--from", "input"],
        "size,variant,time_ns\n1,small,1\n1,größe,9\n999,small,999\n999,größe,99\n",
        "größe",
    ),
    "calls": Reader(
        ["explain", "--json", "--profile", "rules", "--op", "größe", "--calls", "input"],
        "bytes,among\n125,wide scalar\n",
        '"variant": "wide"',
    ),
    "timings to score": Reader(
        ["evaluate", "--profile", "rules", "--op", "größe", "--from", "input"],
        "bytes,variant,time_ns\n1,scalar,125\n1,wide,100\n",
        "1.250",
    ),
    "candidates": Reader([*SEARCH, "--candidates", "input", *ECHO], "x,y\n300,a\n125,b\n", "125"),
    "warm table": Reader(WARM, "x,cost\n7,9\n125,1\n", '"x": 125'),
    "warm journal": Reader(WARM, JOURNAL, '"x": 125'),
    "expected output": Reader(
        [*SEARCH, "--param", "x=125", "--expect", "input", "--", "printf", r"größe 1\n2\n{x}\n"],
        "größe 1\n2\n",
        '"failures": 0',
    ),
    "names": Reader(["identify", "--json", "-"], "Tesla T4\nNVIDIA H100\n", '"key": "h100"'),
    "catalogue": Reader(
        ["identify", "--json", "--catalog", "input", "Acme Z100"],
        "hwpick-catalog 1\n\nvendor other\nname acme z#00 arch=zephyr\n",
        "zephyr",
    ),
    "profile": Reader(["explain", "--profile", "input", "--op", "größe"], PROFILE, "125 and up"),
    "capture": Reader(["probe", "--json"], CAPTURE, "Neoverse-N1", variable="HWPICK_MACHINE"),
    "copied cpuinfo": Reader(
        ["probe", "--json", "--root", "copy"],
        "processor\t: 0\nCPU implementer\t: 0x41\nCPU architecture: 8\nCPU part\t: 0xd0c\n",
        "Neoverse-N1",
        "copy/proc/cpuinfo",
    ),
    "copied sysfs": Reader(
        ["probe", "--json", "--root", "copy"],
        "0-124\n",
        '"logical": 125',
        "copy/sys/devices/system/cpu/online",
    ),
    "HARDWARE.toml": Reader(
        ["gate", "list", "--json"],
        '[hardware]\nname = "größe"\nmatches = ["h125"]\n',
        "h125",
        f"{CLASS}/HARDWARE.toml",
    ),
    "BENCH.toml": Reader(
        CHECK,
        '[[benchmarks]]\nname = "größe"\n\n[benchmarks.metrics.value]\nmax = 125\n',
        "within its limits",
        f"{CLASS}/s/BENCH.toml",
    ),
    "recorded run": Reader(CHECK, result(RUN).sample, '"pass"', f"{CLASS}/s/run-1.json"),
    "CSV result": result("name,value,unit\ngröße,125,ns\nb,2,ms\n"),
    "JSON result": result([{"name": "größe", "value": 125, "unit": "ns"}]),
    "JSON lines": result('{"name": "größe", "value": 125}\n{"name": "b", "value": 2}\n'),
    "gbench": result({"context": {}, "benchmarks": [{"name": "größe", "real_time": 125}]}),
    "hyperfine": result({"results": [{"command": "größe -v", "times": [125]}]}),
    "pytest": result({"benchmarks": [{"name": "größe", "stats": {"median": 125, "rounds": 1}}]}),
    "llama": result([{"model_type": "größe", "n_prompt": 8, "avg_ns": 1, "avg_ts": 125}]),
    "nvbench": result(
        {
            "meta": {"version": {"nvbench": {}}},
            "devices": [],
            "benchmarks": [{"name": "größe", "states": [{"summaries": [NVBENCH_TIME]}]}],
        }
    ),
    "go": result("goos: linux\npkg: a/b\nBenchmarkGröße-8 \t 1000\t 125 ns/op\nPASS\n"),
    "cargo": result("größe  time:   [124 µs 125 µs 126 µs]\ntest b ... bench: 9 ns/iter (+/- 1)\n"),
}


def feed(reader, content=None, **options):
    """Runs the reader on these bytes, or on whatever is at its path."""
    write("new.csv", "name,value,unit\ngröße,125,ns\n")
    write("rules", PROFILE)
    pathlib.Path("out").unlink(missing_ok=True)
    if content is not None:
        write(reader.path, content)
    is_piped = "-" in reader.arguments
    with open(reader.path if is_piped else "/dev/null", "rb") as stdin:
        return subprocess.run(
            [BUILD / "hwpick", *reader.arguments],
            stdin=stdin,
            env={**os.environ, reader.variable: reader.path} if reader.variable else None,
            capture_output=True,
            encoding="utf-8",
            timeout=240,
            **options,
        )
