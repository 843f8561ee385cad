"""The scanner's GPU variants, on PoCL and on an emulation of CUDA, with and without faults."""

import random
import re

import pytest
from conftest import SANITIZED, run
from example_devices import NO_DEVICE, device, each_fault, gpu_check_step
from test_scan import SCAN, counts, occurrences, table

CHUNK_BYTES = 1 << 20
PATTERNS = ["a", "ab", "cab", "abca", "abcab", "abcabcbb", "c" * 1024]
APIS = ["cuda", "opencl"]


def scan(api, *arguments, env=None, **options):
    patterns = [word for pattern in PATTERNS for word in ("-e", pattern)]
    env = {**device(api), "HWPICK_DISPATCH": f"scan:{api}", **(env or {})}
    return run(SCAN, "--no-calibrate", "--drivers", *patterns, *arguments, env=env, **options)


def write_tree(tmp_path, texts):
    """Returns the counts to expect."""
    (tmp_path / "tree").mkdir()
    for name, text in texts.items():
        (tmp_path / "tree" / name).write_bytes(text)
    return {f"tree/{name}": occurrences(text, PATTERNS) for name, text in texts.items()}


@pytest.fixture
def small(tmp_path):
    generator = random.Random(1)
    sizes = (1, 2, 3, 4, 255, 256, 257, 5000)
    texts = {str(size): b"a" + bytes(generator.choices(b"abc\xff", k=size - 1)) for size in sizes}
    return write_tree(tmp_path, texts)


@pytest.fixture
def chunked(tmp_path):
    """Three chunks that differ, with matches across both borders, and a file after them."""
    text = bytearray(2 * CHUNK_BYTES + 2000)
    text[CHUNK_BYTES - 1:CHUNK_BYTES + 1029] = b"c" * 1030
    text[2 * CHUNK_BYTES - 4:2 * CHUNK_BYTES + 4] = b"abcabcbb"
    text[:3], text[-4:] = b"aaa", b"abca"
    return write_tree(tmp_path, {"long": bytes(text), "short": b"abcab"})


@pytest.mark.parametrize("api", APIS)
def test_the_gpu_counts_short_files(api, small):
    done = scan(api, "--routes", "tree")
    assert f"from       0 bytes: {api} (override)" in done.stdout
    assert "warning" not in done.stderr
    assert counts(scan(api, "tree")) == small


@pytest.mark.parametrize("api", APIS)
def test_matches_across_chunks_count_once(api, chunked):
    done = scan(api, "tree")
    assert counts(done) == chunked and "warning" not in done.stderr


@pytest.mark.parametrize("api", APIS)
def test_thousands_of_patterns_count_as_on_the_cpu(api, small, tmp_path):
    generator = random.Random(2)
    words = ("".join(generator.choices("abc", k=generator.randint(1, 9))) for _ in range(3000))
    (tmp_path / "words").write_text("\n".join(words))
    rows = table(scan(api, "--compare", "-f", "words", "tree"))
    assert rows[api] == (rows["scalar"][0], len(small))


@pytest.mark.parametrize("lost", ["", "+"])
def test_the_cpu_redoes_the_job_whichever_cuda_call_fails(request, lost):
    # Emulating millions of threads dozens of times is too slow under a sanitizer.
    expected = request.getfixturevalue("small" if SANITIZED else "chunked")
    for done in each_fault(lambda env: scan("cuda", "tree", env=env), lost):
        assert counts(done) == expected
        assert done.stderr.count("cuda failed, so the CPU takes over: cu") == 1


@pytest.mark.parametrize(
    "fault, message",
    [
        ("clCreateBuffer:3", "clCreateBuffer: out of device memory"),
        ("clEnqueueWriteBuffer:6", "clEnqueueWriteBuffer"),
        ("clEnqueueNDRangeKernel:3+", "clEnqueueNDRangeKernel: the device is out of resources"),
        ("clEnqueueReadBuffer:4", "clEnqueueReadBuffer"),
        ("clFinish:5+", "clFinish"),
    ],
)
def test_the_cpu_redoes_the_job_when_opencl_fails(chunked, fault, message):
    done = scan("opencl", "tree", env={"FAULT": fault})
    assert counts(done) == chunked
    assert done.stderr.count("opencl failed, so the CPU takes over: " + message) == 1


