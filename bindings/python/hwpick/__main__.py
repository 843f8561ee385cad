"""The hwpick command, which is a program inside this package."""

import os
import signal
import sys
from typing import NoReturn

from hwpick import _native

_SYSTEM_FAILURE = 5


def main() -> NoReturn:
    program = os.path.join(os.path.dirname(_native.__file__), "hwpick")
    if os.path.isfile(program):
        # Python ignores these, and the program and the commands that it runs would inherit that.
        for name in ("SIGPIPE", "SIGXFSZ"):
            signal.signal(getattr(signal, name), signal.SIG_DFL)
        try:
            os.execv(program, [program, *sys.argv[1:]])
        except OSError as error:
            cause = f"cannot run {program}: {error.strerror}"
    elif os.name == "nt":
        cause = "the command does not run on Windows; the Python package does"
    else:
        cause = "this package was built without the command"
    print(f"hwpick: {cause}", file=sys.stderr)
    sys.exit(_SYSTEM_FAILURE)


if __name__ == "__main__":
    main()
