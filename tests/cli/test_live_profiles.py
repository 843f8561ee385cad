"""What explain, merge and report make of a profile with live summaries."""

import pathlib

import pytest
from conftest import hwpick
from reporting import LIVE_LINES, LIVE_PLANE, Page, learnt, operation, report, write_profile
from routing import PROFILE, explain, explain_calls, objects


def drawn(*operations: str, **how: list[str]) -> Page:
    write_profile(*operations, version=2, **how)
    return Page(report("--profile", PROFILE))


def test_explain_follows_a_profile_that_has_only_live_data() -> None:
    write_profile(LIVE_LINES, version=2)
    before = PROFILE.read_bytes()
    small, large = explain_calls([(16,), (65536,)], ("bytes",))
    assert small["variant"] == "scalar"
    assert (large["variant"], large["source"]) == ("vector", "measured")
    assert large["live_calls"] > 0
    assert not any(each["checked"] or each["held_back"] for each in large["candidates"])
    (table,) = explain()
    assert {route["live"] for route in table["routes"] if route["variant"] == "vector"} == {True}
    assert not table["checked"]

    assert "live" in hwpick("explain", "--profile", PROFILE, "--op", "sum", "64Ki").stdout
    assert "learnt" in hwpick("explain", "--profile", PROFILE, "--op", "sum").stdout
    assert "learnt live" in hwpick("explain", "--profile", PROFILE).stdout
    assert objects(hwpick("explain", "--profile", PROFILE, "--json"))[0]["live"]
    assert PROFILE.read_bytes() == before


def test_a_variant_whose_when_may_be_a_guard_is_held_back() -> None:
    guarded = LIVE_LINES.replace('variant "vector"', 'variant "vector" when="bytes >= 1Ki"')
    write_profile(guarded, version=2)
    small, large = explain("16", "64Ki")
    assert small["candidates"][1]["held_back"] and not large["candidates"][1]["held_back"]


def test_a_merge_unites_calls_and_the_report_adds_up_their_tallies() -> None:
    costs = {"scalar": lambda size: 10 + size, "vector": lambda size: 500 + size / 4}
    other = learnt("sum", "bytes", costs, {(2**20,): 1_000_000}).replace("run 1 ", "run 2 ")
    write_profile(LIVE_LINES, version=2, path=pathlib.Path("a"))
    write_profile(other.replace("summary=1", "summary=2"), version=2, path=pathlib.Path("b"))
    hwpick("merge", "--output", PROFILE, "a", "b")
    assert PROFILE.read_text().count("\n tree ") == 1
    page = Page(report("--profile", PROFILE))
    assert "About 2 million calls" in page.text
    assert {"16", "1Mi"} <= {row[0] for row in page.rows}


@pytest.mark.parametrize("machines", [[], ["x86_64-other-1-2-3"]])
def test_the_report_has_the_saving_and_the_heaviest_calls(machines: list[str]) -> None:
    page = drawn(LIVE_LINES, machines=machines)
    # By hand: 23.4 + 6.66 + 13.72 + 16.88 ms, and 0.71 ms of trials.
    assert "About 1 million calls took 61.4 ms" in page.text
    assert "would have taken 133 ms: 71.9 ms saved (53.9%)" in page.text
    assert "estimates from samples" in page.text and "no timings" not in page.text
    heavy = [[cell.strip() for cell in row] for row in page.rows if row[0] in ("16", "64Ki")]
    assert heavy[0][:4] == ["16", "38.1%", "90.0%", "scalar"]
    assert heavy[1] == ["64Ki", "28.6%", "0.1%", "vector", "learnt", "16.9 us", "scalar, 65.5 us"]
    assert page.count("live") == 2 * 4
    assert any(title.startswith("vector:") and "learnt" in title for title in page.titles)


def test_two_sizes_have_circles_and_more_have_only_the_table() -> None:
    page = drawn(LIVE_PLANE)
    assert sum(tag == "circle" for tag, _ in page.tags) == 2 * 25
    costs = {"a": lambda n, kind: 100 + n, "b": lambda n, kind: 100 + n / 2}
    page = drawn(learnt("k", "n,kind:{x,y}", costs, {(n, 1): n for n in range(100, 130)}))
    assert not any(tag == "figure" for tag, _ in page.tags)
    assert ["129", "y"] in [row[:2] for row in page.rows]
    assert "Left out: 10 of 30 calls" in page.text


def test_a_loss_is_called_one_and_a_calibration_keeps_its_charts() -> None:
    costs = {"a": lambda size: 100, "b": lambda size: 1100}
    page = drawn(operation("sum", costs), learnt("sum", "bytes", costs, {(64,): 100}))
    assert "10.0 us lost (90.9%)" in page.text
    assert "Time against bytes" in page.text
    assert page.text.count("Operation sum") == 2, "one section, and its link"
