"""What makes the .deb files well-formed. test_installed.py uses what is in them."""

import re
import sysconfig

from cli.conftest import run

LIBDIR = f"usr/lib/{sysconfig.get_config_var('MULTIARCH')}"


def field(package, name):
    return run("dpkg-deb", "--field", package, name).stdout.strip()


def depends(package):
    return {each.split()[0] for each in field(package, "Depends").split(",")}


def test_the_library_needs_only_the_c_library(debs):
    assert depends(debs["libhwpick1"]) == {"libc6"}


def test_the_others_need_the_library_of_their_own_version(debs):
    version = field(debs["libhwpick1"], "Version")
    for name in "libhwpick-dev", "hwpick":
        assert f"libhwpick1 (= {version})" in field(debs[name], "Depends")


def test_the_command_needs_its_libraries_and_only_suggests_mpi(debs):
    assert "libjansson4" in depends(debs["hwpick"])
    assert "mpi" not in field(debs["hwpick"], "Depends")
    assert "mpi" in field(debs["hwpick"], "Suggests")


def test_the_library_tells_ldconfig_and_dpkg_shlibdeps_of_itself(debs):
    assert "ldconfig" in run("dpkg-deb", "--info", debs["libhwpick1"], "triggers").stdout
    shlibs = run("dpkg-deb", "--info", debs["libhwpick1"], "shlibs").stdout
    assert shlibs.startswith("libhwpick 1 libhwpick1 (>= ")


def test_files_are_roots_stripped_and_in_debians_places(debs, tmp_path):
    for name, package in debs.items():
        listing = run("dpkg-deb", "--contents", package).stdout
        assert set(re.findall(r"^\S+ (\S+)", listing, re.M)) == {"root/root"}
        run("dpkg", "--extract", package, ".")
        assert "free of charge" in (tmp_path / f"usr/share/doc/{name}/copyright").read_text()
    for path in "usr/bin/hwpick", f"{LIBDIR}/libhwpick.so.1", f"{LIBDIR}/hwpick/hwpick-probe":
        assert ".symtab" not in run("readelf", "--sections", path).stdout
    assert (tmp_path / "usr/share/man/man1/hwpick.1.gz").exists()
    assert "Upgrading" in run("zcat", "usr/share/doc/libhwpick1/changelog.gz").stdout


def test_the_library_installs_over_the_helper_of_soname_0(debs):
    assert field(debs["libhwpick1"], "Replaces") == "libhwpick0"
