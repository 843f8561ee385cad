"""The installed library's symbols and headers. tests/package builds programs with it."""

import re

import pytest
from conftest import BUILD, SANITIZED, SOURCE, run

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitized library needs its runtime")

MINIMAL = SOURCE / "examples" / "minimal.c"
STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Wundef", "-pedantic-errors", "-Werror"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder)
    return folder


@pytest.fixture(scope="module")
def library(prefix):
    return next(prefix.glob("**/libhwpick.so"))


def test_the_minimal_example_is_under_40_lines():
    assert len(MINIMAL.read_text().splitlines()) < 40


def test_the_static_library_defines_only_its_own_names(library):
    symbols = run("nm", "--extern-only", "--defined-only", library.with_suffix(".a")).stdout
    names = re.findall(r"^[0-9a-f]+ \w (\S+)$", symbols, re.M)
    assert "hwpick_open" in names
    assert [name for name in names if not name.startswith("hwpick_")] == []


def test_the_library_needs_only_the_c_runtime(library):
    dynamic = run("readelf", "--dynamic", library, env={"LC_ALL": "C"}).stdout
    needed = re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)
    assert needed
    assert [name for name in needed if not re.match(r"lib(c|m|dl|pthread|rt)\.|ld-", name)] == []


@pytest.mark.parametrize("standard", ["c99", "c11", "c++11", "c++17"])
def test_each_header_compiles_alone_and_strictly(prefix, standard):
    compiler, suffix = ("c++", "cpp") if "++" in standard else ("cc", "c")
    sources = []
    for index, header in enumerate(sorted(prefix.glob("include/**/*.h"))):
        sources.append(f"{index}.{suffix}")
        with open(sources[-1], "w") as source:
            source.write(f"#include <{header.relative_to(prefix / 'include')}>\n" * 2)
    assert len(sources) > 1
    run(compiler, f"-std={standard}", *STRICT, "-fsyntax-only", "-I", prefix / "include", *sources)


def test_readme_shows_the_minimal_example_as_it_is():
    example = (SOURCE / "examples/minimal.c").read_text()
    assert example in (SOURCE / "README.md").read_text()
