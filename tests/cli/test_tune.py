"""hwpick tune, on commands whose costs are arithmetic."""

import json
import os
import pathlib
import shutil
import signal
import subprocess
import time

import pytest
from conftest import BUILD, SANITIZED, hwpick, run

GRID = ["--param", "x=1:12", "--param", "y=1:12"]
BOWL = "echo $((10 + (x - 7) * (x - 7) + 2 * (y - 4) * (y - 4)))"


def shell(script=BOWL):
    """Each run adds its configuration to the file `runs`."""
    return ["--metric", "stdout", "--", "sh", "-c", f"x={{x}} y={{y}}; echo $x,$y >>runs; {script}"]


def tune(*arguments, **options):
    return json.loads(hwpick("tune", "--json", *arguments, **options).stdout)


def take_runs():
    path = pathlib.Path("runs")
    runs = path.read_text().split() if path.exists() else []
    path.unlink(missing_ok=True)
    return runs


def test_finds_the_optimum_and_counts_distinct_configurations():
    result = tune(*GRID, "--budget", 30, "--seed", 1, *shell())
    assert (result["best"], result["cost"]) == ({"x": 7, "y": 4}, 10)
    assert result["evaluations"] == len(set(take_runs())) == 30
    assert (result["ended"], result["space_size"], result["no_effect"]) == ("budget", 144, [])


def test_a_seed_repeats_a_search_and_another_does_not():
    searches = []
    for seed in (1, 1, 2):
        tune(*GRID, "--budget", 15, "--seed", seed, *shell())
        searches.append(take_runs())
    assert searches[0] == searches[1] != searches[2]


def test_every_constraint_holds_and_a_small_space_ends_early():
    result = tune(*GRID, "--where", "x * y == 12 || x == 99", "--where", "x < y", *shell())
    assert set(take_runs()) == {"1,12", "2,6", "3,4"}
    assert (result["evaluations"], result["ended"]) == (3, "exhausted")


def test_candidates_are_the_only_configurations_and_a_time_column_is_no_parameter():
    pathlib.Path("c.csv").write_text("x;y;Time (ms)\n1;1;0,5\n7;5;9\n7;5;9\n2;4;\n")
    result = tune("--candidates", "c.csv", *shell())
    assert result["best"] == {"x": 7, "y": 5}
    assert set(take_runs()) == {"1,1", "7,5", "2,4"}


def test_a_slip_in_a_column_of_numbers_is_pointed_out():
    table = pathlib.Path("c.csv")
    table.write_text('x,y\n1,1\n2,1\n"1,024",1\n')
    assert "c.csv:4: 'x' is mostly" in hwpick("tune", "--candidates", table, *shell()).stderr
    table.write_text("x,y\n1,1\n2,\n")
    done = hwpick("tune", "--candidates", table, *shell(), status=2)
    assert "c.csv:3: 'y' has no value" in done.stderr


def test_values_reach_the_command_and_the_json_as_written():
    values = {"a": "$(touch owned) {b}", "b": "010", "c": 0.25, "d": -3, "e": "1.50"}
    params = [f"--param={name}={value}" for name, value in values.items()]
    command = """sh -c 'printf "%s|" "$@" >seen' - {a} {b} {c} {d} {e}"""
    assert tune(*params, "--", command)["best"] == values
    assert pathlib.Path("seen").read_text() == "$(touch owned) {b}|010|0.25|-3|1.50|"


@pytest.mark.parametrize("fault", ["exit 3", "kill -SEGV $$", "sleep 60", "echo nan; exit"])
def test_a_fault_fails_that_configuration_only(fault):
    space = ["--param", "x=1:3", "--param", "y=1", "--timeout", "2s"]
    result = tune(*space, *shell(f"if [ $x = 1 ]; then {fault}; fi; echo $x"))
    assert (result["best"]["x"], result["failures"], result["evaluations"]) == (2, 1, 3)


def test_a_failed_build_or_a_wrong_result_never_wins():
    pathlib.Path("right").write_text("42\n")
    build = "sh -c '[ {x} != 1 ] && echo {x} >built'"
    script = "x=$(cat built); echo $((x == 2 ? 41 : 42)); echo $x"
    steps = ["--build", build, "--expect", "right", "--check", "test {x} != 3"]
    result = tune("--param", "x=1:6", *steps, "--metric", "stdout", "--", "sh", "-c", script)
    assert (result["best"], result["cost"], result["failures"]) == ({"x": 4}, 4, 3)


def test_nothing_working_is_a_negative_verdict():
    done = hwpick("tune", *GRID, "--budget", 8, "--json", *shell("echo why >&2; exit 1"), status=1)
    assert json.loads(done.stdout)["best"] is None
    assert "status 1: why" in done.stderr and "no configuration worked" in done.stderr


def test_the_default_is_measured_first_and_compared():
    result = tune(*GRID, "--budget", 30, "--default", "x=5,y=2", *shell())
    assert take_runs()[0] == "5,2"
    assert (result["default_cost"], result["speedup"]) == (22, 2.2)


