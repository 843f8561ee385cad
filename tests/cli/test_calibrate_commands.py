"""hwpick calibrate --variant. The commands print their cost, so no result rests on real timing."""

import fcntl
import math
import os
import pathlib
import pty
import select
import signal
import subprocess

import pytest
from conftest import BUILD, hwpick
from routing import PROFILE, explain, is_gone, objects, wait_until, winners

# They cross at 1000.
SMALL = "small=sh -c 'echo answer {size}; echo $((100 + 8 * {size}))'"
LARGE = "large=sh -c 'echo answer {size}; echo $((6100 + 2 * {size}))'"
# A calibration ends once it has learnt enough, and a stalled machine cannot use this much up.
NO_HURRY = ("--budget", "10min")


def arguments(*variants, sizes="1:1Mi", metric="stdout"):
    words = ["calibrate", "--profile", PROFILE, "--op", "sum", "--sizes", sizes, "--metric", metric]
    return words + [word for variant in variants for word in ("--variant", variant)]


def read_pid():
    path = pathlib.Path("pid")
    wait_until(lambda: path.exists() and path.read_text().endswith("\n"))
    return int(path.read_text())


def test_finds_the_crossover_and_prints_a_table():
    done = hwpick(*arguments(SMALL, LARGE))
    assert "small" in done.stdout and "large" in done.stdout and not done.stderr
    assert winners(1, 950, 1100, "1Mi") == ["small", "small", "large", "large"]
    assert explain(64)[0]["source"] == "measured"


def test_wrong_variant_is_excluded_until_its_command_is_edited():
    wrong = "large=sh -c 'echo answer $(({size} == 3 ? 0 : {size})); echo 1'"
    (result,) = objects(hwpick(*arguments(SMALL, wrong), "--check", "--json", *NO_HURRY, status=1))
    assert [each["variant"] for each in result["rejected"]] == ["large"]
    assert winners("1Mi", env={"HWPICK_DISPATCH": "sum:large"}) == ["small"]
    hwpick(*arguments(SMALL, wrong), "--no-check", status=1)
    hwpick(*arguments(SMALL, LARGE))
    assert winners("1Mi") == ["large"]


def test_a_variant_that_was_fixed_in_place_is_checked_afresh():
    script = pathlib.Path("large.sh")
    script.write_text("echo nonsense; echo 1")
    command = arguments(SMALL, "large=sh large.sh {size}", sizes="1:8") + ["--check"]
    hwpick(*command, status=1)
    script.write_text("echo answer $1; echo 1")
    hwpick(*command[:-1], "--no-check", status=1)
    hwpick(*command)
    assert winners(4) == ["large"]


def test_lines_before_the_cost_only_warn_unless_checked():
    command = arguments(SMALL, "other=sh -c 'echo hello {size}; echo 1'", sizes="1:8")
    assert "give --check" in hwpick(*command).stderr
    assert winners(4) == ["other"]
    assert not hwpick(*command, "--no-check").stderr
    assert "not both" in hwpick(*command, "--check", "--no-check", status=2).stderr


def test_a_cost_that_rounds_to_zero_at_small_sizes_is_accepted():
    coarse = "small=sh -c 'echo $(({size} / 10 * 80))'"
    hwpick(*arguments(coarse, "large=sh -c 'echo $((6000 + 2 * {size}))'"), *NO_HURRY)
    assert winners(1, 900, 1200, "1Mi") == ["small", "small", "large", "large"]


def test_with_wall_time_all_output_is_compared_however_long():
    def variant(name, first):
        return f"{name}=sh -c 'echo {first}; head -c 300000 /dev/zero; echo {{size}}'"

    variants = variant("a", "x"), variant("b", "x"), variant("c", "y")
    command = arguments(*variants, sizes="1:1", metric="wall")
    (result,) = objects(hwpick(*command, "--json", *NO_HURRY, status=1))
    assert [each["variant"] for each in result["rejected"]] == ["c"]


def test_words_are_split_as_posix_says_and_no_shell_runs():
    pathlib.Path("log.sh").write_text('printf "[%s]" "$@" >words; cat >input; echo 5')
    command = r"""a=sh log.sh 'a  b' "c \"d\" \x" e\ f '' $HOME ; * >g {size}x{size} {other}"""
    hwpick(*arguments(command, sizes="7:7"), stdin="not for the command")
    expected = r'[a  b][c "d" \x][e f][][$HOME][;][*][>g][7x7][{other}]'
    assert pathlib.Path("words").read_text() == expected
    assert pathlib.Path("input").read_text() == ""


def test_several_dimensions_have_their_own_placeholders():
    variants = "rows=sh -c 'echo $((10 + {m})) #{n}'", "columns=sh -c 'echo $((10 + {n})) #{m}'"
    hwpick(*arguments(*variants, sizes="1:64,1:64"), "--dims", "m,n")
    assert winners("2x60", "60x2") == ["rows", "columns"]


