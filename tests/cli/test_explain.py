"""hwpick explain."""

import pytest
from conftest import hwpick
from routing import PROFILE, TIMINGS, explain, import_csv, objects, table, winners

SWAPPED = table([(size, "large" if v == "small" else "small", t) for size, v, t in TIMINGS])


def test_answers_each_size_with_its_evidence():
    import_csv(table())
    small, large, huge = explain(100, "64Ki", 2**64 - 1)
    assert (small["size"], small["variant"], small["source"]) == (100, "small", "measured")
    assert small["runner_up"] == "large" and small["margin"] == pytest.approx(2050.25 / 250.25)
    assert (large["size"], large["variant"], large["extrapolated"]) == (65536, "large", False)
    assert (huge["size"], huge["extrapolated"]) == (2**64 - 1, True)
    assert "measured" in hwpick("explain", "--profile", PROFILE, "--op", "sum", 100).stdout


def test_no_size_gives_the_routes_and_no_operation_the_list():
    import_csv(table())
    import_csv(table(), "--app", "tool", op="copy")
    assert [route["variant"] for route in explain()[0]["routes"]] == ["small", "large"]
    listed = objects(hwpick("explain", "--profile", PROFILE, "--json"))
    assert {(each["app"], each["op"]) for each in listed} == {(None, "sum"), ("tool", "copy")}
    assert "tool.copy (size): 2 variants" in hwpick("explain", "--profile", PROFILE).stdout


def test_apps_are_kept_apart_and_an_entry_with_none_serves_the_rest():
    import_csv(SWAPPED, "--app", "my.tool")
    import_csv(table())
    assert winners(1, op="my.tool.sum") == winners(1, "--app", "my.tool") == ["large"]
    assert winners(1, op="other.sum") == winners(1) == ["small"]


def test_set_up_cost_counts_only_for_few_calls():
    rows = [(*row, 1e6 if row[1] == "large" else "") for row in TIMINGS]
    import_csv(table(rows, ("size", "variant", "time_ns", "setup_ns")))
    assert winners("10k") == winners("10k", "--calls", "1M") == ["large"]
    assert winners("10k", "--calls", 1) == ["small"]


def test_override_wins_and_only_entries_for_no_stored_operation_are_unmatched():
    import_csv(table())
    import_csv(table(), op="copy")
    (answer,) = explain(1, env={"HWPICK_DISPATCH": " Sum : LARGE ,copy:small,ghost\udcff:x"})
    assert (answer["variant"], answer["source"]) == ("large", "override")
    assert len(answer["unmatched"]) == 1 and "ghost" in answer["unmatched"][0]


def test_unusable_override_warns_once_and_the_next_rung_answers():
    import_csv(table())
    import_csv(table(), op="copy")
    command = "explain", "--profile", PROFILE, "--op", "sum", "--json", 1, 2
    done = hwpick(*command, env={"HWPICK_DISPATCH": "sum:nonesuch"})
    assert done.stderr.count("warning") == 1 and "nonesuch" in done.stderr
    assert [answer["source"] for answer in objects(done)] == ["measured"] * 2


def test_measurements_from_another_cpu_leave_the_rules_to_answer():
    import_csv(table(), "--when", "large=size >= 7")
    machine = objects(hwpick("explain", "--profile", PROFILE, "--json"))[0]["machine"]
    PROFILE.write_text(PROFILE.read_text().replace(machine, machine + "0"))
    done = hwpick("explain", "--profile", PROFILE, "--op", "sum", "--json", 7)
    assert (objects(done)[0]["variant"], objects(done)[0]["source"]) == ("large", "rule")
    assert "none from this CPU" in done.stderr


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("--op smu 1", "did you mean 'sum'?"),
        ("--op sum 1 -5", "'-5' is not a size"),
        ("--op sum 1.5", "'1.5' is not a size"),
        ("--op sum 18446744073709551616", "is not a size"),
        ("--op sum 1,024", "has 2 dimensions, but sum has 1"),
    ],
)
def test_bad_question_prints_no_answer(arguments, message):
    import_csv(table())
    done = hwpick("explain", "--profile", PROFILE, *arguments.split(), status=2)
    assert message in done.stderr and not done.stdout


@pytest.mark.parametrize("path", ["missing", ".", "damaged"])
def test_profile_that_cannot_be_read_is_an_error(path, tmp_path):
    (tmp_path / "damaged").write_text("nonsense\n")
    assert path in hwpick("explain", "--profile", path, "--op", "sum", 1, status=2).stderr


def test_no_time_or_margin_is_made_up_for_a_size_that_an_import_leaves_out():
    import_csv(table([(1, "a", 10), (10, "a", 100), (100, "b", 50), (1000, "b", 500)]))
    (answer,) = explain(5)
    assert (answer["variant"], answer["runner_up"], answer["margin"]) == ("a", None, None)
    other = answer["candidates"][1]
    assert (other["time_ns"], other["reason"]) == (None, "was not measured at this size")
    assert [route["margin"] for route in explain()[0]["routes"]] == [None, None]


@pytest.mark.parametrize(
    "dispatch, variant, warnings",
    [
        ('sum:"tile<8, 4>"', "tile<8, 4>", 0),
        ('ghost:x, sum : "TILE<8, 4>" , *:small', "tile<8, 4>", 0),
        ('sum:"never closed, sum:small', "small", 1),
        ('sum:"tile<8, 4>"x,sum:small', "small", 1),
    ],
)
def test_quotes_let_an_override_name_a_variant_with_a_comma(dispatch, variant, warnings):
    import_csv(table().replace("large", '"tile<8, 4>"'))
    command = "explain", "--profile", PROFILE, "--op", "sum", "--json", 1
    done = hwpick(*command, env={"HWPICK_DISPATCH": dispatch})
    assert [(each["variant"], each["source"]) for each in objects(done)] == [(variant, "override")]
    assert done.stderr.count("warning") == warnings


def test_a_missing_profile_is_answered_with_the_apps_that_have_one():
    assert hwpick("explain", status=2).stderr.endswith("or --app NAME\n")
    for app in ("pack", "my.tool"):
        hwpick("calibrate", "--app", app, "--op", "sum", "--from", "-", stdin=table())
    for command in (["explain"], ["explain", "--app", "pak"], ["policy"]):
        assert "; apps with a profile: my.tool, pack\n" in hwpick(*command, status=2).stderr
    assert "apps" not in hwpick("explain", "--profile", "none", status=2).stderr
    assert "apps" not in hwpick("explain", env={"HWPICK_PROFILE": "./none"}, status=2).stderr
    assert "'pack' is taken for a size" in hwpick("explain", "pack", status=2).stderr