def test_maximize_reports_the_score_as_printed():
    result = tune(*GRID, "--budget", 30, "--maximize", *shell("echo $((x * y))"))
    assert (result["best"], result["cost"]) == ({"x": 12, "y": 12}, 144)


def test_a_parameter_with_no_effect_is_named():
    done = hwpick("tune", *GRID, "--param", "z=1,2", "--budget", 30, *shell("echo $x"))
    assert "'y' had no effect" in done.stderr and "the command has no {z}" in done.stderr
    assert "'x'" not in done.stderr


def test_a_time_budget_ends_a_search_that_has_no_other():
    result = tune("--param", "x=1:1000", "--param", "y=1:1000", "--time", "300ms", *shell())
    assert result["ended"] == "time" and result["evaluations"] >= 1


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_journal_resumes_as_if_nothing_had_happened(how):
    command = shell(f"while [ -e stall ] && [ $(wc -l <runs) -gt 12 ]; do sleep .05; done; {BOWL}")
    search = [*GRID, "--budget", "25", "--finalists", "0"]
    whole = tune(*search, *command)
    expected = take_runs()

    pathlib.Path("stall").touch()
    search += ["--journal", "j"]
    with subprocess.Popen([BUILD / "hwpick", "tune", *search, *command]) as process:
        while not os.path.exists("runs") or len(pathlib.Path("runs").read_text().split()) < 13:
            assert process.poll() is None
            time.sleep(0.01)
        assert "another search" in hwpick("tune", *search, *command, status=5).stderr
        process.send_signal(how)
    assert process.returncode == -how
    os.remove("stall")
    take_runs()
    with open("j", "a") as journal:
        journal.write('{"config":{"x":"1')

    assert tune(*search, *command) == {**whole, "resumed": 12}
    assert take_runs() == expected[12:]
    *lines, winner = [json.loads(line) for line in open("j")]
    assert len(lines) == 26 and winner["winner"] and winner["cost"] == whole["cost"]


def test_early_runs_with_no_number_are_not_repeated_once_another_has_printed_one():
    search = [*GRID, "--budget", 10, "--finalists", 0, "--journal", "j"]
    command = shell(f"[ $(wc -l <runs) -le 2 ] || {BOWL}")
    whole = tune(*search, *command)
    assert (whole["failures"], len(take_runs())) == (2, 10)
    assert tune(*search, *command) == {**whole, "resumed": 10}
    assert not take_runs()


def test_a_failure_in_the_finals_outlasts_a_resume():
    search = ["--param", "x=1:5", "--param", "y=1", "--journal", "j"]
    command = shell("[ $(grep -c ^1, runs) -lt 2 -o $x != 1 ] && echo $x")
    for _ in range(2):
        assert tune(*search, *command)["best"]["x"] == 2
        runs = take_runs()
    assert "1,1" not in runs


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda text: text.replace('"hardware":"', '"hardware":"other'), "was measured on other"),
        (lambda text: text.replace('"commands":"', '"commands":"0'), "another command"),
        (lambda text: text.replace('journal":1', 'journal":2'), "journal format 2 is newer"),
        (lambda text: text.replace('"cost"', "cost", 1), "j:2: "),
        (lambda text: text.replace("\n", "\r"), "end with a line feed"),
        (lambda text: "my notes", "is not a journal"),
    ],
)
def test_a_journal_that_does_not_fit_is_refused_and_kept(change, message):
    arguments = [*GRID, "--budget", 3, "--journal", "j", *shell()]
    tune(*arguments)
    journal = pathlib.Path("j")
    text = change(journal.read_text())
    journal.write_text(text)
    assert message in hwpick("tune", *arguments, status=2).stderr
    assert journal.read_bytes() == text.encode()


def test_a_warm_start_begins_at_another_devices_best():
    tune(*GRID, "--budget", 30, "--journal", "j", *shell())
    pathlib.Path("w.csv").write_text("y,x,time_ms\n1,1,5.5\n2,9,0.5\n3,3,\n99,99,0.1\n")
    assert tune(*GRID, "--budget", 1, "--warm", "j", *shell())["best"] == {"x": 7, "y": 4}
    assert tune(*GRID, "--budget", 1, "--warm", "w.csv", *shell())["best"] == {"x": 9, "y": 2}


def test_the_winner_is_saved_as_a_policy_row():
    target = ["--profile", "p", "--device", "NVIDIA H100 PCIe"]
    tune(*GRID, "--budget", 30, "--save", "bowl", *target, *shell())
    assert "x=7" in pathlib.Path("p").read_text()


@pytest.mark.parametrize(
    "text, path, status", [("my notes\n", "p", 2), ("hwpick-profile 99\n", "p", 2), ("", "p/q", 5)]
)
def test_a_profile_that_cannot_take_the_winner_is_refused_before_the_search(text, path, status):
    pathlib.Path("p").write_text(text)
    hwpick("tune", *GRID, "--save", "bowl", "--profile", path, *shell(), status=status)
    assert not take_runs()
    assert pathlib.Path("p").read_text() == text