@pytest.mark.parametrize("is_reference", [False, True])
@pytest.mark.parametrize(
    "command, cause",
    [
        ("no-such-program {size}", "cannot start: 'no-such-program'"),
        ("sh -c 'echo out of cheese >&2; exit 3' {size}", "exited with status 3: out of cheese"),
        ("sh -c 'kill -KILL $$' {size}", "was killed by signal 9"),
        ("true {size}", "printed no number: its output is empty"),
        ("echo {size} ms", "printed no number: its last line is '1 ms'"),
        ("sh -c 'echo nan' {size}", "printed no number"),
        ("echo -{size}", "printed -1, but a time cannot be negative"),
    ],
)
def test_failing_command_is_bad_input_and_stores_nothing(command, cause, is_reference):
    variants = [f"bad={command}", SMALL] if is_reference else [SMALL, f"bad={command}"]
    done = hwpick(*arguments(*variants, sizes="1:1"), status=2)
    assert f"the variant 'bad' at size 1 {cause}" in done.stderr
    assert len(done.stderr.splitlines()) == 1 and not done.stdout and not PROFILE.exists()


@pytest.mark.parametrize(
    "variants, sizes, message",
    [
        (["true"], "1:2", "NAME=COMMAND"),
        (["a="], "1:2", "the command is empty"),
        (["=true"], "1:2", "has no name"),
        (["a=echo 'x"], "1:2", "a single quote is never closed"),
        (["a=true", "A=true"], "1:2", "already a variant 'a'"),
        (["a=true"], "9:1", "--sizes takes LO:HI"),
        (["a=true"], "5", "--sizes takes LO:HI"),
        (["a=true"], "1:2,1:2", "--dims"),
    ],
)
def test_bad_declaration_is_named(variants, sizes, message):
    assert message in hwpick(*arguments(*variants, sizes=sizes), status=2).stderr


def test_unusable_profile_is_found_before_anything_runs():
    command = arguments("a=touch ran{size}", sizes="1:1")
    PROFILE.write_text("not a profile\n")
    hwpick(*command, status=2)
    command[2] = PROFILE / "below-a-file"
    hwpick(*command, status=5)
    command[2] = "folder/"
    hwpick(*command, status=5)
    assert not pathlib.Path("ran1").exists() and not pathlib.Path("folder").exists()


def test_time_out_ends_the_command_and_its_children():
    stuck = "a=sh -c 'trap \"\" TERM; sleep 600 & echo $! >pid; wait' {size}"
    done = hwpick(*arguments(stuck), "--timeout", "1s", status=2)
    assert "timed out after 1.00 s" in done.stderr
    wait_until(lambda: is_gone(read_pid()))


