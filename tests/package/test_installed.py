"""An installed prefix that has been moved: pkg-config, the CMake package and the command."""

import json
import re

import pytest
from cli.conftest import SOURCE, run
from users import HERE, JOBS, libdir, needs_libhwpick, new_project, pkg_config


@pytest.fixture(scope="module")
def deb_prefix(debs, tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    for package in debs.values():
        run("dpkg", "--extract", package, root)
    return root / "usr"


@pytest.fixture(params=["full_prefix", "library_prefix", "deb_prefix"])
def prefix(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["full_prefix", "deb_prefix"])
def command(request):
    return request.getfixturevalue(request.param) / "bin/hwpick"


def helper_in(prefix):
    return libdir(prefix) / "hwpick/hwpick-probe"


def test_pkg_config_links_the_shared_library(prefix, app):
    run("cc", HERE / "app.c", *pkg_config(prefix, "--cflags", "--libs"))
    assert needs_libhwpick("a.out")
    app.check("./a.out", helper=helper_in(prefix), libraries=libdir(prefix))


def test_pkg_config_links_a_static_program_that_finds_the_helper_from_bin(prefix, app):
    program = prefix / "bin/static-app"
    program.parent.mkdir(exist_ok=True)
    flags = pkg_config(prefix, "--static", "--cflags", "--libs")
    run("cc", "-static", HERE / "app.c", *flags, "-o", program)
    app.check(program, helper=helper_in(prefix))


def test_pkg_config_names_the_helper_and_the_version(library_prefix, unpacked):
    assert helper_in(library_prefix).samefile(*pkg_config(library_prefix, "--variable=helper"))
    assert pkg_config(library_prefix, "--modversion") == [unpacked.name.removeprefix("hwpick-")]


def test_the_minimal_example_builds_with_pkg_config_alone(full_prefix, tmp_path):
    run("cc", SOURCE / "examples/minimal.c", *pkg_config(full_prefix, "--cflags", "--libs"))
    env = {"LD_LIBRARY_PATH": str(libdir(full_prefix))}
    assert re.fullmatch(r"( *\d+ bytes: (insertion|counting)\n){5}", run("./a.out", env=env).stdout)
    assert (tmp_path / "cache/hwpick/minimal.profile").exists()
    for variant in "insertion", "counting":
        forced = run("./a.out", env={**env, "HWPICK_DISPATCH": f"sort:{variant}"})
        assert forced.stdout.count(variant) == 5


def find_package(prefix, version, status=0):
    options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DWANTED_VERSION={version}", "-GNinja"]
    return run("cmake", "-S", new_project("cmake"), "-B", "build", *options, status=status)


def test_find_package_gives_both_libraries_and_the_helper(prefix, app, tmp_path):
    find_package(prefix, "0.1")
    assert f"hwpick_DIR:PATH={prefix}/" in (tmp_path / "build/CMakeCache.txt").read_text()
    run("cmake", "--build", "build", "--parallel", JOBS)
    assert needs_libhwpick("build/with_shared") and not needs_libhwpick("build/with_static")
    app.check("build/with_shared", helper=helper_in(prefix))
    app.check("build/with_static", helper="build/hwpick-probe")


def test_find_package_gives_the_cpp_header(library_prefix):
    find_package(library_prefix, "0.1")
    run("cmake", "--build", "build", "--target", "distinct")
    assert "1024 values, 100 distinct" in run("build/distinct").stdout


def test_the_changelog_is_installed_and_starts_with_this_version(library_prefix, unpacked):
    changelog = (library_prefix / "share/doc/hwpick/CHANGELOG.md").read_text()
    assert re.search("^## (.*)", changelog, re.M)[1] == unpacked.name.removeprefix("hwpick-")


def test_find_package_refuses_a_later_version(library_prefix):
    assert "not accepted" in find_package(library_prefix, "99", status=1).stderr


def test_the_command_calibrates_and_routes(command):
    variants = ["--variant", "linear=echo {size}", "--variant", "flat=echo 1000"]
    about = ["--profile", "p", "--op", "echo"]
    run(command, "calibrate", *about, "--sizes", "1:1M", "--metric", "stdout", *variants)
    lines = run(command, "explain", *about, "--json", "10", "100k").stdout.splitlines()
    routes = [(route["variant"], route["source"]) for route in map(json.loads, lines)]
    assert routes == [("linear", "measured"), ("flat", "measured")]


def test_the_command_finds_the_helper(command, app, monkeypatch):
    monkeypatch.setenv("HWPICK_DISABLE", "nvml,cuda,hip,level_zero,vulkan")
    machine = json.loads(app.run(command, "probe", "--drivers", "--json").stdout)
    assert "nvidia-t4" in [device["product"] for device in machine["devices"]]
    app.check_helper(helper_in(command.parents[1]))
