"""The example that routes a matrix product among libraries, and its part of the demo."""

import json
import re

import pytest
from conftest import BUILD, SOURCE, hwpick, run

GEMM = BUILD / "examples" / "gemm"


def table(output):
    """Each shape, with the variants that served it alone and the one that it was routed to."""
    names = re.search(r"^ +m +n +k +op +(.*) routed  to$", output, re.M)[1].split()
    rows = re.findall(r"^ *(\d+) +(\d+) +(\d+)  ([NT]{2}) (.*) [\d.]+  (\w+)$", output, re.M)
    return {
        (int(m), int(n), int(k), op): (
            {name for name, time in zip(names, times.split()) if time != "-"},
            chosen,
        )
        for m, n, k, op, times, chosen in rows
    }


def is_valid(variant, m, n, k, op):
    if variant == "libxsmm":
        return op[0] == "N" and m * n * k <= 64**3
    return variant != "tile16" or m % 16 == n % 16 == k % 16 == 0


def test_the_demo_routes_round_and_odd_shapes_and_saves_what_it_measured(tmp_path):
    (tmp_path / "a build").mkdir()
    (tmp_path / "a build/examples").symlink_to(BUILD / "examples")
    done = run(SOURCE / "examples/gemm/demo.sh", "a build", "--budget", 300)
    assert "Dimensions that decide:" in done.stdout and "All results are equal" in done.stdout
    assert not (tmp_path / "cache").exists()

    rows = table(done.stdout)
    assert {is_valid("tile16", *shape) for shape in rows} == {True, False}
    assert {shape[3] for shape in rows} == {"NN", "NT", "TN", "TT"}
    usable = set().union(*(served for served, _ in rows.values()))
    for shape, (served, chosen) in rows.items():
        assert served == {variant for variant in usable if is_valid(variant, *shape)}
        assert chosen in served

    profile, call = "a build/demo-gemm.profile", done.stdout.split()[-1]
    why = hwpick("explain", "--json", "--profile", profile, "--op", "sgemm", call)
    why = json.loads(why.stdout)
    assert why["variant"] in usable
    assert [each["name"] for each in why["candidates"] if each["rejected"]] == []


def test_an_override_takes_only_the_calls_that_its_variant_can_serve():
    rows = table(run(GEMM, "--budget", 20, env={"HWPICK_DISPATCH": "sgemm:tile16"}).stdout)
    if not any("tile16" in served for served, _ in rows.values()):
        pytest.skip("this CPU cannot run tile16")
    for shape, (_, chosen) in rows.items():
        assert (chosen == "tile16") == is_valid("tile16", *shape)


def test_learning_needs_no_calibration_and_is_saved():
    done = run(GEMM, "--learn", 5000, "--save", "learnt")
    assert int(re.search(r"Of 5000 calls, (\d+) were timed", done.stdout)[1]) > 0
    assert "All results are equal" in done.stdout
    rows = table(done.stdout)
    assert len(rows) == 12 and all(chosen in served for served, chosen in rows.values())
    hwpick("explain", "--profile", "learnt", "--op", "sgemm", "48,32,16,yes,no")


@pytest.mark.parametrize(
    "words", ["--budget", "--budget 0", "--fast 1", "64", "--learn 0", "--learn 1 --budget 1"]
)
def test_bad_usage_exits_with_2(words):
    assert "Usage" in run(GEMM, *words.split(), status=2).stderr


def test_a_profile_that_cannot_be_saved_is_an_error(tmp_path):
    (tmp_path / "file").touch()
    assert "file" in run(GEMM, "--budget", 1, "--save", "file/profile", status=5).stderr
