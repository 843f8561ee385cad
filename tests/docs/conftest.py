"""These tests share the environment of tests/cli, and most run once for each page."""

import pathlib
import sys

import pytest

sys.path.append(str(pathlib.Path(__file__).resolve().parents[1]))
pytest.register_assert_rewrite("cli.conftest")

from cli.conftest import clean_environment  # noqa: E402, F401
from manual import PAGES  # noqa: E402


@pytest.fixture(params=PAGES, ids=lambda page: page.name)
def page(request):
    return request.param
