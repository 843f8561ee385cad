"""hwpick explain --nearest, on a replayed x86_64-amd-23-49-0 that has AVX2."""

import pathlib

import pytest
from conftest import hwpick
from routing import PROFILE, explain

HERE = "x86_64-amd-23-49-0"
CPUINFO = (
    "processor : 0\nvendor_id : AuthenticAMD\ncpu family : 23\nmodel : 49\nstepping : 0\n"
    "flags : lm sse sse2 pni ssse3 sse4_1 sse4_2 xsave avx avx2\n"
)


@pytest.fixture(autouse=True)
def replayed(clean_environment, monkeypatch):
    pathlib.Path("root/proc").mkdir(parents=True)
    pathlib.Path("root/proc/cpuinfo").write_text(CPUINFO)
    monkeypatch.setenv("HWPICK_MACHINE", "root")


def section(machine, timed=("plain", "wide"), more=""):
    """Each later variant is faster."""
    series = "".join(f" series {name}\n  at 1 {9000 >> i} 0 9\n" for i, name in enumerate(timed))
    return (
        f"machine {machine}\nop sum dims=n\n variant plain\n variant wide needs=cpu.avx2\n"
        f" variant wider needs=cpu.avx512f\n{series}{more}"
    )


def answer(*sections):
    PROFILE.write_text("hwpick-profile 1\n" + "".join(sections) + "end\n")
    return explain("--nearest", 1)[0]


def test_own_entry_then_product_then_family_then_architecture():
    order = [HERE, "x86_64-amd-23-49-1", "x86_64-amd-23-1-0", "x86_64-intel-6-60-3", "arm-41.c07"]
    lenders = [answer(*map(section, order[i:]))["borrowed_from"] for i in range(len(order))]
    assert lenders == [None, *order[1:4], None]


def test_another_product_must_have_run_the_same_variants():
    fewer = section("x86_64-amd-23-1-0", ["plain"])
    more = section("x86_64-amd-25-17-1", ["plain", "wide", "wider"])
    assert answer(fewer, more)["source"] == "rule"
    same = section("x86_64-intel-6-60-3")
    assert answer(fewer, more, same)["borrowed_from"] == "x86_64-intel-6-60-3"


def test_a_variant_that_cannot_run_here_is_not_borrowed():
    assert answer(section("x86_64-amd-23-49-1", ["plain", "wide", "wider"]))["variant"] == "wide"


def test_rejections_hold_from_either_machine():
    rejected = " verdict wide rejected=wrong\n"
    assert answer(section("x86_64-amd-23-49-1", more=rejected))["variant"] == "plain"
    own = answer(section(HERE, [], rejected), section("x86_64-amd-23-49-1"))
    assert (own["variant"], own["borrowed_from"]) == ("plain", "x86_64-amd-23-49-1")


def test_the_text_names_the_lender_and_only_when_asked():
    assert answer(section("x86_64-amd-23-49-1"))["source"] == "measured"
    command = "explain", "--profile", PROFILE, "--op", "sum"
    assert "borrowed from x86_64-amd-23-49-1" in hwpick(*command, "--nearest", 1).stdout
    assert "borrowed from x86_64-amd-23-49-1" in hwpick(*command, "--nearest").stderr
    assert explain(1)[0]["borrowed_from"] is None


def test_a_variant_that_needs_nothing_may_be_new():
    newer = section("x86_64-amd-23-1-0").replace(" series", " variant new\n series", 1)
    assert answer(newer)["borrowed_from"] == "x86_64-amd-23-1-0"


def test_each_operation_borrows_by_itself():
    own = section(HERE).replace("op sum", "op other")
    PROFILE.write_text(f"hwpick-profile 1\n{own}{section('x86_64-amd-23-1-0')}end\n")
    assert explain("--nearest", 1)[0]["borrowed_from"] == "x86_64-amd-23-1-0"


def test_with_no_lender_the_reason_names_this_machine():
    notes = answer(section("x86_64-amd-23-1-0", ["plain"]))["notes"]
    assert any(f"is now {HERE}" in note for note in notes)


def merged_fleet(*sections):
    """Among 600 nearer machines that cannot lend, so that the file is searched by its index."""
    crowd = [section(f"x86_64-amd-23-{100 + i}-0", ["plain"]) for i in range(600)]
    PROFILE.write_text("hwpick-profile 1\n" + "".join(crowd + list(sections)) + "end\n")
    unindexed = explain("--nearest", 1)[0]["borrowed_from"]
    hwpick("merge", "--output", PROFILE, PROFILE)
    assert PROFILE.stat().st_size > 65536
    assert explain("--nearest", 1)[0]["borrowed_from"] == unindexed
    return unindexed


def test_the_index_leads_to_the_lender_that_the_whole_file_gives():
    far, near = section("x86_64-intel-6-60-3"), section("x86_64-amd-25-1-1")
    assert merged_fleet() is None
    assert merged_fleet(far, section("arm-41.c07")) == "x86_64-intel-6-60-3"
    assert merged_fleet(far, near) == "x86_64-amd-25-1-1"
    assert PROFILE.read_text().count("\nalike ") == 2
    newer = section("x86_64-amd-26-2-0").replace("dims=n", "dims=n updated_us=5")
    assert merged_fleet(far, near, newer) == "x86_64-amd-26-2-0"
    assert merged_fleet(near, section("x86_64-amd-23-49-7", ["plain"])) == "x86_64-amd-23-49-7"
    assert merged_fleet(near, section(HERE)) is None


def test_only_the_nearest_of_many_kinds_are_read():
    def odd(machine, i):
        return section(machine) + f"op odd{i}\n variant a\n series a\n  at 1 0 1\n"

    others = [odd(f"x86_64-intel-6-{i}-0", i) for i in range(40)]
    assert merged_fleet(*others, odd("x86_64-amd-25-1-1", 99)) == "x86_64-amd-25-1-1"


def test_an_index_that_an_edit_has_outdated_does_no_harm():
    merged_fleet(section("x86_64-amd-25-1-1"))
    text = PROFILE.read_text()
    PROFILE.write_bytes(text.replace("\n", "\r\n").encode())
    assert explain("--nearest", 1)[0]["borrowed_from"] == "x86_64-amd-25-1-1"
    PROFILE.write_text(text.replace("machine x86_64-amd-25-1-1", "machine x86_64-amd-25-1-2"))
    assert explain("--nearest", 1)[0]["source"] == "rule"
    hwpick("merge", "--output", PROFILE, PROFILE)
    assert explain("--nearest", 1)[0]["borrowed_from"] == "x86_64-amd-25-1-2"
