"""A tuning journal answers only for the program that it measured."""

import json
import os
import pathlib

import pytest
from conftest import hwpick, run

BOWL = '#include <stdio.h>\n#include <stdlib.h>\n{top}\nint main(int n, char **v) {{ int d = {x} - {best}; printf("%d\\n", 1000 + d * d); }}\n'  # noqa: E501


def write(name, text):
    path = pathlib.Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    path.chmod(0o755 if text.startswith("#!") else 0o644)


def script(best):
    return f"#!/bin/sh\necho $1 >>runs\necho $((1000 + ($1 - {best}) * ($1 - {best})))\n"


def tune(*arguments, finalists=0, values="1:3"):
    """The costs hardly differ, and nothing is run twice, so only the files can tell."""
    search = "--param", f"x={values}", "--metric", "stdout", "--finalists", finalists
    result = json.loads(hwpick("tune", *search, "--journal", "j", "--json", *arguments).stdout)
    return result["best"]["x"], result["resumed"]


def check_follows(make, *command, **options):
    make(1)
    assert tune(*command, **options) == (1, 0)
    make(1)
    assert tune(*command, **options) == (1, 3)
    before = pathlib.Path("j").read_text()
    make(3)
    assert tune(*command, **options) == (3, 0)
    assert pathlib.Path("j.old1").read_text() == before
    assert tune(*command, **options) == (3, 3)


@pytest.mark.parametrize(
    "command",
    [
        "bin/k {x}",
        "k {x}",
        "sh bin/k {x}",
        "env A=b k {x}",
        "sh -c 'cd bin && ./k {x} 2>>log; true'",
        "bin/wrapper {x}",
    ],
)
def test_a_script_is_found_however_it_is_named(command, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.getcwd()}/bin:{os.environ['PATH']}")
    write("bin/wrapper", '#!/bin/sh\nhere=$(dirname "$0")\nexec "$here/k" "$@"\n')
    check_follows(lambda best: write("bin/k", script(best)), "--", command)


def test_a_module_that_a_script_imports_counts():
    cost = "print((int(sys.argv[1]) - BEST)**2)"
    write("main.py", f"import sys\nfrom kernels.bowl import BEST\n{cost}")
    command = "--", "python3 -BS main.py {x}"
    check_follows(lambda best: write("kernels/bowl.py", f"BEST = {best}"), *command)


def test_a_header_counts_and_what_the_build_writes_does_not():
    write("k.c", BOWL.format(top='#include "best.h"', x="X", best="BEST"))
    command = "--build", "cc -DX={x} -Iinclude k.c -o k", "--", "./k"
    check_follows(lambda best: write("include/best.h", f"#define BEST {best}"), *command)


def test_a_library_that_the_program_links_counts():
    def make(best):
        write("best.c", f"int best(void) {{ return {best}; }}")
        run("cc", "-shared", "-fPIC", "best.c", "-o", "libbest.so")

    make(1)
    write("k.c", BOWL.format(top="int best(void);", x="atoi(v[1])", best="best()"))
    run("cc", "k.c", "-o", "k", "-L.", "-lbest", "-Wl,-rpath,$ORIGIN")
    check_follows(make, "--", "./k {x}")


def test_a_source_that_nothing_names_shows_in_the_built_program():
    command = "--build", "sh -c 'cat *.in >k; chmod +x k; : {x}'", "--", "./k {x}"
    check_follows(lambda best: write("hidden.in", script(best)), *command)


def test_a_build_that_never_repeats_itself_is_no_change():
    write("k.in", script(1))
    command = "--build", "sh -c '(cat *.in; echo \"#$$\") >k; chmod +x k; : {x}'", "--", "./k {x}"
    assert [tune(*command), tune(*command)] == [(1, 0), (1, 3)]


def test_a_change_that_no_file_shows_is_found_by_running(monkeypatch):
    command = "--", "sh -c 'echo $((1 + ({x} - BEST) * ({x} - BEST)))'"
    check_follows(lambda best: monkeypatch.setenv("BEST", str(best)), *command, finalists=1)


def test_a_journal_that_records_no_files_is_put_to_the_test():
    def forget_files():
        lines = [json.loads(line) for line in open("j")]
        write("j", "".join(json.dumps({**line, "files": 0}) + "\n" for line in lines))

    write("k", "#!/bin/sh\necho $1")
    tune("--", "./k {x}")
    forget_files()
    assert tune("--", "./k {x}") == (1, 3)
    write("k", "#!/bin/sh\necho $((4 - $1))")
    assert tune("--", "./k {x}") == (3, 0)


def test_a_program_that_is_rebuilt_during_the_search_is_not_taken_for_an_output():
    rebuild = 'if [ $(wc -l <runs) = 4 ]; then cp ne*t "$0.new"; mv "$0.new" "$0"; fi\n'
    write("k", script(1) + rebuild)
    write("next", script(2))
    tune("--", "./k {x}", values="1:6")
    assert tune("--", "./k {x}", values="1:6") == (2, 0)


def test_no_configuration_outside_the_space_is_run_again():
    write("k", script(1))
    tune("--", "./k {x}")
    os.remove("runs")
    assert tune("--where", "x > 2", "--", "./k {x}", finalists=1) == (3, 1)
    assert set(pathlib.Path("runs").read_text().split()) == {"3"}


def test_a_longer_time_limit_lifts_a_time_out():
    write("k", "#!/bin/sh\n[ $1 = 1 -a -e slow ] && sleep 60\necho $1")
    write("slow", "")
    assert tune("--timeout", "1s", "--", "./k {x}") == (2, 0)
    os.remove("slow")
    assert tune("--timeout", "1s", "--", "./k {x}") == (2, 3)
    assert tune("--", "./k {x}") == (1, 2)