def test_a_kernel_that_is_nearly_a_stored_one_gets_a_warning():
    def save(kernel):
        return hwpick("tune", *GRID, "--budget", 1, "--save", kernel, "--profile", "p", *shell())

    assert not any("warning" in save(kernel).stderr for kernel in ("bowl", "bowl", "saucer"))
    assert "'bowls' will be a new kernel; did you mean 'bowl'?" in save("bowls").stderr


@pytest.mark.parametrize(
    "values, warns", [("1..1Ki", True), ("1-1Ki", True), ("1.5", False), ("1-2,3-4", False)]
)
def test_a_range_in_another_notation_gets_a_warning(values, warns):
    done = hwpick("tune", "--param", f"x={values}", "--", "true", "{x}")
    assert ("a range is written" in done.stderr) == ("written 1:1Ki" in done.stderr) == warns


def test_an_empty_file_can_take_the_winner():
    pathlib.Path("p").touch()
    tune(*GRID, "--budget", 2, "--save", "bowl", "--profile", "p", *shell())
    assert "tuned bowl" in pathlib.Path("p").read_text()


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["--where", "x > 12"], "the space is empty"),
        (["--where", "xx > 1"], "did you mean 'x'"),
        (["--param", "x=3"], "two parameters are named 'x'"),
        (["--param", "z="], "'z'"),
        (["--param", "z=8:1"], "a range must rise"),
        (["--param", "z=1:9G"], "room for only"),
        (["--param", "z"], "NAME=VALUES"),
        (["--default", "x=1"], "no value for 'y'"),
        (["--default", "x=1,y=13"], "'13' is not a value of 'y'"),
        (["--build", "make N={xx}"], "{xx} names no parameter; did you mean 'x'"),
        (["--build", "./absent"], "the build cannot start"),
        (["--budget", "0"], "at least 1"),
        (["--warm", "absent.csv"], "absent.csv"),
        (["--save", "k"], "--save needs"),
        (["--save", "k", "--profile", "p", "--when", "sise > 1"], "sise"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(arguments, message):
    assert message in hwpick("tune", *GRID, *arguments, *shell(), status=2).stderr
    assert not take_runs()


def test_a_command_that_prints_no_number_is_refused_early():
    done = hwpick("tune", *GRID, *shell("echo took 3 ms"), status=2)
    assert "printed no number: its last line is 'took 3 ms'" in done.stderr
    assert len(take_runs()) == 3


needs_mpi = pytest.mark.skipif(
    SANITIZED or not shutil.which("mpirun") or not (BUILD / "hwpick-mpi.so").exists(),
    reason="needs Open MPI, and a build without sanitizers, which it does not pass",
)


def mpirun(*groups, status=0):
    """Each group is a count of ranks and their arguments."""
    command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    for count, arguments in groups:
        command += ["-n", count, BUILD / "hwpick", "tune", "--json", *arguments, ":"]
    done = run(*command[:-1], status=status, env={"OMPI_MCA_btl": "self,vader"})
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr


@needs_mpi
def test_ranks_share_one_search_and_repeat_nothing():
    both_work = "touch {rank}; until [ -e 0 -a -e 1 ]; do sleep .01; done"
    search = [*GRID, "--budget", 40, "--finalists", 0, "--journal", "j"]
    (result,), _ = mpirun((2, [*search, *shell(f"{both_work}; {BOWL}")]))
    runs = take_runs()
    assert len(runs) == len(set(runs)) == result["evaluations"] == 40
    assert (result["best"], result["ranks"], result["failures"]) == ({"x": 7, "y": 4}, 2, 0)


@needs_mpi
def test_ranks_on_unlike_hardware_search_apart():
    search = [*GRID, "--budget", 10, "--journal", "j", *shell("echo 1{rank}")]
    results, _ = mpirun((1, ["--device", "a100", *search]), (1, ["--device", "h100", *search]))
    found = {(r["hardware"].split()[-1], r["cost"], r["evaluations"]) for r in results}
    assert found == {("a100", 10, 10), ("h100", 11, 10)}
    assert len(list(pathlib.Path().glob("j.*"))) == 2


@needs_mpi
def test_a_leader_that_cannot_start_releases_the_other_ranks():
    pathlib.Path("j").write_text("my notes")
    _, errors = mpirun((2, [*GRID, "--journal", "j", *shell()]), status=2)
    assert "is not a journal" in errors and not take_runs()


def test_without_the_mpi_module_only_a_launch_on_several_ranks_is_refused():
    program = shutil.copy(BUILD / "hwpick", ".")
    arguments = [*GRID, "--budget", 2, *shell()]
    launched = {"SLURM_STEP_NUM_TASKS": "2"}
    assert "without MPI" in run(program, "tune", *arguments, env=launched, status=5).stderr
    run(program, "tune", "--no-mpi", *arguments, env=launched)
    run(program, "tune", *arguments, env={"SLURM_NTASKS": "2"})
