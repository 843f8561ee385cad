"""The example that learns to sort from its own calls."""

import re

import pytest
from conftest import BUILD, run

SORT = BUILD / "examples" / "sort"
RULES = ["insertion", "quick", "quick", "radix", "radix", "radix"]


def rows(output: str) -> list[tuple[str, int, list[str]]]:
    """The kind of keys, the calls so far, and where six lengths go."""
    found = re.findall(r"^([a-z -]+?) +(\d+)((?: +[a-z]+){6})$", output, re.M)
    return [(keys, int(calls), variants.split()) for keys, calls, variants in found]


def test_the_routes_start_as_the_rules_and_move(tmp_path):
    output = run(SORT, 10000).stdout
    assert rows(output)[0] == ("random", 0, RULES) and "Every result is right" in output
    assert any(calls > 0 and variants != RULES for _, calls, variants in rows(output))
    assert "learnt" in output and not (tmp_path / "cache").exists()


def test_frozen_routes_stay():
    output = run(SORT, 1000, env={"HWPICK_LEARN": "off"}).stdout
    assert rows(output) == [(keys, 0, RULES) for keys in ("random", "nearly sorted", "few-valued")]
    assert " 0 calls were timed" in output


def test_nothing_is_tried_under_an_override():
    output = run(SORT, 1000, env={"HWPICK_DISPATCH": "sort:radix"}).stdout
    assert [variants for _, _, variants in rows(output)] == [["radix"] * 6] * 3
    assert " 0 of them trials" in output


@pytest.mark.parametrize("words", [["0"], ["-1"], [""], ["1x"], ["9" * 30], ["1", "2"]])
def test_bad_usage_exits_with_2(words):
    assert "Usage" in run(SORT, *words, status=2).stderr
