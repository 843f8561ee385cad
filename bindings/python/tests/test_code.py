"""Timings and verdicts follow the code, with nobody raising a version."""

import functools
import pathlib
import sys
import sysconfig

import hwpick
import pytest
from support import AMPLE_S, COMMAND, run, steady_timer

PROGRAM = """
import hwpick, itertools, sys
sys.path += ["site-packages"]
{code}
op = hwpick.Context("app").dispatch("op")(len)
op.variant("other")(other)
made = []
op.calibrate_if_needed(lambda n: made.append(n) or bytes(n), max=8, budget_s=600,
                       timer=(1000 * count**2 for count in itertools.count()).__next__)
print("measured" if made else "kept", "right" if op.eligible("other") else "wrong")
"""
COUNT = "def count(data): return len(data) + {off}\n"


def write(name, text):
    path = pathlib.Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def check_follows(start):
    assert [start(0), start(0)] == ["measured right", "kept right"]
    assert [start(1), start(1)] == ["measured wrong", "kept wrong"]
    assert start("0 + 0").endswith("right")


@pytest.mark.parametrize("code, files", [
    (COUNT + "other = count", {}),
    ("from kernel import count as other", {"kernel.py": COUNT}),
    ("from terms import OFF\nother = lambda data: len(data) + OFF", {"terms.py": "OFF = {off}"}),
    ("def other(data):\n import kit.front\n return kit.front.count(data)",
     {"kit/front.py": "from .deep import (  # All of it.\n inner as i,\n)\ncount = i.count",
      "kit/deep/__init__.py": "", "kit/deep/inner.py": COUNT}),
    ("def other(data):\n import lib\n return lib.count(data)",
     {"site-packages/lib/__init__.py": COUNT}),
], ids=["program", "module", "constant", "imported late", "installed"])
def test_an_edited_file_is_checked_afresh(code, files):
    def start(off):
        for name, text in {"main.py": PROGRAM.replace("{code}", code), **files}.items():
            write(name, text.format(off=off))
        return run(sys.executable, "-B", "main.py").stdout.strip()

    check_follows(start)


@pytest.mark.parametrize("code", [
    COUNT + "other = lambda data: count(data)",
    "OFF = {off}\nother = lambda data: len(data) + OFF",
    "class Count:\n def __call__(self, data): return len(data) + {off}\nother = Count()",
], ids=["helper", "constant", "object"])
def test_so_is_code_that_has_no_file(code):
    def start(off):
        text = PROGRAM.replace("{code}", code).format(off=off)
        return run(sys.executable, "-c", text).stdout.strip()

    check_follows(start)


@pytest.mark.parametrize("imported", ["at the start", "on first use"])
def test_a_rebuilt_extension_module_is_checked_afresh(imported):
    source = """#include <Python.h>
        static PyObject *count(PyObject *m, PyObject *o) { return PyLong_FromLong(PyObject_Size(o) + OFF); }
        static PyMethodDef methods[] = {{"count", count, METH_O}, {0}};
        static PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast", 0, -1, methods};
        PyObject *PyInit_fast(void) { return PyModule_Create(&module); }"""  # noqa: E501
    write("fast.c", source)
    code = "def other(data):\n import fast\n return fast.count(data)"
    write("main.py", PROGRAM.format(code=code + "\nimport fast" * (imported == "at the start")))

    @functools.lru_cache(maxsize=1)
    def build(off):
        run("cc", "-shared", "-fPIC", f"-I{sysconfig.get_path('include')}", f"-DOFF={off}",
            "fast.c", "-o", "fast.so")

    check_follows(lambda off: build(off) or run(sys.executable, "main.py").stdout.strip())


def started(other, **options):
    op = hwpick.Context("app", **options).dispatch("op")(len)
    op.variant("other")(other)
    op.calibrate_if_needed(bytes, max=8, budget_s=AMPLE_S, timer=steady_timer())
    return op


def count(data, off):
    return len(data) + off


@pytest.mark.parametrize("make", [lambda off: lambda data: count(data, off),
                                  lambda off: functools.partial(count, off=off)])
def test_operations_of_one_name_in_one_process_keep_their_own_verdicts(make):
    live = [started(make(off)) for off in (0, 1, 0, 1)]
    assert [op.eligible("other") for op in live] == [True, False, True, False]


def test_results_for_any_build_serve_other_code():
    assert not started(lambda data: -1, any_build=True).eligible("other")
    assert not started(len, any_build=True).eligible("other")


def test_a_shipped_profile_and_a_program_that_never_calibrates_keep_their_timings():
    started(lambda data: len(data))
    run(COMMAND, "merge", "--output", "fleet", hwpick.Context("app").profile_path)
    shipped = pathlib.Path("fleet").read_text()
    for options in {}, dict(no_default_profile=True, profile_text=shipped):
        op = hwpick.Context("app", **options).dispatch("op")(len)
        op.variant("other")(lambda data: data.__len__())
        assert op.explain(4).source == "measured"
    op.calibrate_if_needed(lambda n: pytest.fail("it measured again"), max=8)


def test_a_variable_that_differs_in_every_run_is_no_change():
    code = "import os\nPID = os.getpid()\nother = lambda data: len(data) + 0 * PID"
    write("main.py", PROGRAM.format(code=code))
    starts = [run(sys.executable, "main.py").stdout.split()[0] for _ in range(2)]
    assert starts == ["measured", "kept"]
