"""Real rebuilds and upgrades, with nobody raising a version."""

import json
import os
import pathlib
import shutil

import pytest
from conftest import BUILD, SANITIZED, SOURCE, hwpick, run

pytestmark = pytest.mark.skipif(SANITIZED, reason="the programs are built without a sanitizer")

SLOW, FAST = ["-DCOST=8", "-DWRONG=0"], ["-DCOST=1", "-DWRONG=0"]
WRONG, MENDED = ["-DCOST=1", "-DWRONG=1"], ["-DCOST=2", "-DWRONG=0"]
SHARED = [f"-L{BUILD}", "-lhwpick", f"-Wl,-rpath,{BUILD}"]
WHOLE = ["-DHOST=1", "-DUSER", "-DKERNEL"]
LIBRARY = ["-shared", "-fPIC"]


def build(output, *flags):
    run("cc", "-I", SOURCE / "include", SOURCE / "tests/cli/rebuilt.c", "-o", output, *flags)


def start(program, *arguments, **options):
    return run(f"./{program}", *arguments, **options).stdout


def stored():
    return pathlib.Path("cache/hwpick/app.profile").read_text()


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_rebuild_is_checked_and_timed_once_even_if_its_date_is_the_same(build_id):
    for code, pick in (SLOW, "a"), (FAST, "b"), (WRONG, "a"), (MENDED, "b"):
        build("app", *WHOLE, *code, *SHARED, f"-Wl,--build-id={build_id}")
        os.utime("app", (1e9, 1e9))
        assert start("app") == f"measured {pick}"
        shutil.copy("app", "moved")
        assert start("moved") == f"kept {pick}"


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_static_debug_build_beside_the_release_keeps_its_own_results(build_id):
    static = ["-static", BUILD / "libhwpick.a", "-lm", "-pthread", f"-Wl,--build-id={build_id}"]
    build("debug", *WHOLE, *SLOW, *static)
    build("release", *WHOLE, *FAST, *static)
    for verb in "measured", "kept":
        assert (start("debug"), start("release")) == (f"{verb} a", f"{verb} b")
    explained = hwpick("explain", "--app", "app", "--op", "op", "32", "--json")
    assert (json.loads(explained.stdout)["variant"], explained.stderr) == ("b", "")


def test_an_upgrade_of_a_linked_library_counts_and_one_more_library_does_not():
    build("libkernel.so", "-DKERNEL", *FAST, *LIBRARY)
    build("app", "-DHOST=1", "-DUSER", "-L.", "-lkernel", "-Wl,-rpath,$ORIGIN", *SHARED)
    assert start("app") == "measured b"
    build("libother.so", *LIBRARY)
    assert start("app", env={"LD_PRELOAD": "./libother.so"}) == "kept b"
    build("libkernel.so", "-DKERNEL", *WRONG, *LIBRARY)
    assert [start("app"), start("app")] == ["measured a", "kept a"]


def test_an_upgrade_of_a_library_that_is_loaded_at_run_time_counts():
    build("app", "-DHOST", "-DLOADS", "-DUSER", "-ldl", *SHARED)
    build("kernel.so.1", "-DKERNEL", *FAST, *LIBRARY)
    build("kernel.so.2", "-DKERNEL", *WRONG, *LIBRARY, "-Wl,--build-id=none")
    for verb in "measured", "kept":
        assert start("app", "./kernel.so.1") == f"{verb} b"
        assert start("app", "./kernel.so.2") == f"{verb} a"


def test_the_hosts_of_one_library_share_its_results():
    build("libuser.so", "-DUSER", "-DKERNEL", *FAST, *LIBRARY, *SHARED)
    for number in 1, 2:
        build(f"host{number}", f"-DHOST={number}", "-L.", "-luser", "-Wl,-rpath,$ORIGIN")
    assert [start("host1"), start("host2")] == ["measured b", "kept b"]
    build("libuser.so", "-DUSER", "-DKERNEL", *SLOW, *LIBRARY, *SHARED)
    assert [start("host2"), start("host1")] == ["measured a", "kept a"]
    assert stored().count("\nop ") == 2