def test_background_job_that_holds_the_output_open_is_not_waited_for():
    hwpick(*arguments("a=sh -c 'sleep 600 & echo $! >pid; echo {size}'", sizes="1:1"))
    wait_until(lambda: is_gone(read_pid()))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interrupt_keeps_what_was_finished_and_leaves_no_orphan(number):
    # Only closing in on the crossover asks for a size this near it.
    pathlib.Path("large.sh").write_text(
        "if [ $1 -gt 2700 ] && [ $1 -lt 3100 ]; then echo $$ >pid; exec sleep 600; fi\n"
        "echo answer $1; echo $((18100 + 2 * $1))"
    )
    running = subprocess.Popen(
        [BUILD / "hwpick", *arguments(SMALL, "large=sh large.sh {size}"), *NO_HURRY],
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    pid = read_pid()
    running.send_signal(number)
    assert running.wait(60) == -number and is_gone(pid)
    assert winners(10, 100000) == ["small", "large"]


def test_progress_shows_on_a_terminal():
    ours, theirs = pty.openpty()
    command = [BUILD / "hwpick", *arguments(SMALL, sizes="1:2")]
    subprocess.run(command, stderr=theirs, env={**os.environ, "TERM": "xterm"}, check=True)
    os.set_blocking(ours, False)
    shown = os.read(ours, 1 << 16)
    assert b"% sum: " in shown


def test_only_multiples_are_tried():
    command = arguments("a=sh -c 'echo {size} >>sizes; echo {size}'", sizes="10:1000:48")
    hwpick(*command, *NO_HURRY)
    tried = {int(line) for line in pathlib.Path("sizes").read_text().split()}
    assert tried == set(range(48, 961, 48))


def test_budget_that_allows_no_run_is_a_negative_verdict():
    assert "nothing was measured" in hwpick(*arguments(SMALL), "--budget", "1ns", status=1).stderr


def test_interrupt_before_any_timing_stores_nothing():
    command = arguments("a=sh -c 'echo $$ >pid; exec sleep 600' {size}")
    running = subprocess.Popen([BUILD / "hwpick", *command])
    pid = read_pid()
    running.terminate()
    assert running.wait(60) == -signal.SIGTERM and is_gone(pid) and not PROFILE.exists()


def test_no_command_runs_while_another_calibration_has_the_turn():
    command = [BUILD / "hwpick", *arguments("a=sh -c 'touch ran; echo {size}'", sizes="1:2")]
    with open(os.environ["HWPICK_LOCK"], "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        running = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert select.select([running.stderr], [], [], 60)[0]
        assert "waiting" in running.stderr.readline() and not pathlib.Path("ran").exists()
    assert running.wait(60) == 0 and winners(1) == ["a"]


def test_advice_for_output_that_may_differ_works_as_given():
    command = arguments("a=echo a {size}", "b=echo b {size}", sizes="1:1", metric="wall")
    advice = hwpick(*command, *NO_HURRY, status=1).stderr.split("give ")[1].splitlines()[0]
    hwpick(*command, *NO_HURRY, *advice.split())


def logging(name, cost, words="{m} {k}"):
    return f"{name}=sh -c 'echo {name} {words} >>log; echo $(({cost}))'"


def logged():
    return [line.split() for line in pathlib.Path("log").read_text().splitlines()]


@pytest.mark.parametrize("sizes", ["8:8,*,-0.5:0.25", "8:8,-0.5:0.25"])
def test_every_category_is_filled_in_by_name_and_reals_stay_in_their_range(sizes):
    words = '{n} "{kind}" {share}'
    quick = logging("b", '$(test "{kind}" = "x;y" && echo 5 || echo 500)', words)
    dims = "--dims", "n,kind:{p,x;y,q},share:real"
    hwpick(*arguments(logging("a", 50, words), quick, sizes=sizes), *dims, *NO_HURRY)
    assert {line[2] for line in logged()} == {"p", "x;y", "q"}
    shares = {float(line[3]) for line in logged()}
    assert len(shares) > 1 and all(-0.5 <= share <= 0.25 for share in shares)
    assert winners("8,p,0", "8,x;y,0", "8,q,0") == ["a", "b", "a"]


def test_no_run_is_outside_valid_or_where_not_even_to_find_a_budget():
    variants = logging("a", "100 + 8 * {m}"), logging("b", "10 + {m}")
    conditions = "--valid", "b=m % 48 == 0 && k == 3", "--where", "k < m && cpu.threads > 0"
    hwpick(*arguments(*variants, sizes="1:500,1:4"), "--dims", "m,k", *conditions)
    runs = [(name, int(m), int(k)) for name, m, k in logged()]
    assert all(k < m and (name == "a" or (m % 48, k) == (0, 3)) for name, m, k in runs)
    assert runs[1][0] == "b"
    assert winners("96x3", "97x3", "96x2") == ["b", "a", "a"]


def test_trial_runs_raise_one_size_at_a_time():
    words = "{a} {b} {c} {d} {e}"
    gives_up = f"v=sh -c 'echo {words} >>log; test $(wc -l <log) -lt 8 && echo 1'"
    hwpick(*arguments(gives_up, sizes=",".join(["1:1Mi"] * 5)), "--dims", "a,b,c,d,e", status=2)
    *products, again = [math.prod(map(int, line)) for line in logged()]
    assert again == products[-1]
    assert len(products) == 8 and all(a < b <= 16 * a for a, b in zip(products, products[1:]))


def test_only_listed_calls_are_made():
    pathlib.Path("calls.csv").write_text("k;m\n0,5;7\n1,5;4Ki\n2;64\n")
    command = arguments(logging("a", "100 + {m}"), logging("b", "300 + {m} / 2"))
    command[5:7] = "--calls", "calls.csv"
    assert not hwpick(*command, "--dims", "m,k:real", "--valid", "b=k < 2").stderr
    calls = {("7", "0.5"), ("4096", "1.5")}
    assert {tuple(line[1:]) for line in logged() if line[0] == "b"} == calls
    assert {tuple(line[1:]) for line in logged()} == calls | {("64", "2")}
    assert winners("7,0.5", "4096,1.5") == ["a", "b"]


def test_variants_get_the_same_changing_input_numbers():
    variants = [logging(name, "{size}", "{input}") for name in "ab"]
    hwpick(*arguments(*variants, sizes="1:64"), *NO_HURRY)
    a, b = [{int(line[1]) for line in logged() if line[0] == name} for name in "ab"]
    assert len(a & b) > 5 and max(a | b) < 2**31


@pytest.mark.parametrize(
    "sizes, options, message",
    [
        ("1:2,a,0:1", [], "--sizes takes * for all"),
        ("1:2,*,1:0", [], "not '1:0' for x"),
        ("1:2,*,0:nan", [], "finite"),
        ("1:2", [], "gives 1 range"),
        ("1:2,0:1", ["--where", "kind == 'c'"], "'c'"),
        ("1:2,0:1", ["--where", "y > 1"], "unknown name 'y'"),
        ("1:2,0:1", ["--where", "n > 5"], "where"),
    ],
)
def test_bad_range_or_condition_runs_nothing(sizes, options, message):
    command = arguments("a=touch ran {n} {kind} {x}", sizes=sizes)
    assert message in hwpick(*command, "--dims", "n,kind:{a,b},x:real", *options, status=2).stderr
    assert not pathlib.Path("ran").exists() and not PROFILE.exists()


def test_a_budget_that_ends_below_the_largest_size_is_warned_of():
    slow = "a=sh -c 'sleep $(({size} / 2000)).01; echo {size}'"
    done = hwpick(*arguments(slow, sizes="1:1Gi"), "--budget", "3s")
    assert "time ran out before size 1073741824" in done.stderr
