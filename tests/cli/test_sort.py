"""The example that learns to sort from its own calls."""

import re

import pytest
from conftest import BUILD, run

SORT = BUILD / "examples" / "sort"
RULES = "At the start: insertion at n 0 to 16; quick at n 17 to 255; radix at n 256 and up\n"


def moves(output: str) -> list[str]:
    return re.findall(r"^ *\d+ calls: (.*)$", output, re.M)


def test_the_routes_start_as_the_rules_and_move(tmp_path):
    output = run(SORT, 6000).stdout
    assert RULES in output and "Every result is right" in output
    assert re.findall(r"^On (.*) keys$", output, re.M) == ["random", "nearly sorted", "few-valued"]
    assert any("*" in routes for routes in moves(output))
    assert not (tmp_path / "cache").exists()


def test_frozen_routes_stay():
    output = run(SORT, 500, env={"HWPICK_LEARN": "off"}).stdout
    assert RULES in output and moves(output) == [] and " 0 calls were timed" in output


def test_nothing_is_tried_under_an_override():
    output = run(SORT, 500, env={"HWPICK_DISPATCH": "sort:radix"}).stdout
    assert "*" not in "".join(moves(output)) and " 0 of them trials" in output


@pytest.mark.parametrize("words", [["0"], ["-1"], [""], ["1x"], ["9" * 30], ["1", "2"]])
def test_bad_usage_exits_with_2(words):
    assert "Usage" in run(SORT, *words, status=2).stderr
