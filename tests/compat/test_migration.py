"""A profile of 0.1 loses nothing when it is read, or saved in today's format."""

import pathlib
import re

import pytest
from conftest import HERE, compiled, hwpick, run

PROFILES = sorted(HERE.glob("0.1/*/*.profile"))
each_profile = pytest.mark.parametrize("profile", PROFILES, ids=lambda path: path.stem)


@pytest.fixture(scope="module")
def contents(tmp_path_factory):
    program = compiled(HERE / "0.1/contents.c", tmp_path_factory.mktemp("contents") / "contents")
    return lambda path: sorted(run(program, path).stdout.splitlines())


def points_in(text):
    """As contents.c prints them, from the text of version 1."""
    for line in text.splitlines():
        keyword, *words = line.split() or [""]
        if keyword == "series":
            variant, index = words[0], 0
        elif keyword == "at":
            *sizes, time_ps, spread, samples = words
            call = " ".join((sizes + ["0", "0"])[:3])
            figures = f"{int(time_ps) / 1000:.3f} {int(spread) / 1000:.3f} {samples}"
            yield f"point {variant} {index} at {call} {figures}"
            index += 1


def saved_again(profile):
    hwpick("merge --output again.profile", profile)
    return pathlib.Path("again.profile")


@each_profile
def test_every_point_is_read(contents, profile):
    read = [line.partition(": ")[2] for line in contents(profile) if ": point " in line]
    assert sorted(read) == sorted(points_in(profile.read_text())) != []


@each_profile
def test_declarations_timings_and_rejections_survive_a_save(contents, profile):
    assert contents(saved_again(profile)) == contents(profile)


@each_profile
@pytest.mark.parametrize("mark", ["short", "interrupted", "disturbed", "verdict"])
def test_what_the_api_does_not_show_survives_a_save(profile, mark):
    """Nothing lists marks and lifted rejections, so these are counted as words."""
    word = re.compile(rf"(?<!^op )\b{mark}\b", re.M)
    assert len(word.findall(saved_again(profile).read_text())) == len(
        word.findall(profile.read_text())
    )


def test_devices_kernels_and_tuned_rows_survive_a_save():
    lines = pathlib.Path("app.profile").read_text().splitlines()
    kept = saved_again("app.profile").read_text().splitlines()
    records = [line for line in lines if re.match(r" *(device|kernel|row|tuned) ", line)]
    assert len(records) == 7 and [line for line in records if line not in kept] == []


@each_profile
def test_a_second_save_changes_nothing(profile):
    first = saved_again(profile).read_text()
    assert saved_again(profile).read_text() == first
