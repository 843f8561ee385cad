"""hwpick calibrate --plugin, with the faults that mock_plugin.c can act out."""

import pathlib
import shutil
import signal
import subprocess

import pytest
from conftest import BUILD, SOURCE, hwpick, run
from routing import PROFILE, objects, winners

PLUGIN = BUILD / "tests" / "cli" / "mock_plugin.so"
COMMAND = ["calibrate", "--profile", PROFILE, "--json", "--budget", "10min", "--plugin"]
SIZES = (10, 10000, "10M")
ALL_THREE = ["plain", "wide", "risky"]


def calibrate(*options, fault="", plugin=PLUGIN, status=0):
    return hwpick(*COMMAND, plugin, *options, env={"MOCK_FAULT": fault}, status=status)


def rejections(done, kind="rejected"):
    return {
        (result["op"], each["variant"]): each["reason"]
        for result in objects(done)
        for each in result[kind]
    }


def test_measures_every_operation_and_keeps_chatter_off_stdout():
    done = calibrate()
    assert [(each["app"], each["op"]) for each in objects(done)] == [
        ("mock", "before"),
        ("mock", "sum"),
        ("mock", "after"),
    ]
    assert "chatter" in done.stderr
    assert winners(*SIZES, op="mock.sum") == ALL_THREE


def test_op_selects_one_operation_of_a_plugin_named_without_a_folder():
    shutil.copy(PLUGIN, "here.so")
    done = calibrate("--op", "after", plugin="here.so")
    assert [each["op"] for each in objects(done)] == ["after"]
    assert "did you mean 'after'?" in calibrate("--op", "aftre", status=2).stderr


@pytest.mark.parametrize(
    "fault, kind, reason",
    [
        ("abort", "set_aside", "was killed by signal 6"),
        ("exit", "set_aside", "exited with status 0 at size"),
        ("hang", "set_aside", "timed out after 2.00 s"),
        ("setup", "rejected", "during set-up"),
        ("wrong", "rejected", "wrong answer"),
    ],
)
def test_faulty_variant_is_named_and_nothing_else_is_lost(fault, kind, reason):
    done = calibrate("--timeout", "2s", fault=fault, status=1)
    assert "risky" in done.stderr and list(rejections(done, kind)) == [("sum", "risky")]
    assert reason in rejections(done, kind)["sum", "risky"]
    assert winners(*SIZES) == ["plain", "wide", "wide"]
    assert winners(*SIZES, op="before") == winners(*SIZES, op="after") == ALL_THREE


def test_several_variants_may_crash():
    done = calibrate(fault="two", status=1)
    assert list(rejections(done)) == [("sum", "wide")]
    assert list(rejections(done, "set_aside")) == [("sum", "risky")]
    assert winners(*SIZES) == ["plain", "plain", "plain"]


def test_crashed_variant_stays_aside_until_it_is_mended():
    calibrate("--op", "sum", fault="abort", status=1)
    assert "starting again" in calibrate("--op", "sum", fault="abort", status=1).stderr
    assert "set aside for some" in hwpick("explain", "--profile", PROFILE, "--op", "sum").stdout
    assert "set aside for some" in hwpick("report", "--profile", PROFILE).stdout
    calibrate("--op", "sum")
    assert winners(*SIZES) == ALL_THREE


@pytest.mark.parametrize(
    "fault, place", [("reference", "in the reference 'plain'"), ("prepare", "preparing the input")]
)
def test_crash_that_no_variant_can_be_dropped_for_costs_one_operation(fault, place):
    done = calibrate(fault=fault, status=1)
    assert "sum: not calibrated" in done.stderr and place in done.stderr
    assert [each["op"] for each in objects(done)] == ["before", "after"]


@pytest.mark.parametrize(
    "fault, message", [("load", "while loading"), ("null", "returned NULL"), ("rule", "itmes")]
)
def test_broken_plugin_is_bad_input(fault, message):
    assert message in calibrate(fault=fault, status=2).stderr and not PROFILE.exists()


