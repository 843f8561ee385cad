"""The context, and the calls that need one only for a moment."""

from __future__ import annotations

import atexit
import os
import pathlib
import sys
from typing import Any, Callable, Literal, Mapping, Sequence

from hwpick import _native
from hwpick._code import module_of
from hwpick._dispatcher import Declaration, Dispatcher, Learning, P, R, Sizing, Variant, name_of
from hwpick._errors import Error, InvalidError
from hwpick._results import Identity, Machine, Tuning
from hwpick._sizing import dim_kinds, places_of
from hwpick._support import Path, fork_safe_lock, logged, logger, nanoseconds
from hwpick._tune import Search, Space

# Held by the calls that give up the GIL, and so may hold the library's mutex when another thread
# wants to fork.
_without_gil = fork_safe_lock()

# In the order of hwpick_learning.
_LEARNING = ("in_calls", "on_request", "frozen")


def _names(names: str | Sequence[str]) -> list[str]:
    joined = names if isinstance(names, str) else ",".join(names)
    return [name.strip() for name in joined.split(",")] if joined.strip() else []


class Context:
    """One view of the machine, the environment and the stored measurements.

    `app` keeps this program's operations apart from others', and names its default profile. The
    other arguments are the fields and flags of hwpick_open(). Opening measures and writes nothing.
    """

    def __init__(
        self, app: str | None = None, *, profile_path: Path | None = None,
        profile_text: str | None = None, disable: str | Sequence[str] = (),
        lock_path: Path | None = None, machine_path: Path | None = None,
        catalog_path: Path | None = None, no_environment: bool = False,
        no_default_profile: bool = False, nearest_machine: bool = False, dry_run: bool = False,
        request_amx: bool = False, software_gpu: bool = False, any_build: bool = False,
    ) -> None:
        flags = dict(no_environment=no_environment, no_default_profile=no_default_profile,
                     nearest_machine=nearest_machine, dry_run=dry_run, request_amx=request_amx,
                     software_gpu=software_gpu, any_build=any_build)
        with logged():
            self._handle: _native.Context | None = _native.Context(
                {name: bool(on) for name, on in flags.items()}, app,
                ",".join(_names(disable)) or None, profile_text, profile_path, lock_path,
                machine_path, catalog_path,
            )

    def close(self) -> None:
        """Optional, and saves nothing. Dispatchers and calls under way keep what they need."""
        self._handle = None

    def __enter__(self) -> Context:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _open(self) -> _native.Context:
        handle = self._handle
        if handle is None:
            raise ValueError("the context is closed")
        return handle

    def dispatch(
        self, name: str | None = None, *, reference: str = "reference",
        size: Callable[..., Any] = len, of: str | Sequence[str] | None = None,
        dims: str | Sequence[str] = "n", version: int = 0, configuration: str | None = None,
        override_variable: str | None = None, expected_calls: int = 0, idle_s: float | None = None,
        on_gpu: bool = False, learn: bool = False, trial_share: float | None = None,
        timer: Callable[[], int] | None = None,
    ) -> Callable[[Callable[P, R]], Dispatcher[P, R]]:
        """A decorator that makes a function the reference variant of a new operation.

        name: the operation's, in profiles and overrides. By default the function's, after its
            class if it has one.
        reference: the name of this variant.
        size: gives a call's size, or a tuple with one for each dimension.
        of: the parameters whose arguments `size` takes. By default the first ones, less self or
            cls unless `size` starts with that too.
        dims: up to 32 names for the sizes, which `when` can test. `size` gives a category,
            "dtype:{f32,f64}", by its name or index, and a real, "density:real", as a float.
        learn: times a few of the calls, tries other variants on a few of those, and moves the
            routes by what it finds. A call that raises is no timing.
        trial_share: the share of the calls' time that trials may lose, up to 0.5. By default 0.02.
        timer: gives nanoseconds, as time.thread_time_ns does, before and after a call that is
            timed. By default, wall time.
        The rest are the fields and flags of hwpick_op_create().
        """
        if callable(name):
            raise TypeError("write dispatch(), with parentheses")
        if not learn and (trial_share is not None or timer is not None):
            raise TypeError("trial_share and timer need learn=True")
        if timer is not None and not callable(timer):
            raise TypeError(f"the timer {timer!r} is not callable")
        learning = Learning(trial_share, timer) if learn else None
        dim_text = ", ".join(_names(dims)) or None
        dim_count = len(dim_kinds(dim_text))
        home = module_of(sys._getframe(1).f_globals)
        parameters = None if of is None else _names(of)
        idle_ns = nanoseconds("idle_s", idle_s)

        def declare(function: Callable[P, R]) -> Dispatcher[P, R]:
            if isinstance(function, (staticmethod, classmethod)):
                raise TypeError(f"put @{type(function).__name__} above dispatch(), not below it")
            declaration = Declaration(
                _operation_name(function) if name is None else name, dim_text, version,
                configuration, override_variable, expected_calls, idle_ns, on_gpu,
            )
            places = places_of(function, size, parameters) if dim_count else ()
            sizing = Sizing(None if size is len else size, places, dim_count)
            return Dispatcher(self._open, declaration, sizing, Variant(reference), function, home,
                              learning)

        return declare

    @property
    def profile_path(self) -> pathlib.Path | None:
        """The file that this context reads and saves to, which need not exist."""
        path = self._open.profile_path()
        return None if path is None else pathlib.Path(path)

    def load_profile(self, path: Path | None = None) -> None:
        """Adds this machine's measurements from a file, and reroutes every operation."""
        with logged():
            self._open.load_profile(path)

    def save_profile(self, path: Path | None = None) -> None:
        """Merges what this context has measured and learnt into a file, atomically."""
        _save(self._open, path)

    def save_profile_at_exit(self, path: Path | None = None) -> None:
        """Has this process, and no child that it forks, call save_profile() as it exits.

        That holds even if the context is closed by then. A failure is logged as a warning.
        """
        target = self.profile_path if path is None else path
        if target is None:
            raise InvalidError("the context has no profile to save to: give it an app or a path")
        atexit.register(_save_at_exit, self._open, os.path.abspath(os.fsdecode(target)),
                        os.getpid())

    def set_learning(self, learning: Literal["in_calls", "on_request", "frozen"]) -> None:
        """When dispatchers with learn=True learn: as their calls end, in learn(), or never.

        Frozen, nothing is timed or tried. HWPICK_LEARN=off freezes them, whatever is set here.
        """
        if learning not in _LEARNING:
            raise InvalidError(f"learning is one of {', '.join(_LEARNING)}, not {learning!r}")
        with logged():
            self._open.set_learning(_LEARNING.index(learning))

    def learn(self) -> None:
        """Learns from the calls that have ended, without the GIL. Under "on_request", call it from
        a thread every few milliseconds: an operation holds only so many, and then times no more."""
        with logged(), _without_gil:
            self._open.learn()

    def ask_drivers(
        self, *, timeout_s: float | None = None, helper_path: Path | None = None
    ) -> None:
        """Asks the GPU drivers, each in a process of its own, and reroutes every operation."""
        with logged(), _without_gil:
            self._open.ask_drivers(nanoseconds("timeout_s", timeout_s), helper_path)

    def probe(self) -> Machine:
        """What is known of the machine so far. Starts no driver."""
        with logged():
            return self._open.probe()

    def fact(self, name: str) -> int | str | None:
        """The value of a name that expressions use, such as "cpu.threads". Yes is 1."""
        with logged():
            return self._open.fact(name)

    def holds(self, condition: str) -> bool:
        """Tests a condition as a variant's `needs` would be."""
        with logged():
            return self._open.holds(condition)

    def identify(self, name: str | bytes) -> Identity:
        """What a GPU is, from its name. One that is not recognised has None in most fields."""
        with logged():
            return self._open.identify(
                name.encode(errors="surrogateescape") if isinstance(name, str) else name
            )

    def tune(
        self, measure: Callable[..., float | None], space: Space, *, where: str | None = None,
        defaults: Mapping[str, Any] | None = None, budget: int = 100, seed: int = 0,
        no_finals: bool = False,
    ) -> Tuning:
        """Searches for the configuration with the lowest cost.

        measure: takes a configuration as keyword arguments, and returns its cost. None, NaN, an
            infinity or an Exception rules that configuration out.
        space: each parameter's values, or a sequence of the only configurations to try. A string
            in place of the values is read as by `hwpick tune --param`: "1:64:*2".
        where: a condition on the parameters and the machine's facts, such as "x * y <= 1024".
        defaults: the configuration in use today, which is measured first and wins a tie.
        budget: the most distinct configurations to measure.
        no_finals: measure nothing twice, as when costs are exact.
        """
        with logged():
            return Search(measure, space, where, defaults).run(self._open, budget, seed, no_finals)


