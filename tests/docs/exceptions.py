"""What test_blocks.py does not run. A key is PAGE/BLOCK, or a pattern for a command's start."""

PACKAGE = "c-package-test", "tests/package/"
CLI = "test", "tests/cli/"


def by(where, file, *proof):
    target, folder = where
    return target, folder + file, proof


# The make target that runs it in CI, the file that does so, and what that file must say. The tests
# of the examples give smaller sizes and budgets than the manual does, and the Debian packages are
# unpacked rather than installed.
RUN_ELSEWHERE = {
    "make test": ("test", "Makefile", ["ctest"]),
    "make lint": ("lint", "Makefile", ["scripts/lint.sh"]),
    "make demo": by(CLI, "test_scan.py", "examples/scan/demo.sh"),
    "make install": by(PACKAGE, "conftest.py", '"install", f"PREFIX='),
    "make deb": by(PACKAGE, "conftest.py", 'make(clone, "deb"'),
    "make single-file": by(PACKAGE, "test_single_file.py", '"single-file", f"SYMBOL_PREFIX='),
    r"cc .* hwpick\.c": by(PACKAGE, "test_single_file.py", '"-DHWPICK_HELPER_MAIN", "-lm"'),
    "packaging/cmake-2": by(PACKAGE, "cmake/CMakeLists.txt", "FetchContent_MakeAvailable(hwpick)"),
    "packaging/meson": by(PACKAGE, "meson/meson.build", "dependency('hwpick'"),
    "cmake .*build-win": ("windows-test", "scripts/windows-test.sh", ["cmake/mingw-w64.cmake"]),
    "cmake .*build-macos": ("platform-test", "scripts/platform-test.sh", ["cmake/zig-macos.cmake"]),
    r"pip install \.": ("python-test", "scripts/python-test.sh", ["pip wheel", "pip install"]),
    "rust/rust": ("rust-test", "scripts/rust-test.sh", ["[dependencies]", "path = ", "git = "]),
    "hwpick measure": by(CLI, "test_measure.py", '"measure"', '"--app"'),
    r"(HWPICK_SOFTWARE_GPU=1 )?build/examples/reduce(?! --save-table)": by(
        CLI, "test_reduce.py", '"--tune"'
    ),
    r".*examples/frames .*--(compare|check)": by(CLI, "test_frames.py", '"--compare"', '"--check"'),
    r".*scan:opencl .*--drivers": by(CLI, "test_scan_gpu.py", '"--drivers"'),
}

# The same, for all of a page's blocks in one language.
LANGUAGES_RUN_ELSEWHERE = {
    "python/python": (
        "python-test", "bindings/python/tests/test_package.py", ["```python", "docs/python.md"]
    ),
    "rust/rust": (
        "rust-test", "bindings/rust/src/lib.rs", ["cfg(doctest)", 'include_str!("../README.md")']
    ),
}

NOT_RUN = {
    "make gpu-check": "needs an NVIDIA GPU",
    "build/examples/scan --job-mib 256": "is for a GPU, and takes a minute",
    "icpx": "needs a SYCL compiler",
    "make fuzz": "takes minutes; make test replays its inputs",
    "architecture/architecture": "is a diagram",
    "offload/the-size-under-which-offload-cannot-win": "is a formula",
}

# Output that holds measurements. Only its heading is compared.
MEASURED = {"cores/hwpick-cores"}
