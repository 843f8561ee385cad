"""hwpick evaluate."""

import pathlib

import pytest
from conftest import hwpick
from routing import (
    PROFILE,
    TIMINGS,
    import_csv,
    import_kinds,
    import_wide,
    objects,
    table,
    wide_calls,
    wide_table,
)

# The routes send the first two to "small" and the others to "large".
HELD_OUT = [
    *[(20, "small", 10), (20, "large", 40)],
    *[(200, "small", 30), (200, "large", 10)],
    *[(5000, "small", 80), (5000, "large", 10)],
    *[(50000, "small", 20), (50000, "large", 10)],
]


def evaluate(content, *options, **how):
    pathlib.Path("new.csv").write_text(content)
    command = "evaluate", "--profile", PROFILE, "--op", "sum", "--from", "new.csv"
    return hwpick(*command, *options, **how)


def scores(content, *options):
    (result,) = objects(evaluate(content, "--json", *options))
    return result


def test_scores_are_geometric_means_of_chosen_over_best():
    import_csv(table(), "--when", "large=size > 10k")
    result = scores(table(HELD_OUT))
    assert result["calls"] == 4
    assert result["routes"] == pytest.approx(3**0.25)
    assert result["rules"] == pytest.approx((3 * 8) ** 0.25)
    assert (result["fixed"], result["fixed_variant"]) == (pytest.approx(4**0.25), "large")
    assert result["worst"] == [{"sizes": [200], "variant": "small", "best": "large", "ratio": 3}]


def test_text_has_the_scores_and_the_worst_calls():
    import_csv(table(), "--when", "large=size > 10k")
    done = evaluate(table(HELD_OUT))
    assert not done.stderr
    assert [" ".join(line.split()) for line in done.stdout.splitlines()] == [
        "sum: chosen / best on 4 calls",
        "routes 1.316",
        "rules 2.213",
        "best fixed variant 1.414 large",
        "The routes' worst calls:",
        "3.00x at 200: small takes 30.0 ns, and large 10.0 ns",
    ]


def test_rows_come_in_any_order_and_repeats_give_their_median():
    import_csv(table())
    rows = [*HELD_OUT, (200, "SMALL", 1), (200, "small", 1e6)][::-1]
    assert scores(table(rows)) == scores(table(HELD_OUT))


def test_each_chooses_among_the_variants_timed_on_the_call():
    import_csv(table())
    result = scores(table([(20, "large", 40), (5000, "small", 80), *HELD_OUT[6:]]))
    assert (result["routes"], result["rules"], result["fixed"]) == (1, 1, 1)
    assert result["fixed_order"] == ["large", "small"]


def test_where_no_rule_gives_a_timed_variant_the_first_timed_serves():
    rows = [*TIMINGS, (10, "third", 99), (100, "third", 999)]
    import_csv(table(rows), "--when", "large=size > 1k", "--when", "third=size > 1M")
    assert scores(table([(20, "third", 10), (20, "large", 50)]))["rules"] == pytest.approx(5)


def test_rows_that_no_pick_could_use_are_left_out_with_a_warning():
    import_kinds()
    rows = [(9000, "max", 0.5, name, ns) for name, ns in (("dense", 9), ("half", 1), ("new", 2))]
    done = evaluate(table(rows, ("n", "dtype", "density", "variant", "time_ns")), "--json")
    (result,) = objects(done)
    assert (result["routes"], result["rows_left_out"]) == (1, 2)
    assert "new.csv:4: 'new' is not a variant" in done.stderr and "not valid" in done.stderr


def test_set_up_costs_count_for_few_calls():
    header = ("size", "variant", "time_ns", "setup_ns")
    content = table([(*row, 1e9 if row[1] == "large" else "") for row in TIMINGS], header)
    import_csv(content)
    result = scores(content, "--calls", 1)
    assert (result["routes"], result["fixed"], result["fixed_variant"]) == (1, 1, "small")
    assert result["rules"] > 1000 and scores(content)["fixed"] > 1.5


def test_thirty_two_dimensions_on_calls_that_were_not_timed():
    import_wide()
    before = PROFILE.read_bytes()
    result = scores(wide_table(wide_calls(300, 2)))
    assert result["calls"] == 300 and result["routes"] < 1.03 and result["fixed"] > 1.2
    assert PROFILE.read_bytes() == before


@pytest.mark.parametrize(
    "content, message",
    [
        (table([(1, "small", "nan")]), "new.csv:2: time_ns 'nan' is not a number"),
        (table([(1, "other", 5)]), "new.csv has no row left to score"),
        ("n,variant,time_ns\n1,small,5\n", "there is no column 'size'"),
    ],
)
def test_bad_file_prints_no_score(content, message):
    import_csv(table())
    done = evaluate(content, status=2)
    assert message in done.stderr and not done.stdout
