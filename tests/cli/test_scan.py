"""The example scanner and its demo, on small trees whose matches are counted here too."""

import os
import random
import re

import pytest
from conftest import BUILD, SOURCE, run

SCAN = BUILD / "examples" / "scan"
JOB_BYTES = 4 << 20


def scan(*arguments, **options):
    return run(SCAN, "--no-calibrate", *arguments, **options)


def counts(done):
    rows = (line.split("\t") for line in done.stdout.splitlines()[:-1])
    return {name: int(count) for count, name in rows}


def occurrences(text, patterns):
    return sum(len(re.findall(b"(?=" + re.escape(p.encode()) + b")", text)) for p in patterns)


def table(done):
    """The matches and jobs routed of each row that --compare printed."""
    rows = re.findall(r"^(\S+) +[\d.]+ +[\d.]+ +[\d.]+x +(\d+) *(\d*)$", done.stdout, re.M)
    return {name: (int(matches), int(jobs or 0)) for name, matches, jobs in rows}


@pytest.fixture
def tree(tmp_path):
    generator = random.Random(1)
    texts = {}
    for size in (7, 100, 5000, 70000):
        name = f"tree/{size % 3}/{size}.txt"
        texts[name] = b"abca" + bytes(generator.choices(b"abc\0\xff", k=size))
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(texts[name])
    return texts


def test_counts_overlapping_matches_in_each_file(tree):
    done = scan("-e", "aa", "-e", "abca", "-e", "aa", "tree")
    assert counts(done) == {name: occurrences(text, ["aa", "abca"]) for name, text in tree.items()}
    total = sum(map(len, tree.values()))
    assert done.stdout.endswith(f"of 2 patterns in 4 files, {total} bytes\n")


def test_every_variant_finds_the_same_matches(tree):
    rows = table(scan("--compare", "-e", "abca", "-e", "b", "tree"))
    assert {"routed", "learning", "scalar"} <= rows.keys()
    expected = sum(occurrences(text, ["abca", "b"]) for text in tree.values())
    assert {matches for matches, _ in rows.values()} == {expected}
    assert sum(jobs for _, jobs in rows.values()) == len(tree)


def test_an_override_takes_every_job(tree):
    rows = table(scan("--compare", "tree", env={"HWPICK_DISPATCH": "scan:scalar"}))
    assert rows["scalar"][1] == len(tree)


def test_a_masked_feature_removes_its_variants(tree):
    rows = table(scan("--compare", "tree", env={"HWPICK_DISABLE": "avx2,neon"}))
    assert rows.keys() <= {"routed", "learning", "scalar", "threads"} and "scalar" in rows


@pytest.mark.parametrize("offset", [-1, 0])
def test_a_match_across_two_jobs_counts_once(tmp_path, offset):
    with open(tmp_path / "huge", "wb") as file:
        file.seek(JOB_BYTES + offset)
        file.write(b"needle")
    assert counts(scan("-e", "needle", "-e", "e", "huge")) == {"huge": 4}


def test_links_pipes_and_empty_files_do_no_harm(tmp_path):
    (tmp_path / "tree").mkdir()
    (tmp_path / "tree/code.c").write_text("strcpy(a, b);")
    (tmp_path / "tree/empty").touch()
    (tmp_path / "tree/loop").symlink_to(".")
    (tmp_path / "tree/dangling").symlink_to("nowhere")
    (tmp_path / "named").symlink_to("tree")
    os.mkfifo(tmp_path / "tree/pipe")
    done = scan("named")
    assert counts(done) == {"named/code.c": 1}
    assert "in 2 files" in done.stdout and done.stderr == ""
    assert "tree/pipe: not a regular file" in scan("tree/pipe", status=2).stderr


def test_a_missing_path_is_reported_and_the_rest_scanned(tree):
    done = scan("-e", "abca", "absent", "tree", status=3)
    assert "absent: No such file" in done.stderr
    assert counts(done).keys() == tree.keys()


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read any file")
def test_an_unreadable_file_is_reported_and_the_rest_scanned(tree, tmp_path):
    locked, *others = tree
    (tmp_path / locked).chmod(0)
    done = scan("-e", "abca", "tree", status=3)
    assert f"{locked}: Permission denied" in done.stderr
    assert counts(done).keys() == set(others)


