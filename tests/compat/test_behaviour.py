"""The command and the library do what 0.1's manual says."""

import os
import pathlib
import signal

import pytest
from conftest import BUILD, HERE, ask, compiled, hwpick, run
from pytest import approx

SCAN = "explain --json --profile app.profile --op scan"
GATE = "gate check --dir baselines --suite codec --hardware"
HERE_AND_NOW = {"HWPICK_MACHINE": ""}


def chosen(line, *words, **options):
    return [(row["variant"], row["source"]) for row in ask(line, *words, **options)]


def facts(**variables):
    return {row["name"]: row["value"] for row in ask("probe --json --facts", **variables)}


def test_the_c_calls_of_the_manual():
    assert run(compiled(HERE / "0.1/calls.c", "calls")).stdout == "as in 0.1\n"


@pytest.mark.parametrize(
    "status, line",
    [
        (0, "--version"),
        (0, "--help"),
        (0, f"{GATE} h100 result.csv"),
        (0, "gate record --dir baselines --suite codec --hardware h100 slower.csv"),
        (1, f"{GATE} h100 slower.csv"),
        (1, "tune --param x=1,2 --metric stdout -- false"),
        (2, "frobnicate"),
        (2, "probe --frobnicate"),
        (2, "explain --profile missing.profile"),
        (2, "explain --profile app.profile --op missing"),
        (2, "explain --profile app.profile --op scan large"),
        (2, "merge --output new.profile missing.profile"),
        (2, "merge --output new.profile result.csv"),
        (2, f"{GATE} h100 missing.csv"),
        (3, f"{GATE} h800 result.csv"),
        (4, f"{GATE} b200 result.csv"),
        (5, "merge --output /dev/null/new.profile app.profile"),
    ],
)
def test_exit_statuses(status, line):
    pathlib.Path("slower.csv").write_text("name,value,unit\nencode,9000,ns\ndecode,503,MB/s\n")
    done = hwpick(line, status=status)
    assert status < 2 or (done.stdout, bool(done.stderr)) == ("", True)


def test_output_that_cannot_be_written_is_a_system_failure():
    run("sh", "-c", '"$0" identify H100 >/dev/full', BUILD / "hwpick", status=5)


def calibrate_commands(second, status):
    line = "calibrate --json --profile new.profile --op say --sizes 1:4 --budget 0.3s"
    variants = ["--variant", "a=echo {size}", "--variant", f"b={second}"]
    return ask(line, *variants, status=status, **HERE_AND_NOW)


def test_a_command_that_prints_something_else_is_rejected():
    (result,) = calibrate_commands("echo wrong", status=1)
    assert [row["variant"] for row in result["rejected"]] == ["b"]
    assert {route["variant"] for route in result["routes"]} == {"a"}


def test_a_command_that_cannot_start_is_bad_input_and_stores_nothing():
    calibrate_commands("./missing", status=2)
    assert not os.path.exists("new.profile")


def test_a_command_dies_of_the_signal_that_stops_it():
    command = ["sh", "-c", "kill -TERM $PPID; sleep 5"]
    hwpick("tune --param x=1,2 --", *command, status=-signal.SIGTERM)


@pytest.mark.parametrize(
    "dispatch, variant",
    [
        ("scan:cuda", "cuda"),
        (" Tool.SCAN : Cuda ", "cuda"),
        ("*:cuda", "cuda"),
        ("*:threads, tool.*:cuda", "cuda"),
        ("tool.*:cuda, scan:threads", "threads"),
        ("scan:threads, scan:cuda", "threads"),
        ("nonsense, scan:missing, scan:cuda", "cuda"),
    ],
)
def test_hwpick_dispatch_overrides_measurements(dispatch, variant):
    assert chosen(SCAN, "64", HWPICK_DISPATCH=dispatch) == [(variant, "override")]


def test_an_override_of_another_operation_is_only_listed():
    (row,) = ask(SCAN, "64", HWPICK_DISPATCH="other:cuda")
    assert (row["variant"], row["unmatched"]) == ("scalar", ["other:cuda"])


def test_no_override_selects_a_rejected_variant():
    line = "explain --json --profile app.profile --op check 1"
    assert chosen(line, HWPICK_DISPATCH="check:wrong") == [("mended", "rule")]


def test_hwpick_disable_takes_out_features_and_apis():
    assert facts()["cpu.avx2"] and not facts(HWPICK_DISABLE="avx")["cpu.avx2"]
    assert chosen(SCAN, "16Mi", HWPICK_DISABLE="cuda") == [("threads", "measured")]


