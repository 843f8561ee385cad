"""What every call into the extension needs: its log, locks that survive fork(), and units."""

from __future__ import annotations

import contextlib
import logging
import math
import os
import threading
from typing import Iterator, Union

from hwpick import _native

Path = Union[str, bytes, "os.PathLike[str]", "os.PathLike[bytes]"]

logger = logging.getLogger("hwpick")


@contextlib.contextmanager
def logged() -> Iterator[None]:
    """Passes on what the library logs in the block. Handlers run anything, so hold no lock."""
    try:
        yield
    finally:
        while message := _native.take_message():
            logger.log(message[0], "%s", message[1])


def fork_safe_lock() -> threading.RLock:
    """A lock that fork() waits for, so that no child inherits it from a thread that is gone."""
    lock = threading.RLock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )
    return lock


def nanoseconds(name: str, seconds: float | None) -> int:
    """None is 0, which asks the library for its default."""
    if seconds is None:
        return 0
    if not 0 < seconds <= 1e9:
        raise ValueError(f"{name} must be above 0 and at most 1e9 seconds, not {seconds!r}")
    return math.ceil(seconds * 1e9)
