"""Where things are, and how the tests run a program in a copy of what 0.1 stored."""

import json
import os
import pathlib
import shutil
import subprocess

import pytest

HERE = pathlib.Path(__file__).resolve().parent
SOURCE = HERE.parents[1]
INCLUDE = SOURCE / "include"
BUILD = pathlib.Path(os.environ.get("HWPICK_BUILD", SOURCE / "build"))
RELEASES = sorted(path.parent for path in HERE.glob("*/program.c"))

each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("HWPICK_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HWPICK_LOCK", str(tmp_path / "lock"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    shutil.copytree(HERE / "0.1/stored", tmp_path / "stored")
    monkeypatch.chdir(tmp_path / "stored")


def run(*command, status=0, **variables):
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, env={**os.environ, **variables})
    assert done.returncode == status, done.stdout + done.stderr
    return done


def hwpick(line, *words, status=0, **variables):
    """On the captured machine, unless HWPICK_MACHINE is given. Empty is this one."""
    variables = {"HWPICK_MACHINE": "machine.capture", **variables}
    return run(BUILD / "hwpick", *line.split(), *words, status=status, **variables)


def ask(line, *words, **options):
    return [json.loads(row) for row in hwpick(line, *words, **options).stdout.splitlines()]


def compiled(source, output):
    link = [f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lhwpick", "-lm"]
    run("cc", "-std=c11", "-O1", "-Werror", "-I", INCLUDE, source, "-o", output, *link)
    return pathlib.Path(output).resolve()
