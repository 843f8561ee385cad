"""Tuning over Python values."""

import math

import hwpick
import pytest


def test_it_finds_the_best_that_the_condition_allows():
    def cost(x, order, idle):
        return abs(x - 9) + 10 + 5 * (order == "rows")

    space = {"x": range(1, 11), "order": ("rows", "tiles"), "idle": [False, True]}
    tuning = hwpick.tune(cost, space, where="x <= 6 && cpu.threads > 0",
                         defaults=dict(x=1, order="rows", idle=True))
    assert (tuning.best["x"], tuning.best["order"], tuning.cost) == (6, "tiles", 13)
    assert (tuning.default_cost, tuning.space_size, tuning.no_effect) == (23, 24, ("idle",))


def test_values_come_back_as_they_were_given():
    values = [None, (1, 2), float, "", "a,b", "1:4", " x", "1k", 1000, "1000", "#0", 0.5, True, "é",
              "a\n", -3, 2**70, "-O2", math.inf]
    seen = []
    tuning = hwpick.tune(lambda v: seen.append(v) or v != (1, 2), {"v": values}, no_finals=True)
    assert sorted(map(repr, seen)) == sorted(map(repr, values))
    assert (tuning.best, tuning.tied, tuning.default_cost) == ({"v": (1, 2)}, None, None)


def test_a_condition_can_test_a_word_that_starts_with_a_digit():
    tuning = hwpick.tune(lambda tile: len(tile), {"tile": ["8x8", "16x16"]}, where="tile != '8x8'")
    assert tuning.best == {"tile": "16x16"}


def test_a_string_of_values_is_read_as_by_the_command():
    seen = set()
    hwpick.tune(lambda v: seen.add(v) or 1, {"v": "0, 2:8:*2, 1Ki, auto"})
    assert seen == {0, 2, 4, 8, 1024, "auto"}


def test_candidates_are_the_only_configurations():
    tuning = hwpick.tune(lambda x, y: x + y, [dict(x=1, y=5), dict(y=1, x=4)])
    assert (tuning.best, tuning.evaluations) == ({"x": 4, "y": 1}, 2)


def test_the_budget_holds_and_the_seed_decides_the_search():
    def search(seed):
        seen = []
        hwpick.tune(lambda x: seen.append(x) or x % 7, {"x": range(999)}, budget=9, seed=seed)
        return seen

    assert search(1) == search(1) != search(2) and len(set(search(1))) == 9


def test_a_failure_rules_out_one_configuration(caplog):
    tuning = hwpick.tune(lambda x: {1: None, 2: math.nan, 3: 7}[x], {"x": range(4)})
    assert (tuning.best, tuning.failures) == ({"x": 3}, 3)
    assert "{'x': 0} failed: KeyError: 0" in caplog.text
    with pytest.raises(hwpick.WorkloadError, match="none of the 2") as caught:
        hwpick.tune(lambda x: 1 / 0, {"x": [1, 2]})
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_ctrl_c_ends_it():
    def interrupted(x):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hwpick.tune(interrupted, {"x": [1, 2]})


@pytest.mark.parametrize("space, options, message", [
    ({}, {}, "1 to 64 parameters"),
    ({f"x{i}": [1] for i in range(65)}, {}, "1 to 64 parameters"),
    ({"x": []}, {}, "'x' must have from 1"),
    ({"x": range(10**12)}, {}, "'x' must have from 1"),
    ({"x": [1]}, dict(where="y > 1"), "unknown name 'y'"),
    ({"x": ["a,b"]}, dict(where="x == 'a,b'"), "cannot test 'x'"),
    ({"x": [1]}, dict(defaults={"y": 1}), "a value for each of: x"),
    ({"x": [1]}, dict(budget=0), "at least 1"),
])
def test_a_bad_space_is_named(space, options, message):
    with pytest.raises(ValueError, match=message):
        hwpick.tune(lambda **values: 1, space, **options)
