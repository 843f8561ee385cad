"""Every fenced block of the manual runs, unless exceptions.py says where it does or why it cannot.

A page is one shell session in a scratch folder. pages/PAGE.sh may define `before` and `after`,
which run around the page's commands, and use its other blocks through the functions of session.sh.
"""

import pathlib
import re
import shlex

import pytest
from cli.conftest import BUILD, SOURCE, run
from exceptions import LANGUAGES_RUN_ELSEWHERE, MEASURED, NOT_RUN, RUN_ELSEWHERE
from manual import PAGES, Page

HERE = pathlib.Path(__file__).resolve().parent
EXCEPTIONS = [*RUN_ELSEWHERE, *NOT_RUN]


def is_excepted(command):
    return any(re.match(pattern, command) for pattern in EXCEPTIONS)


def commands_to_run(page):
    for block in page.blocks:
        for command, shown in block.commands():
            if shown and f"{page.name}/{block.name}" in MEASURED:
                shown = shown.splitlines()[0] + "\n...\n"
            if not is_excepted(command):
                yield command, shown


def script_for(page, commands):
    lines = [f". {shlex.quote(str(HERE / 'session.sh'))} {page.name}", "before"]
    for number, (command, _) in enumerate(commands):
        # `set -e` alone overlooks a failure on the left of &&.
        lines += [f"{{ {command}", f"}} >blocks/{number}.out", f"succeeded {shlex.quote(command)}"]
    return "\n".join([*lines, "after"])


def pattern_for(shown):
    return "".join(r"(.*\n)*" if x == "..." else re.escape(x + "\n") for x in shown.splitlines())


def unaccounted(page):
    used = pathlib.Path("blocks/used").read_text().split()
    return [
        block.name
        for block in page.blocks
        if not block.commands()
        and block.name not in used
        and f"{page.name}/{block.name}" not in EXCEPTIONS
        and f"{page.name}/{block.language}" not in LANGUAGES_RUN_ELSEWHERE
    ]


def work_through(page):
    folder = pathlib.Path("blocks")
    folder.mkdir()
    (folder / "used").touch()
    for block in page.blocks:
        (folder / f"{block.name}.block").write_text(block.text)
    commands = list(commands_to_run(page))
    places = {"SOURCE": str(SOURCE), "BUILD": str(BUILD.resolve())}
    run("bash", "-c", script_for(page, commands), env=places)
    for number, (command, shown) in enumerate(commands):
        printed = (folder / f"{number}.out").read_text()
        assert not shown or re.fullmatch(pattern_for(shown), printed), f"$ {command}\n{printed}"
    assert not unaccounted(page), f"nothing runs {unaccounted(page)}"


def test_the_page_works_as_written(page):
    work_through(page)


@pytest.mark.parametrize(
    "block, complaint",
    [
        ("```sh\nhwpick probe --no-such-option\n", "no-such-option"),
        ("```sh\nfalse && true\n", "failed: false && true"),
        ("```sh\nfalse | true\n", "failed"),
        ("```console\n$ echo one\ntwo\n", "echo one"),
        ("```c\nint unused;\n", "nothing runs"),
        ("```\nhwpick-profile 1\n", "nothing runs"),
    ],
)
def test_a_wrong_or_unused_block_fails(block, complaint, tmp_path):
    (tmp_path / "new.md").write_text(f"# New\n\n{block}```\n")
    with pytest.raises(AssertionError, match=re.escape(complaint)):
        work_through(Page(tmp_path / "new.md"))


def targets_in_ci():
    targets = re.findall(r"^ *make ([\w-]+)", (SOURCE / ".ci/run").read_text(), re.M)
    rules = dict(re.findall(r"^([\w-]+):(.*)", (SOURCE / "Makefile").read_text(), re.M))
    return {each for target in targets for each in [target, *rules[target].split()]}


def test_what_is_left_to_another_test_is_run_by_ci():
    for target, file, proof in [*RUN_ELSEWHERE.values(), *LANGUAGES_RUN_ELSEWHERE.values()]:
        assert target in targets_in_ci()
        assert [text for text in proof if text not in (SOURCE / file).read_text()] == [], file
    assert (SOURCE / "bindings/rust/README.md").read_text() == (SOURCE / "docs/rust.md").read_text()
    assert "cargo test --quiet --doc" in (SOURCE / "scripts/rust-test.sh").read_text()


def test_no_exception_outlives_its_block():
    names = {f"{page.name}/{block.name}" for page in PAGES for block in page.blocks}
    commands = [command for page in PAGES for command in page.commands()]
    for key in [*EXCEPTIONS, *MEASURED]:
        assert key in names or any(re.match(key, command) for command in commands), key
    for scene in HERE.glob("pages/*.sh"):
        assert scene.stem in [page.name for page in PAGES]
