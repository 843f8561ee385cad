"""What users do with a package, and what they should see."""

import os
import pathlib
import shlex
import shutil
import tempfile

from cli.conftest import SOURCE, run

HERE = pathlib.Path(__file__).resolve().parent
JOBS = os.cpu_count()
ROUTES = "1: linear, measured\n2000000: flat, measured\n"
GPUS = "opencl: ok\nnvidia-t4\n"


class App:
    """Runs builds of app.c, with a stand-in driver."""

    def __init__(self, driver_folder):
        self.driver_folder = driver_folder

    def run(self, *command, libraries=None):
        """With no profile. The stand-in is the only OpenCL, and nothing names the helper."""
        pathlib.Path("loaded-by.txt").unlink(missing_ok=True)
        self.cache = pathlib.Path(tempfile.mkdtemp(dir=".")).resolve()
        search = ":".join(str(folder) for folder in (self.driver_folder, libraries) if folder)
        return run(*command, env={"LD_LIBRARY_PATH": search, "XDG_CACHE_HOME": str(self.cache)})

    def check(self, *command, helper, libraries=None):
        assert self.run(*command, libraries=libraries).stdout == ROUTES + GPUS
        assert (self.cache / "hwpick/app.profile").exists()
        self.check_helper(helper)

    def check_helper(self, helper):
        assert pathlib.Path("loaded-by.txt").read_text() == os.path.realpath(helper)


def make(tree, *words, **options):
    return run("make", "-C", tree, *words, **options)


def new_project(kind):
    """A copy of a user's project, in the current folder."""
    shutil.copytree(HERE / kind, "outside")
    shutil.copy(HERE / "app.c", "outside")
    shutil.copy(SOURCE / "examples/distinct.cpp", "outside")
    return pathlib.Path("outside").resolve()


def libdir(prefix):
    return next(prefix.glob("lib*/**/libhwpick.so.1")).parent


def pkg_config(prefix, *options):
    search = {"PKG_CONFIG_LIBDIR": str(libdir(prefix) / "pkgconfig"), "PKG_CONFIG_PATH": ""}
    return shlex.split(run("pkg-config", *options, "hwpick", env=search).stdout)


def symbols(path, *options):
    lines = run("nm", "--extern-only", "--portability", *options, path).stdout.splitlines()
    return {line.split()[0].split("@")[0] for line in lines}


def needs_libhwpick(program):
    return "[libhwpick.so.1]" in run("readelf", "--dynamic", program).stdout
