"""These tests use the installed package, in an environment apart from the user's own files."""

import os

import hwpick
import pytest


@pytest.fixture(autouse=True)
def clean_environment(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith("HWPICK_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HWPICK_LOCK", str(tmp_path / "lock"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def context(clean_environment):
    return hwpick.Context("app")
