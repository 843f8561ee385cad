"""Picks the fastest of a function's variants for this machine and for the size of each call."""

from hwpick import _native
from hwpick._context import Context, identify, probe, tune
from hwpick._dispatcher import Dispatcher
from hwpick._errors import (
    BusyError, DamagedError, Error, FileError, InvalidError, NotFoundError, TooNewError,
    UnavailableError, WorkloadError,
)
from hwpick._results import (
    Cache, Candidate, Capability, CoreKind, Cpu, Device, Driver, Explanation, Figure, Identity,
    Link, LiveTotals, Machine, Memory, NumaNode, Offload, Progress, Route, Routes, Thresholds,
    Tuning,
)
from hwpick._workload import Arguments

__version__: str = _native.version

__all__ = [
    "Arguments", "BusyError", "Cache", "Candidate", "Capability", "Context", "CoreKind", "Cpu",
    "DamagedError", "Device", "Dispatcher", "Driver", "Error", "Explanation", "Figure", "FileError",
    "Identity", "InvalidError", "Link", "LiveTotals", "Machine", "Memory", "NotFoundError",
    "NumaNode", "Offload", "Progress", "Route", "Routes", "Thresholds", "TooNewError", "Tuning",
    "UnavailableError", "WorkloadError", "identify", "probe", "tune",
]