def test_hwpick_profile_names_the_profile_unless_an_option_does():
    measured = [("threads", "measured")]
    assert chosen("explain --json --op scan 1Mi", HWPICK_PROFILE="app.profile") == measured
    assert chosen(SCAN, "1Mi", HWPICK_PROFILE="fleet.profile") == measured


def test_an_apps_own_profile_is_in_the_cache():
    os.renames("app.profile", "../cache/hwpick/tool.profile")
    assert chosen("explain --json --app tool --op scan 1Mi") == [("threads", "measured")]


def test_hwpick_catalog_extends_the_catalogue():
    line = "identify --json Acme-Z100"
    assert ask(line)[0]["arch"] is None
    assert ask(line, HWPICK_CATALOG="extra.catalog")[0]["arch"] == "zephyr"


@pytest.mark.parametrize("core, variant", [("in-order", "b"), ("out-of-order", "a")])
def test_hwpick_core_chooses_the_routes(core, variant):
    pathlib.Path("core.profile").write_text(
        "hwpick-profile 1\nmachine x86_64-amd-23-49-0\nop step dims=n flags=1\n"
        " variant a\n variant b when=core.in_order\nend\n"
    )
    (row,) = ask("explain --json --profile core.profile --op step 1", HWPICK_CORE=core)
    assert (row["variant"], row["core"]) == (variant, core)


def test_hwpick_helper_names_the_program_that_asks_drivers():
    helper = pathlib.Path("helper").resolve()
    helper.write_text(f'#!/bin/sh\n: >"{helper}.ran"\n')
    helper.chmod(0o755)
    hwpick("probe --drivers", HWPICK_HELPER=str(helper), **HERE_AND_NOW)
    assert os.path.exists("helper.ran")


def test_hwpick_software_gpu_counts_a_software_device():
    assert facts(HWPICK_MACHINE="windows.capture")["gpu.count"] == 1
    assert facts(HWPICK_MACHINE="windows.capture", HWPICK_SOFTWARE_GPU="1")["gpu.count"] == 2


def test_an_explanations_values():
    inside, beyond = ask(SCAN, "256Ki", "1Gi")
    assert (inside["size"], inside["sizes"], inside["runner_up"]) == (262144, [262144], "scalar")
    assert inside["margin"] == approx(262144 / 151072, rel=0.02)
    times = [variant["time_ns"] for variant in inside["candidates"]]
    assert times == approx([262144, 151072, 913107], rel=0.02)
    assert [inside[flag] for flag in ("tie", "partial", "extrapolated", "disturbed")] == [False] * 4
    assert inside["offload"]["reason"] == "under the threshold"
    assert 1 << 20 < inside["offload"]["from"] < 4 << 20
    assert (beyond["variant"], beyond["extrapolated"]) == ("cuda", True)
    assert beyond["offload"]["reason"] == "selected"


def test_listed_routes_cover_every_size_once():
    (listed,) = ask(SCAN)
    assert (listed["app"], listed["op"], listed["dims"]) == ("tool", "scan", ["bytes"])
    routes = listed["routes"]
    assert [route["variant"] for route in routes] == ["scalar", "threads", "cuda"]
    assert [route["min"] for route in routes] == [[0]] + [[r["max"][0] + 1] for r in routes[:-1]]
    assert routes[-1]["max"] == [None]


def test_a_csv_with_two_dimensions_and_set_up_costs():
    rows = [
        f"{m},{n},plain,{m * n},\n{m},{n},Pool,{50 + m * n / 8},1e9\n"
        for m in (1, 8, 64, 512)
        for n in (1, 8, 64)
    ]
    pathlib.Path("grid.csv").write_text("size,n,variant,time_us,setup_ns\n" + "".join(rows))
    hwpick("calibrate --profile new.profile --op add --dims m,n --from grid.csv", **HERE_AND_NOW)
    line = "explain --json --profile new.profile --op add"
    small, large = ask(line, "8x1", "512,64", **HERE_AND_NOW)
    assert (small["variant"], large["variant"], large["sizes"]) == ("plain", "Pool", [512, 64])
    assert large["candidates"][1]["setup_ns"] == approx(1e9)
    assert chosen(line, "--calls", "1", "512,64", **HERE_AND_NOW) == [("plain", "measured")]
