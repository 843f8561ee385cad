"""Comparing commands' output within a tolerance or by a file, in `tune` and in `calibrate`."""

import json
import math
import os
import pathlib
import struct

import pytest
from conftest import hwpick
from routing import PROFILE, explain, import_csv, objects, table, winners


def difference(expected, given, *options):
    """What `tune` holds against a command that gives those bytes, or None."""
    for name, content in ("expected", expected), ("given", given):
        pathlib.Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    search = "--param", "x=given", "--finalists", 0, "--expect", "expected"
    done = hwpick("tune", *search, *options, "--", "cat", "{x}", status=None)
    assert done.returncode in (0, 1), done.stderr
    return done.stderr.split("from expected: ")[1].splitlines()[0] if done.returncode else None


@pytest.mark.parametrize(
    "expected, given",
    [
        ("sum=1.0000 took 2ms\n", "sum=1.0001 took 2.001ms\n"),
        ("[1e3,-0.5]", "[1000.5,-.5]\n"),
        ("a  10.000\r\nb 0\r\n", "a   9.999\nb -0.0\n"),
        ("a 1 \nb \t\nc\n", "a 1\r\nb\nc \n"),
        ("nan inf -inf", "-NaN Infinity -inf"),
    ],
)
def test_numbers_agree_within_the_tolerance(expected, given):
    assert difference(expected, given) and not difference(expected, given, "--tolerance", "1e-3")


@pytest.mark.parametrize(
    "expected, given, message",
    [
        ("1000000\n0.5\n", "1000000\n0.52\n", "line 2 has '0.52' where '0.5' is expected"),
        ("1 2", "1 nan", "'nan' where '2'"),
        ("inf", "-inf", "'-inf' where 'inf'"),
        ("inf", "1e308", "'1e308' where 'inf'"),
        ("1 2", "1", "the end of the output"),
        ("1 2", "12", "'12' where '1'"),
        ("min 1", "max 1", "'max' where 'min'"),
        ("row10000", "row10001", "'row10001'"),
        ("0x10000", "0x10001", "'0x10001'"),
        ("10000af3", "10001af3", "'10001af3'"),
        ("0", "1e-9", "'1e-9' where '0'"),
    ],
)
def test_all_else_must_be_equal(expected, given, message):
    assert message in difference(expected, given, "--tolerance", "1e-3")


def test_an_absolute_tolerance_serves_near_zero():
    assert not difference("0 5", "1e-9 5", "--abs-tolerance", "1e-8")
    assert difference("0 5", "1e-7 5", "--abs-tolerance", "1e-8")


@pytest.mark.parametrize("kind, code", [("f32", "f"), ("f64", "d")])
def test_raw_floats_are_compared_by_element(kind, code):
    def differ(*given):
        options = "--output-format", kind, "--tolerance", "1e-3"
        pack = lambda values: struct.pack(f"={len(values)}{code}", *values)  # noqa: E731
        return difference(pack((1, math.nan, 2)), pack(given), *options)

    assert not differ(1.0001, math.nan, 2)
    assert differ(1, math.nan, 2.5) == "element 2 is 2.5 where 2 is expected"
    assert "element 1" in differ(1, 0, 2) and "bytes where" in differ(1, math.nan)


def test_a_difference_beyond_what_is_kept_is_still_found():
    assert difference(bytes(17 << 20) + b"a", bytes(17 << 20) + b"b") == "it differs at its end"


@pytest.mark.parametrize("options, name", [((), "{output}"), (("--output-file", "out"), "out")])
def test_no_configuration_passes_on_the_file_of_another(options, name):
    pathlib.Path("expected").write_text("42\n")
    script = f"case {{x}} in 1) ;; 2) echo 41 >{name};; *) echo 42 >{name};; esac; echo {{x}}"
    search = "--param", "x=1:4", "--default", "x=4", "--metric", "stdout", "--expect", "expected"
    done = hwpick("tune", *search, *options, "--json", "--", "sh", "-c", script)
    result = json.loads(done.stdout)
    assert (result["best"], result["checked"]) == ({"x": 3}, True)
    assert f"wrote no file {name}" in done.stderr


def test_a_file_that_is_needed_is_never_removed():
    pathlib.Path("expected").write_text("42\n")
    os.symlink("expected", "link")
    search = "tune", "--param", "x=1", "--expect", "expected", "--output-file"
    for name in "./expected", "link", ".":
        hwpick(*search, name, "--", "echo", "{x}", status=2)
    assert pathlib.Path("link").read_text() == "42\n"


def test_a_search_that_nothing_checked_says_so():
    search = "tune", "--param", "x=1", "--journal", "j"
    assert "unchecked" in hwpick(*search, "--", "echo", "{x}").stdout
    assert not json.loads(hwpick(*search, "--json", "--", "echo", "{x}").stdout)["checked"]
    assert "unchecked" in hwpick("report", "--journal", "j").stdout
    assert "unchecked" not in hwpick(*search[:3], "--check", "true", "--", "echo", "{x}").stdout


