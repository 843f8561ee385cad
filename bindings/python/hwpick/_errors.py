"""An exception for each hwpick_status. Running out of memory is a plain MemoryError."""

from __future__ import annotations


class Error(Exception):
    """A failure in the library, with its message."""


class InvalidError(Error, ValueError):
    """A bad argument, name or expression."""


class FileError(Error, OSError):
    """The system refused to read or write a file."""


class NotFoundError(FileError, FileNotFoundError):
    """No such file."""


class DamagedError(Error, ValueError):
    """A file or text does not follow its format."""


class TooNewError(Error):
    """A file comes from a newer hwpick."""


class UnavailableError(Error):
    """This machine cannot do what was asked."""


class BusyError(Error):
    """Another calibration, or another writer of the profile, held a lock for too long."""


class WorkloadError(Error):
    """The reference variant failed, or nothing that was tuned worked."""


_BY_STATUS: dict[int, type[Error]] = {
    1: InvalidError,
    3: FileError,
    4: NotFoundError,
    5: DamagedError,
    6: TooNewError,
    7: UnavailableError,
    8: BusyError,
    10: WorkloadError,
}


def error_for(status: int, message: str) -> Error:
    return _BY_STATUS.get(status, Error)(message)
