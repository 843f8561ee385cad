"""The installed man page."""

import re

import pytest
from cli.conftest import SOURCE, run


@pytest.fixture
def page(full_prefix):
    return full_prefix / "share/man/man1/hwpick.1"


def rendered(page):
    return run("groff", "-man", "-Tascii", "-P-cbou", "-rLL=300n", page).stdout


def helps(*command):
    """The words and the help of each command that does something."""
    text = run(*command, "--help").stdout
    listed = re.search(r"^Commands:\n(.*?)\n\n", text, re.M | re.S)
    if not listed:
        yield command[1:], text
    for line in listed[1].splitlines() if listed else []:
        yield from helps(*command, line.split()[0])


def test_groff_has_no_complaint(page):
    assert run("groff", "-man", "-ww", "-z", page).stderr == ""


def test_each_command_has_all_that_its_help_says(page, full_prefix):
    sections = re.split(r"^   hwpick (.*)\n", rendered(page), flags=re.M)
    sections = dict(zip(sections[1::2], sections[2::2]))
    commands = dict(helps(full_prefix / "bin/hwpick"))
    assert ("gate", "check") in commands
    for words, text in commands.items():
        said = re.sub(r"^(Usage:|Options:|  --help .*)", "", text, flags=re.M)
        assert " ".join(said.split()) in " ".join(sections[" ".join(words)].split())


def test_it_has_the_version(page, full_prefix):
    assert run(full_prefix / "bin/hwpick", "--version").stdout.strip() in rendered(page)


def test_it_has_each_variable_that_the_library_reads(page):
    read = set(re.findall(r'"(HWPICK_\w+)"', (SOURCE / "src/base/env.c").read_text()))
    assert "HWPICK_DISPATCH" in read
    assert set(re.findall(r"^ +(HWPICK_\w+)$", rendered(page), re.M)) == read
