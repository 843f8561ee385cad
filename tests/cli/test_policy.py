"""hwpick policy: the row that a device gets, and what it says of bad input."""

import pathlib
import sys

import pytest
from conftest import hwpick
from routing import PROFILE, objects

NO_GPU = {"HWPICK_DISABLE": "gpu"}
TABLE = """hwpick-profile 1
machine any
kernel reduce app=demo version=2 defaults="threads=128, items=8, how=tree" scaled=threads,items
 row threads=2048 vendor=nvidia arch=90
 row "threads=512, how=warp" vendor=nvidia arch=80 when="size >= 1Mi" measured_on=a100
end
"""


@pytest.fixture(autouse=True)
def table():
    PROFILE.write_text(TABLE)


def policy(*arguments, **how):
    return hwpick("policy", "--profile", PROFILE, *arguments, **{"env": NO_GPU, **how})


def rows(*arguments, kernel="reduce", **how):
    return objects(policy("--kernel", kernel, "--json", *arguments, **how))


def test_a_named_device_gets_its_row_and_the_reasons():
    [row] = rows("--device", "NVIDIA H100 PCIe", "--size", "2Mi", "--element-bytes", "8")
    assert row["values"] == {"threads": 512, "items": 4, "how": "warp"}
    assert (row["product"], row["level"]) == ("nvidia-h100-pcie", "architecture")
    assert (row["measured"], row["scaled"], row["shared_bytes"]) == (False, True, 16384)
    assert row["measured_on"] == "nvidia-a100-sxm4-40gb"
    assert row["notes"] == [
        "passed over: nvidia >= 90: it needs 2048 threads, and a block may have 1024"
    ]
    text = policy("--kernel", "reduce", "--device", "a100", "--size", "1Mi").stdout
    assert "threads=512, items=8, how=warp" in text and "measured on this product" in text


def test_with_no_gpu_the_default_answers():
    [row] = rows()
    assert (row["product"], row["level"], row["values"]["threads"]) == (None, "default", 128)


def test_a_name_that_the_catalogue_lacks_is_answered_with_a_warning():
    done = policy("--kernel", "reduce", "--device", "h1000\x1b[2J")
    assert "does not know 'h1000?[2J'" in done.stderr and "level: default" in done.stdout


def test_no_row_is_a_negative_verdict():
    [row] = rows("--device", "t4", "--element-bytes", "1Mi", status=1)
    assert (row["level"], row["values"]) == ("none", None)


def test_kernels_and_rows_are_listed():
    assert objects(policy("--json")) == [{"app": "demo", "kernel": "reduce", "version": 2}]
    assert [row["values"]["threads"] for row in rows("--rows")] == [2048, 512, 128]
    assert "nvidia >= 90: threads=2048" in policy("--kernel", "reduce", "--rows").stdout


def test_the_tuners_winner_is_the_row_of_this_cpu():
    cost = [sys.executable, "-S", "-c", "print(abs({block} - 32) + 1)"]
    hwpick("tune", "--param", "block=16,32", "--metric", "stdout", "--save", "gemm",
           "--profile", PROFILE, "--", *cost, env=NO_GPU)
    [row] = rows(kernel="gemm")
    assert (row["values"], row["level"], row["measured"]) == ({"block": 32}, "measured", True)
    assert "#define GEMM_POLICY_BLOCK 32\n" in policy("--kernel", "gemm", "--export", "c").stdout
    assert rows("--rows")


def test_a_winner_saved_with_no_app_suits_the_apps_table():
    cost = [sys.executable, "-S", "-c", "print(1000 / {threads})"]
    hwpick("tune", "--param", "threads=64,256", "--metric", "stdout", "--save", "reduce",
           "--device", "t4", "--profile", PROFILE, "--", *cost, env=NO_GPU)
    [row] = rows("--device", "Tesla T4")
    assert (row["values"], row["measured"]) == ({"threads": 256, "items": 8, "how": "tree"}, True)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("--kernel reduse", "has no kernel 'reduse'; did you mean 'reduce'?"),
        ("--kernel reduce --app other", "has no kernel"),
        ("--kernel reduce --kernel-version 7", "no table or tuned row"),
        ("--device h100", "needs --kernel"),
        ("--kernel reduce --all --device h100", "only one of"),
        ("--kernel reduce --element-bytes 0", "at least 1"),
        ("--kernel reduce --export rust", "takes c or c++"),
        ("--kernel reduce --export c --json", "neither --json"),
        ("--kernel reduce --export c --prefix 2x", "cannot be a prefix"),
        ("--kernel reduce --export c++ --prefix class", "cannot be a prefix"),
        (f"--kernel reduce --export c --output ./{PROFILE}", "would overwrite the profile"),
        ("--kernel reduce --gpu cuda:7", "cuda:7"),
        ("--op sum", "goes with --export c"),
        ("--kernel reduce --op sum", "takes --operation"),
        ("--op sum --export c", "has no operation 'sum'"),
    ],
)
def test_misuse_is_explained(arguments, message):
    done = policy(*arguments.split(), status=2)
    assert message in done.stderr and not done.stdout
    assert PROFILE.read_text() == TABLE


def test_a_fault_in_a_table_names_the_file_and_row_and_keeps_the_old_header():
    PROFILE.write_text(TABLE.replace("how=warp", "hwo=warp"))
    pathlib.Path("old.h").write_text("old")
    done = policy("--kernel", "reduce", "--export", "c", "--output", "old.h", status=2)
    assert f"{PROFILE}: kernel 'reduce': row 2: no parameter is named 'hwo'" in done.stderr
    assert pathlib.Path("old.h").read_text() == "old"
