"""The C++ example."""

import re

import pytest
from conftest import BUILD, run

DISTINCT = BUILD / "examples" / "distinct"


@pytest.mark.parametrize("variant", ["search", "table"])
def test_each_variant_counts_right(variant):
    output = run(DISTINCT, env={"HWPICK_DISPATCH": f"distinct:{variant}"}).stdout
    rows = re.findall(r"(\d+) values, +(\d+) distinct: (\w+)", output)
    assert rows == [(str(n), str(min(n, 100)), variant) for n in (4, 16, 64, 256, 1024)]


def test_a_profile_is_saved(tmp_path):
    run(DISTINCT)
    assert (tmp_path / "cache/hwpick/distinct.profile").exists()
