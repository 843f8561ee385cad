"""hwpick merge."""

import itertools
import os
import pathlib

import pytest
from conftest import hwpick


def write(name, body):
    pathlib.Path(name).write_text(f"hwpick-profile 1\n{body}end\n")
    return name


def merged(*inputs, output="out"):
    if output not in inputs:
        pathlib.Path(output).unlink(missing_ok=True)
    hwpick("merge", "--output", output, *inputs)
    return pathlib.Path(output).read_text()


def every_record(number, date):
    """Records whose identities are the same for any number, and one machine of its own."""
    when = f"updated_us={date}"
    return (
        f"machine shared\ndevice card api=cuda upload_ns={number} {when}\n"
        f"op sum dims=n expected_calls={number} {when}\n variant a\n variant b\n"
        f" series a {when}\n  at 1 {number} 0 1\n verdict b rejected=wrong{number} {when}\n"
        f"machine own{number}\nop sum\n variant a\n"
        f'machine any\nkernel k defaults="x=1" {when}\n row "x={number}" vendor=amd\n'
        f'tuned k product=p values="y={number}" {when}\n'
    )


@pytest.mark.parametrize("dates", [(5, 5, 5), (5, 9, 7), (9, 9, 5)])
def test_any_order_and_any_grouping_give_the_same_bytes(dates):
    names = [write(f"p{i}", every_record(i + 1, date)) for i, date in enumerate(dates)]
    (text,) = {merged(*order) for order in itertools.permutations(names)}
    merged(names[0], names[2], output="part")
    assert merged("part", names[1], "part") == text
    assert all(f"machine own{number}\n" in text for number in (1, 2, 3))


def test_the_newer_of_each_kind_of_record_stays():
    text = merged(write("new", every_record(2, 9)), write("old", every_record(3, 5)))
    for record in "upload_ns={}", "calls={}", "at 1 {}", "wrong{}", "x={}", "y={}":
        assert record.format(2) in text and record.format(3) not in text


def test_the_output_keeps_what_it_holds():
    first, second = write("a", every_record(1, 1)), write("b", every_record(2, 2))
    both = merged(first, second)
    hwpick("merge", "-o", first, second)
    assert pathlib.Path(first).read_text() == both


@pytest.mark.parametrize(
    "text, message",
    [
        ("hwpick-profile 3\nend\n", "bad:1: profile format 3 is newer"),
        ("hwpick-profile 1\nmachine m\n", "cut short"),
        ("my notes\n", "not a profile"),
    ],
)
def test_bad_input_or_output_changes_nothing(text, message):
    before = merged(write("good", every_record(1, 1)))
    pathlib.Path("bad").write_text(text)
    for output, other in ("out", "bad"), ("new/out", "bad"), ("bad", "good"):
        assert message in hwpick("merge", "--output", output, "good", other, status=2).stderr
    assert sorted(os.listdir()) == ["bad", "good", "out"]
    assert (pathlib.Path("out").read_text(), pathlib.Path("bad").read_text()) == (before, text)


@pytest.mark.parametrize("inputs", [[], ["missing"], ["."]])
def test_inputs_that_are_no_files_are_bad_usage(inputs):
    hwpick("merge", "--output", "out", *inputs, status=2)
    assert not os.listdir()


def test_a_dash_for_the_output_makes_no_file_of_that_name():
    said = hwpick("merge", "-o", "-", write("good", every_record(1, 1)), status=2).stderr
    assert "--output takes a file" in said
    assert os.listdir() == ["good"]


def test_a_thousand_inputs_all_arrive_in_order():
    text = merged(*[write(f"p{i}", f"machine m{i}\nop sum\n variant a\n") for i in range(1000)])
    machines = [line for line in text.splitlines() if line.startswith("machine")]
    assert machines == sorted(f"machine m{i}" for i in range(1000))