def calibrate(*scripts, options=(), status=0):
    """The variants are a, b and so on, each quicker than the last."""
    line = "calibrate", "--profile", PROFILE, "--op", "sum", "--sizes", "1:4", "--metric", "stdout"
    variants = [
        f"--variant={name}=sh -c '{script}; echo {900 - 200 * i}' {{size}}"
        for i, (name, script) in enumerate(zip("abcd", scripts))
    ]
    done = hwpick(*line, *variants, *options, "--json", "--budget", "10min", status=status)
    return objects(done)[0] if status < 2 else done.stderr


def rejections(result):
    return {each["variant"]: each["reason"] for each in result["rejected"]}


def test_commands_agree_within_a_tolerance_and_a_rejection_names_the_difference():
    scripts = "echo $0.5", "echo $0.5001", "echo $0.6"
    assert set(rejections(calibrate(*scripts, status=1))) == {"b", "c"}
    result = calibrate(*scripts, options=("--tolerance", "1e-3"), status=1)
    assert list(rejections(result)) == ["c"] and result["checked"]
    assert "line 1 has '1.6' where '1.5' is expected" in rejections(result)["c"]
    assert winners(3) == ["b"]


@pytest.mark.parametrize("options, name", [((), "{output}"), (("--output-file", "o{size}"), "o$0")])
def test_commands_are_compared_by_their_file(options, name, monkeypatch):
    os.mkdir("temporary")
    monkeypatch.setenv("TMPDIR", "temporary")
    scripts = f"echo $0 >{name}", f"echo log; echo $0 >{name}", "true", f"echo 0 >{name}"
    reasons = rejections(calibrate(*scripts, options=options, status=1))
    assert list(reasons) == ["c", "d"] and "wrote no file" in reasons["c"]
    assert not os.listdir("temporary")
    assert "'a' at size 1 wrote no file" in calibrate("true", scripts[0], options=options, status=2)
    assert "always empty" in calibrate(f": >{name}", f": >{name}", options=options, status=2)


def test_a_shells_variable_is_no_placeholder():
    assert calibrate("output=$0; echo ${output}", "input=$0; echo ${input}")["checked"]


@pytest.mark.parametrize(
    "scripts, options",
    [
        (("echo $0", "echo $0"), ("--no-check",)),
        (("true", "true"), ()),
        (("true", "true"), ("--check",)),
        (("echo plain $0", "echo fast $0"), ()),
        (("echo pid $$", "echo pid $$"), ()),
    ],
)
def test_a_calibration_that_compared_nothing_says_so(scripts, options):
    result = calibrate(*scripts, options=options)
    assert (result["checked"], result["unchecked"]) == (False, ["a", "b"])
    assert [each["checked"] for each in explain(2)[0]["candidates"]] == [False, False]
    assert "unchecked" in hwpick("explain", "--profile", PROFILE, "--op", "sum").stdout
    assert "unchecked" in hwpick("report", "--profile", PROFILE).stdout
    assert winners(2) == ["b"]


def test_output_at_one_size_only_is_compared():
    answer = "if [ $0 = 3 ]; then echo {}; fi"
    result = calibrate(answer.format(1), answer.format(1), answer.format(2), status=1)
    assert list(rejections(result)) == ["c"] and result["checked"]
    assert "unchecked" not in hwpick("report", "--profile", PROFILE).stdout


def test_being_as_silent_as_the_reference_is_no_check():
    result = calibrate("true", "true", "echo noise", options=("--check",), status=1)
    assert list(rejections(result)) == ["c"] and result["unchecked"] == ["a", "b"]


def test_an_import_is_unchecked():
    assert "unchecked" in import_csv(table()).stdout
    assert objects(import_csv(table(), "--json"))[0]["checked"] is False


def test_one_commands_log_does_not_excuse_anothers_wrong_answer():
    result = calibrate("echo sum $0", "echo done", "echo sum 9$0", status=1)
    assert list(rejections(result)) == ["c"] and "b" in result["unchecked"]


def test_a_file_that_no_command_writes_is_not_lost():
    pathlib.Path("data").write_text("precious")
    options = "--output-file", "data"
    assert "wrote no file data" in calibrate("true", "true", options=options, status=2)
    hwpick("tune", "--param", "x=1,2", "--expect", os.devnull, *options, "--", "echo {x}", status=1)
    assert [path.read_text() for path in pathlib.Path().glob("data*")] == ["precious"]
    import_csv(table())
    assert "cannot have" in calibrate("true", options=("--output-file", PROFILE), status=2)
