"""hwpick explain."""

import pytest
from conftest import hwpick
from routing import (
    PROFILE,
    TIMINGS,
    WIDE_HEADER,
    explain,
    explain_calls,
    import_csv,
    import_kinds,
    import_wide,
    objects,
    table,
    wide_calls,
    wide_costs,
    winners,
)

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


def test_a_call_takes_categories_by_name_and_reals():
    import_kinds()
    calls = "4Ki,f16,0.1", "4KixMAXx1e-3", "7x4x4x-2", " 7 , 4x4 , 0.30000000000000004"
    answers = explain(*calls)
    assert [answer["sizes"] for answer in answers] == [
        [4096, "f16", 0.1],
        [4096, "max", 0.001],
        [7, "4x4", -2],
        [7, "4x4", 0.1 + 0.2],
    ]
    assert [each["valid"] for each in answers[1]["candidates"]] == [True, True, False]
    assert "density" in answers[1]["deciding_dims"] and answers[1]["size"] == 4096


@pytest.mark.parametrize(
    "call, message",
    [
        ("5,maxx,1", "did you mean 'max'?"),
        ("5,fx16,1", "dtype has no category 'fx16'"),
        ("5xf16xnan", "density is 'nan', not a finite number"),
        ("5xf16", "has 2 dimensions, but sum has 3"),
        ("f16,5,1", "n takes a whole number"),
    ],
)
def test_bad_value_in_a_call_is_named(call, message):
    import_kinds()
    done = hwpick("explain", "--profile", PROFILE, "--op", "sum", "5,f16,1", call, status=2)
    assert message in done.stderr and not done.stdout


def test_a_file_of_calls_is_answered_in_order_among_the_allowed():
    import_kinds()
    among = ["", "dense sparse", " Sparse ", "half", "sparse  sparse"]
    rows = [("x", 0.75, each, "f16", 4000) for each in among] + [("", 0.75, "half", "max", 4000)]
    answers = explain_calls(rows, ("note", "density", "among", "dtype", "n"))
    chosen = ["half", "dense", "sparse", "half", "sparse", "dense"]
    assert [answer["variant"] for answer in answers] == chosen
    assert [each["allowed"] for each in answers[1]["candidates"]] == [True, True, False]
    assert answers[0] == explain("4000,f16,0.75")[0]
    text = hwpick("explain", "--profile", PROFILE, "--op", "sum", "--calls", "calls.csv").stdout
    assert len(text.split("\n\n")) == len(rows)


def test_among_takes_names_that_hold_spaces():
    import_csv(table().replace("large", "small and wide"))
    rows = [(1, "small and wide"), ("1M", "small"), ("1M", "small small and wide")]
    answers = explain_calls(rows, ("size", "among"))
    assert [each["variant"] for each in answers] == ["small and wide", "small", "small and wide"]


@pytest.mark.parametrize(
    "content, message",
    [
        ("size,among\n1,small\n2,small lrage\n", "input:3: among names 'lrage', which is not a"),
        ("size\n1\n-2\n", "input:3: size '-2' is not a whole number"),
        ("n\n1\n", "input:1: there is no column 'size'"),
    ],
)
def test_bad_file_of_calls_prints_no_answer(content, message):
    import_csv(table())
    command = "explain", "--profile", PROFILE, "--op", "sum", "--calls", "-"
    done = hwpick(*command, stdin=content, status=2)
    assert message in done.stderr and not done.stdout


def test_a_file_of_timings_serves_as_calls_and_goes_with_a_count():
    rows = [(*row, 1e9 if row[1] == "large" else "") for row in TIMINGS]
    import_csv(table(rows, ("size", "variant", "time_ns", "setup_ns")))
    assert winners("--calls", "t.csv") == ["small"] * 6 + ["large"] * 6
    assert winners("--calls", "t.csv", "--calls", 1) == ["small"] * 12


def test_thirty_two_dimensions_of_which_two_decide():
    import_wide()
    calls = [call for call in wide_calls(200, 2) if not 40 < call[7] < 110]
    answers = explain_calls(calls, WIDE_HEADER)
    assert [answer["sizes"] for answer in answers] == [list(call) for call in calls]
    best = [min(wide_costs(call), key=wide_costs(call).get) for call in calls]
    assert [answer["variant"] for answer in answers] == best
    assert {"d7", "mode"} <= set(explain()[0]["deciding_dims"])


def test_an_operation_with_no_dimension_takes_a_file_of_what_is_allowed():
    PROFILE.write_text("hwpick-profile 1\nmachine m\nop sum\n variant a\n variant b\nend\n")
    answers = explain_calls([("a",), ("a b",)], ("among",))
    assert [answer["variant"] for answer in answers] == ["a", "b"]


def test_routes_have_conditions_and_bounds_of_each_kind():
    import_kinds()
    (result,) = explain()
    assert [(each["kind"], each["categories"]) for each in result["dim_details"]] == [
        ("size", []),
        ("category", ["f16", "max", "4x4"]),
        ("real", []),
    ]
    routes = result["routes"]
    assert all("dtype" in route["condition"] for route in routes if route["variant"] == "half")
    densities = [route[end][2] for route in routes for end in ("min", "max")]
    assert None in densities and all(0.001 < each < 1 for each in densities if each is not None)
    assert {"dtype", "density"} <= set(result["deciding_dims"])