def _save(handle: _native.Context, path: Path | None) -> None:
    with logged(), _without_gil:
        handle.save_profile(path)


def _save_at_exit(handle: _native.Context, path: str, process: int) -> None:
    if os.getpid() != process:
        return
    try:
        _save(handle, path)
    except Error as error:
        logger.warning("the profile was not saved at exit: %s", error)


def _operation_name(function: object) -> str:
    name = name_of(function)
    return getattr(function, "__qualname__", name).rpartition("<locals>.")[2]


def identify(name: str | bytes) -> Identity:
    """As Context.identify(), which is faster for many names."""
    return Context(no_default_profile=True).identify(name)


def probe(*, drivers: bool = False, root: Path | None = None) -> Machine:
    """Describes this machine, or the one whose capture or copied sys/ and proc/ is at `root`."""
    context = Context(no_default_profile=True, dry_run=True, machine_path=root)
    if drivers:
        context.ask_drivers()
    return context.probe()


def tune(
    measure: Callable[..., float | None], space: Space, *, where: str | None = None,
    defaults: Mapping[str, Any] | None = None, budget: int = 100, seed: int = 0,
    no_finals: bool = False,
) -> Tuning:
    """As Context.tune()."""
    return Context(no_default_profile=True).tune(
        measure, space, where=where, defaults=defaults, budget=budget, seed=seed,
        no_finals=no_finals,
    )