@pytest.mark.parametrize(
    "plugin, message",
    [("missing.so", "cannot load"), (BUILD / "libhwpick.so", "does not export hwpick_plugin_v1")],
)
def test_file_that_is_no_plugin_is_bad_input(plugin, message):
    assert message in calibrate(plugin=plugin, status=2).stderr


def test_interrupt_during_a_hang_keeps_the_finished_operations(monkeypatch):
    monkeypatch.setenv("MOCK_FAULT", "hang")
    with subprocess.Popen([BUILD / "hwpick", *COMMAND, PLUGIN], stderr=subprocess.PIPE) as running:
        assert b"hanging\n" in running.stderr
        running.terminate()
        assert b"sum: not calibrated" in running.stderr.read()
    assert running.returncode == -signal.SIGTERM
    assert winners(*SIZES, op="before") == ALL_THREE


RELEASED = """#include <hwpick.h>
#include <stdio.h>

static int run(struct hwpick_trial *trial)
{
    fclose(fopen("ran", "w"));
    trial->time_ns = 10 + (double)trial->sizes[trial->variant];
    trial->result = 1;
    return 0;
}

const struct hwpick_plugin *hwpick_plugin_v1(void)
{
    static const struct hwpick_variant variants[] = {{.name = "rows"}, {.name = "columns"}};
    static struct hwpick_op_params params;
    static struct hwpick_workload workload;
    static const struct hwpick_plugin_op ops[] = {{&params, &workload}};
    static const struct hwpick_plugin plugin = {sizeof plugin, "old", HWPICK_PLUGIN_OPS(ops)};
    params = *HWPICK_OP(.name = "sum", .dims = "m,n", HWPICK_VARIANTS(variants));
    workload = *HWPICK_WORKLOAD(.min = {1, 1}, .max = {999, 999}, .run = run, .prepare = run);
    return &plugin;
}
"""


def build_plugin(source, include):
    pathlib.Path("plugin.c").write_text(source)
    run("cc", "-shared", "-fPIC", "-I", SOURCE / include, "plugin.c", "-o", "plugin.so")
    return "plugin.so"


def test_plugin_built_for_the_last_release_is_refused_and_its_source_still_works():
    done = calibrate(plugin=build_plugin(RELEASED, "tests/compat/0.1"), status=2)
    assert "rebuild it" in done.stderr
    assert not pathlib.Path("ran").exists() and not PROFILE.exists()
    calibrate(plugin=build_plugin(RELEASED, "include"))
    assert winners("5x900", "900x5") == ["rows", "columns"]


def test_plugin_of_any_rank_is_measured_and_a_crash_names_its_call():
    source = (
        RELEASED.replace('"m,n"', '"m,n,a,b,kind:{p,q},share:real"')
        .replace("{1, 1}", "{1, 1, 7, 8, 1, hwpick_real(0.5)}")
        .replace("{999, 999}", "{999, 999, 7, 8, 1, hwpick_real(0.5)}")
        .replace(", .prepare = run", "")
    )
    calibrate(plugin=build_plugin(source, "include"))
    assert winners("5,900,7,8,q,0.5", "900,5,7,8,q,0.5") == ["rows", "columns"]
    crashing = source.replace("return 0;", "if (trial->variant) __builtin_trap();\nreturn 0;")
    done = calibrate(plugin=build_plugin(crashing, "include"), status=1)
    assert rejections(done)["sum", "columns"].endswith(",7,8,q,0.5")


def test_a_plugin_that_gives_no_answer_is_measured_only_as_unchecked():
    plugin = build_plugin(RELEASED.replace("trial->result = 1;", ""), "include")
    assert "no answer" in calibrate(plugin=plugin, status=2).stderr and not PROFILE.exists()
    assert objects(calibrate("--no-check", plugin=plugin))[0]["unchecked"] == ["rows", "columns"]