def test_control_characters_in_a_name_are_escaped(tmp_path):
    (tmp_path / "a\n\x1b[2J").write_text("strcpy")
    assert counts(scan(".")) == {"./a\\x0a\\x1b[2J": 1}


@pytest.mark.parametrize(
    "listing", [b"aa\nabca\n", b"\xef\xbb\xbfaa\r\n \t\r\nabca", b"aa\rabca\r"]
)
def test_a_pattern_file_reads_the_same_however_it_was_saved(tree, tmp_path, listing):
    (tmp_path / "words").write_bytes(listing)
    assert scan("-f", "words", "tree").stdout == scan("-e", "aa", "-e", "abca", "tree").stdout


@pytest.mark.parametrize(
    "listing, message",
    [
        pytest.param(b"\n\n", "words: holds no patterns", id="blank"),
        pytest.param(b"a\n" + b"b" * 1025, "line 2: the pattern is longer than 1024", id="long"),
        pytest.param(b"a\n" * 65537, "line 65537: more than 65536 patterns", id="many"),
        pytest.param("a\n".encode("utf-16"), "line 1: a NUL byte", id="utf-16"),
    ],
)
def test_a_bad_pattern_file_is_refused_with_its_line(tmp_path, listing, message):
    (tmp_path / "words").write_bytes(listing)
    assert message in scan("-f", "words", ".", status=2).stderr


def test_bad_usage_exits_with_2():
    assert "Usage" in scan(status=2).stderr
    assert "--learn goes with neither" in scan("--learn", "--compare", ".", status=2).stderr
    assert "empty" in scan("-e", "", ".", status=2).stderr


def test_the_first_run_calibrates_and_later_runs_use_the_result(tmp_path):
    assert "measured" not in scan("--routes").stdout
    run(SCAN, "--routes")
    assert (tmp_path / "cache/hwpick/scan.profile").exists()
    routes = scan("--routes").stdout
    assert "measured" in routes
    starts, variants = zip(*re.findall(r"^from +(\d+) bytes: (\S+)", routes, re.M))
    assert starts[0] == "0" and list(starts) == sorted(set(starts), key=int)
    assert all(one != other for one, other in zip(variants, variants[1:]))


def test_learning_counts_right_and_keeps_its_routes(tmp_path):
    """These patterns clog no filter, though there are too many for the rules to use one."""
    patterns = [f"needle{i}" for i in range(60)]
    (tmp_path / "words").write_text("\n".join(patterns))
    (tmp_path / "hay").write_bytes(b"hay " * 50000 + b"needle17")
    if "avx2" not in table(scan("--compare", "hay")):
        pytest.skip("this CPU has no AVX2")
    ask = ("--routes", "-f", "words")
    assert "avx" not in scan(*ask).stdout

    output = run(SCAN, "--learn", *ask, *["hay"] * 1500).stdout
    assert output.count("2\thay\n") == 1500
    learnt = r"bytes: avx\S+ \(measured live in \d+ calls"
    assert re.search(learnt, output) and re.search(learnt, scan(*ask).stdout)


def test_the_counts_stand_if_what_was_learnt_cannot_be_saved(tree, tmp_path):
    (tmp_path / "file").touch()
    done = run(SCAN, "--learn", "--profile", "file/profile", "-e", "abca", "tree")
    assert counts(done).keys() == tree.keys() and "warning" in done.stderr


def test_the_demo_calibrates_and_compares_three_pattern_sets(tree, tmp_path):
    (tmp_path / "a build").mkdir()
    (tmp_path / "a build/examples").symlink_to(BUILD / "examples")
    done = run(SOURCE / "examples/scan/demo.sh", "a build", "tree")
    assert "measured" in done.stdout
    assert len(re.findall("^routed ", done.stdout, re.M)) == 3
    assert len(re.findall("^learning ", done.stdout, re.M)) == 3
    assert "from       0 bytes: " in done.stdout.split("--learn")[1]
    assert (tmp_path / "a build/demo.profile").exists()
    assert not (tmp_path / "cache").exists()


def test_the_demo_refuses_a_missing_folder():
    assert "absent" in run(SOURCE / "examples/scan/demo.sh", BUILD, "absent", status=2).stderr
