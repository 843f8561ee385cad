"""Profiles that 0.1 measured route nearly as well as they did, and survive a save whole."""

import pathlib

import pytest
from conftest import HERE, compiled, hwpick, run

ROUTED = HERE / "0.1/routed"

# Chosen cost / best cost under 0.1, by the formulas in 0.1/costs.c.
SCORES = {
    "smooth": 1.0000,
    "smooth-imported": 1.0001,
    "cliff": 1.0001,
    "window": 1.0001,
    "ties": 1.0000,
    "stalls": 1.0001,
    "setup": 1.0000,
    "laggard": 1.0000,
    "short": 1.0000,
    "rejected": 1.0000,
    "many-imported": 1.0009,
    "scan": 1.0005,
    "scan-imported": 1.0006,
    "product": 1.0024,
    "product-imported": 1.0026,
}
ALLOWANCE = 0.005

each_profile = pytest.mark.parametrize("name", SCORES)


@pytest.fixture(scope="module")
def score(tmp_path_factory):
    program = compiled(HERE / "0.1/costs.c", tmp_path_factory.mktemp("costs") / "costs")
    return lambda *words: float(
        run(program, "score", *words, HWPICK_MACHINE="machine.capture").stdout
    )


def refiled(name):
    """A copy for the captured machine's CPU model, so that it replays on any."""
    text = (ROUTED / f"{name}.profile").read_text()
    path = pathlib.Path(f"{name}.profile")
    path.write_text(text.replace("machine x86_64-amd-25-1-1", "machine x86_64-amd-23-49-0"))
    return path


def test_every_profile_has_a_score():
    assert {path.stem for path in ROUTED.iterdir()} == set(SCORES)


@each_profile
def test_the_routes_are_as_good_as_they_were(score, name):
    assert score(name, refiled(name)) <= SCORES[name] + ALLOWANCE


@each_profile
def test_the_routes_are_as_good_after_a_save(score, name):
    hwpick("merge --output again.profile", refiled(name))
    assert score(name, "again.profile") <= SCORES[name] + ALLOWANCE


@each_profile
def test_the_rules_alone_miss_the_bound(score, name):
    assert score(name, "missing.profile") > SCORES[name] + 0.2
