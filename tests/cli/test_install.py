"""The installed library's symbols and headers. tests/package builds programs with it."""

import pathlib
import platform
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


# The host owns these. Compilers turn one call into another, as printf() into puts().
UNWELCOME = {
    "prints": r"v?[fd]?w?printf|f?putw?[sc]|putchar|fwrite|fflush|perror|psignal|v?syslog"
    r"|v?(err|warn)x?|error(_at_line)?|stdin|stdout|stderr",
    "ends the process": r"[eE]xit|quick_exit|abort|assert_fail|raise|pthread_(exit|kill)|exec\w+",
    "installs a handler": r"(sysv_|bsd_)?signal|sigaction|sigaltstack|sigprocmask|alarm|setitimer"
    r"|(cxa_)?atexit|on_exit|(pthread|register)_atfork|pthread_key_create",
    "depends on the locale": r"(set|use|new)locale|localeconv|nl_langinfo|strto(l?d|f|u?ll?)|ato\w+"
    r"|v?[sf]?scanf|tow?(lower|upper)|ctype_\w+|isw?(al\w+|digit|space|print|upper|lower)"
    r"|strn?casecmp|strcoll|strftime|localtime(_r)?|mbs?r?towcs?|wcwidth",
    "changes the process": r"(un)?setenv|putenv|clearenv|f?chdir|umask|setrlimit|sched_setaffinity"
    r"|v?fork|system|popen|s?rand(om)?|strtok|strerror",
    "trusts the environment": r"getenv",
}


def unwelcome_imports(library):
    symbols = run("nm", "--dynamic", "--undefined-only", library).stdout
    names = re.findall(r"\s[Uw] _*(?:isoc\d+_)?(\w+?)(?:64|_chk|_unlocked)?(?:@|$)", symbols, re.M)
    assert names
    return {(why, n) for why, kinds in UNWELCOME.items() for n in names if re.fullmatch(kinds, n)}


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="the names are glibc's")
def test_the_library_imports_no_way_to_disturb_its_host(library):
    pathlib.Path("rude.c").write_text(
        "#include <ctype.h>\n#include <signal.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
        'void rude(int n) { printf("%d", tolower(n)); signal(n, 0); setenv("A", getenv("B"), 1);'
        " exit(n); }"
    )
    run("cc", "-O2", "-D_FORTIFY_SOURCE=2", "-shared", "-fPIC", "rude.c", "-o", "rude.so")
    assert {why for why, _ in unwelcome_imports("rude.so")} == set(UNWELCOME)
    # real.c hands strtod() no decimal point, which is all of a number that a locale changes.
    # stress_locales proves it.
    assert unwelcome_imports(library) == {("depends on the locale", "strtod")}
    imports = run("nm", "--print-file-name", "--undefined-only", library.with_suffix(".a")).stdout
    assert re.findall(r":([^:]+):\s+U \w*strtod$", imports, re.M) == ["real.c.o"]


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