def test_a_failed_gpu_gets_no_more_jobs_and_no_timing(small):
    rows = table(scan("cuda", "--compare", "tree", env={"FAULT": "cuLaunchKernel:3"}))
    assert "cuda" not in rows and rows["routed"][0] == sum(small.values())
    assert sum(jobs for _, jobs in rows.values()) == len(small) - 3


def test_the_cpu_redoes_a_job_that_fails_while_learning(small):
    done = scan("cuda", "--learn", "tree", env={"FAULT": "cuLaunchKernel:3"})
    assert counts(done) == small and done.stderr.count("the CPU takes over") == 1


def test_learning_starts_no_driver_for_jobs_below_the_tier_rule(small):
    done = scan("cuda", "--learn", *["tree"] * 300, env={"HWPICK_DISPATCH": "", "FAULT": "*:1"})
    assert counts(done) == small and done.stderr == ""


def test_a_failure_in_calibration_is_not_held_against_the_variant():
    options = ("--calibrate", "--budget", 1000, "--job-mib", 1)
    done = scan("cuda", *options, env={"FAULT": "cuLaunchKernel:1+"})
    assert "the CPU takes over" in done.stderr and "rejected" not in done.stderr
    assert "cuda (override" in scan("cuda", "--routes").stdout


def test_the_tier_rule_decides_until_there_are_measurements(tmp_path):
    (tmp_path / "words").write_text("\n".join(f"word{i}" for i in range(100)))
    env = {"HWPICK_DISPATCH": ""}
    assert f"from {256 << 20} bytes: cuda (rule)" in scan("cuda", "--routes", env=env).stdout
    many = scan("cuda", "--routes", "-f", "words", env=env)
    assert f"from {128 << 20} bytes: cuda (rule)" in many.stdout


def test_no_driver_starts_for_jobs_that_stay_on_the_cpu(small):
    done = scan("cuda", "tree", env={"HWPICK_DISPATCH": "", "FAULT": "*:1"})
    assert counts(done) == small and done.stderr == ""


def test_a_first_run_starts_no_driver_that_could_get_no_job(small, tmp_path):
    done = run(SCAN, "--drivers", "--profile", "p", "tree", env={**device("cuda"), "FAULT": "*:1"})
    assert done.stderr == "" and (tmp_path / "p").exists()


def test_a_software_device_needs_the_setting(small):
    rows = table(scan("opencl", "--compare", "tree", env={"HWPICK_SOFTWARE_GPU": "0"}))
    assert "scalar" in rows and "opencl" not in rows


def test_the_sweep_scores_calibration_beside_the_tier_rule():
    options = ("--calibrate", "--budget", 300, "--job-mib", 1, "--sweep")
    done = scan("opencl", *options, env={"HWPICK_DISPATCH": ""})
    assert len(re.findall(r"^ +\d+ +\d+  \S+", done.stdout, re.M)) == 9
    means = re.search(r"geometric mean: calibrated (\S+), tier rule (\S+)", done.stdout)
    assert float(means[1]) >= 1 and float(means[2]) >= 1


def test_a_file_counts_the_same_in_smaller_jobs(chunked):
    assert counts(scan("cuda", "--job-mib", 1, "tree")) == chunked
    assert "from 1 to 1024" in scan("cuda", "--job-mib", 1025, "tree", status=2).stderr


@pytest.mark.skipif(SANITIZED, reason="the sweep is slow, and has a test of its own")
def test_gpu_check_passes_only_if_cuda_works():
    env = {**device("cuda"), "SCAN_OPTIONS": "--job-mib 1 --budget 200"}
    assert "target, at most 1.04: " in gpu_check_step("scan", env).stdout
    assert "would not start" in gpu_check_step("scan", {**env, "FAULT": "*:1"}, 1).stderr
    assert "cannot use CUDA" in gpu_check_step("scan", NO_DEVICE, 1).stderr
