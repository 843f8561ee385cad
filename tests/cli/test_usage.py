"""Help, options, exit statuses and output that stays text."""

import subprocess

import pytest
from conftest import BUILD, hwpick
from routing import PROFILE, import_csv, table


def test_help_and_version_go_to_stdout():
    assert "calibrate" in hwpick("--help").stdout
    assert hwpick("--version").stdout.startswith("hwpick 0.")
    assert "--plugin LIB" in hwpick("calibrate", "--help").stdout
    assert hwpick("help", "explain").stdout == hwpick("explain", "-h").stdout


def test_no_command_is_bad_usage():
    done = hwpick(status=2)
    assert not done.stdout and "Usage" in done.stderr


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("calibrat", "did you mean 'calibrate'?"),
        ("explain --profle p", "did you mean '--profile'?"),
        ("explain --profile", "--profile needs a value"),
        ("explain --profile --json", "--profile needs a value"),
        ("explain --profile=", "--profile takes FILE"),
        ("explain --op a --op b", "--op is given twice"),
        ("explain --json=yes", "--json takes no value"),
        ("explain --calls -1", "--calls takes a whole number"),
        ("explain --calls 1 --calls 2", "--calls is given twice"),
        ("explain --calls c.csv", "needs --op"),
        ("explain --op a --calls c.csv 5", "not both"),
        ("explain --op a --decimal comma", "--decimal goes with --calls"),
        ("evaluate --op a", "--from TIMINGS.csv"),
        ("calibrate --from a --op x --where n>1", "--where does not go with --from"),
        ("calibrate --plugin a --valid a=1", "--valid does not go with --plugin"),
        ("calibrate --op x --variant a=true --sizes 1:2 --calls c.csv", "not both"),
        ("explain 5", "needs --op"),
        ("explain", "give --profile"),
        ("calibrate --profile p", "exactly one of"),
        ("calibrate --from a --plugin b", "exactly one of"),
        ("calibrate --from a", "--from needs --op"),
        ("calibrate --from a --op x stray", "unexpected argument 'stray'"),
        ("calibrate --from a --op x --budget 1s", "--budget does not go with --from"),
        ("calibrate --plugin a --budget 0", "a time above 0"),
        ("calibrate --plugin a --budget 3weeks", "a time above 0"),
        ("calibrate --op x --variant a=true", "needs --sizes"),
        ("calibrate --op x --variant a=true --metric cpu", "wall|stdout"),
    ],
)
def test_misuse_is_named(arguments, message):
    done = hwpick(*arguments.split(), status=2)
    assert message in done.stderr and not done.stdout


def test_values_may_follow_an_equals_sign_and_operands_a_double_dash():
    import_csv(table())
    assert "large" in hwpick("explain", f"--profile={PROFILE}", "--op=sum", "--", "1M").stdout
    done = hwpick("explain", f"--profile={PROFILE}", "--op=sum", "--", "--json", status=2)
    assert "'--json' is not a size" in done.stderr


def test_control_characters_never_reach_the_terminal():
    done = hwpick("\x1b[2J\x9b\udcff", status=2)
    assert "unknown command '?[2J???'" in done.stderr


def test_failure_to_write_results_is_a_system_failure():
    with open("/dev/full", "w") as full:
        done = subprocess.run([BUILD / "hwpick", "--help"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 5 and b"standard output" in done.stderr
