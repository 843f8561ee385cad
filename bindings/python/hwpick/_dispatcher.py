"""A function with variants. Calls never come through this file: the base class takes them."""

from __future__ import annotations

import difflib
import functools
import inspect
import sys
import types
from typing import (
    TYPE_CHECKING, Any, Callable, Generic, Iterable, NamedTuple, Sequence, TypeVar, Union,
    overload,
)

from hwpick import _native
from hwpick._code import Module, code_id
from hwpick._errors import BusyError, InvalidError, WorkloadError
from hwpick._results import Explanation, LiveTotals, Progress, Routes, Value
from hwpick._sizing import Place, dim_kinds
from hwpick._support import fork_safe_lock, logged, nanoseconds
from hwpick._values import Tolerance
from hwpick._workload import Workload

if sys.version_info >= (3, 10):
    from typing import Concatenate, ParamSpec
else:
    from typing_extensions import Concatenate, ParamSpec

P = ParamSpec("P")
Rest = ParamSpec("Rest")
R = TypeVar("R")
Instance = TypeVar("Instance")
Sizes = Union[Value, Sequence[Union[Value, None]]]

# Guards every dispatcher's variants and controls.
_lock = fork_safe_lock()


class Declaration(NamedTuple):
    name: str
    dims: str | None
    version: int
    configuration: str | None
    override_variable: str | None
    expected_calls: int
    idle_ns: int
    on_gpu: bool


class Variant(NamedTuple):
    name: str
    needs: str | None = None
    when: str | None = None
    version: int = 0
    valid: str | None = None


class Scope(NamedTuple):
    """The calls that a calibration may make."""

    min: Sizes
    max: Sizes
    multiple: Sizes
    where: str | None
    calls: Iterable[Sizes] | None


class Sizing(NamedTuple):
    size: Callable[..., object] | None  # None is len(), which the extension calls directly.
    places: tuple[Place, ...]
    dim_count: int


class Learning(NamedTuple):
    trial_share: float | None
    timer: Callable[[], int] | None


@functools.lru_cache(maxsize=None)
def _scratch_context() -> _native.Context:
    """For checking a declaration while variants are still to come. The real context would warn of
    an override that names one of those."""
    return _native.Context({"no_environment": True, "no_default_profile": True}, quiet=True)


class Dispatcher(_native.Function, Generic[P, R]):
    """A function that passes each call to its fastest variant. Context.dispatch() makes one."""

    __name__: str
    __qualname__: str
    __wrapped__: Callable[P, R]

    def __init__(self, context: _native.Context, declaration: Declaration, sizing: Sizing,
                 reference: Variant, function: Callable[P, R], home: Module | None,
                 learning: Learning | None) -> None:
        self.__name__ = self.__qualname__ = declaration.name
        functools.update_wrapper(self, function, updated=())
        self._context = context
        self._declaration = declaration
        self._sizing = sizing
        self._home = home
        self._learning = learning
        self._variants: tuple[tuple[Variant, Callable[P, R]], ...] = ()
        self._forced: int | None = None
        self._disabled: set[int] = set()
        self._add(reference, function)

    if sys.version_info < (3, 10):
        # There, Generic refuses the `...` or list in Dispatcher[..., int].
        __class_getitem__ = classmethod(types.GenericAlias)

    if TYPE_CHECKING:
        def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R: ...

        @overload
        def __get__(self, instance: None, owner: type | None = None, /) -> Dispatcher[P, R]: ...

        @overload
        def __get__(self: Dispatcher[Concatenate[Instance, Rest], R], instance: Instance,
                    owner: type | None = None, /) -> Callable[Rest, R]: ...

        @overload
        def __get__(self, instance: object, owner: type | None = None, /) -> Callable[P, R]: ...

        def __get__(self, instance: object, owner: type | None = None, /) -> Any: ...

    def __repr__(self) -> str:
        return f"<hwpick.Dispatcher {self._declaration.name}: {', '.join(self.variants)}>"

    def __reduce__(self) -> str:
        return self.__qualname__  # By name, as a function is.

    @property
    def variants(self) -> tuple[str, ...]:
        """Their names. The first is the reference."""
        return tuple(variant.name for variant, _ in self._variants)

    def variant(
        self, name: str | None = None, *, needs: str | None = None, when: str | None = None,
        valid: str | None = None, version: int = 0,
    ) -> Callable[[Callable[P, R]], Callable[P, R]]:
        """A decorator that adds a variant, and leaves the function as it is.

        name: by default the function's.
        needs: what the machine must have, such as "cpu.threads > 1".
        when: a guess that serves until there are measurements, such as "n >= 1Ki".
        valid: the calls for which it is right, such as "n % 16 == 0". It is given no other.
        version: change it to make this variant's shipped and imported timings stale. Its own
            follow its code.
        """
        if callable(name):
            raise TypeError(f"write @{self.__name__}.variant(), with parentheses")

        def add(function: Callable[P, R]) -> Callable[P, R]:
            named = name_of(function) if name is None else name
            self._add(Variant(named, needs, when, version, valid), function)
            return function

        return add

    def explain(self, *sizes: Value, among: Iterable[str] | None = None) -> Explanation:
        """Which variant a call of these sizes goes to, and why. `among` allows only those named."""
        chosen = None if among is None else {self._index(variant) for variant in among}
        allowed = None if chosen is None else bytes(i in chosen for i in range(len(self._variants)))
        with logged():
            return self._operation().explain(sizes, allowed)

    def routes(self) -> Routes:
        """The variant for every range of sizes."""
        with logged():
            return self._operation().routes()

    def live_totals(self) -> LiveTotals:
        """What its calls have come to under learn=True, since its last variant was added."""
        with logged():
            return self._operation().live_totals()

    def eligible(self, variant: str) -> bool:
        """Whether its needs hold, and it is neither disabled nor rejected."""
        index = self._index(variant)
        return self._operation().eligible(index)

    def force(self, variant: str | None) -> None:
        """Sends every call to an eligible variant. None undoes that."""
        index = None if variant is None else self._index(variant)
        with logged(), _lock:
            self._prepared().force(index)
            self._forced = index

    def disable(self, variant: str) -> None:
        """Takes a variant other than the reference out of use, in this process."""
        index = self._index(variant)
        with logged(), _lock:
            self._prepared().disable(index)
            self._disabled.add(index)

    def enable(self, variant: str) -> None:
        """Undoes disable()."""
        index = self._index(variant)
        with logged(), _lock:
            self._prepared().enable(index)
            self._disabled.discard(index)

    def calibrate(
        self, inputs: Callable[..., object], *, min: Sizes = 1, max: Sizes = (),
        multiple: Sizes = 1, where: str | None = None, calls: Iterable[Sizes] | None = None,
        budget_s: float | None = None, rel_tol: float | None = None,
        abs_tol: float | None = None, agree: Callable[[R, R], object] | None = None,
        reset: Callable[..., object] | None = None, timer: Callable[[], int] | None = None,
        wait_s: float | None = None, recheck: bool = False, no_check: bool = False,
        progress: Callable[[Progress], object] | None = None,
    ) -> None:
        """Checks and times the variants, and routes by the result. Saves nothing.

        inputs: takes a size for each dimension, and returns a call's one argument, a tuple of its
            arguments, or Arguments. If it requires the keyword `input`, it is called for each
            timed call, with a number by which to choose fresh data.
        min, max, multiple: the sizes to try, for all sizes or for each dimension. None for a
            category takes all of its values.
        where: only the calls for which this holds are made, such as "k <= n".
        calls: the only calls to make, in place of those ranges.
        budget_s: by default 2 for each dimension. It ends sooner if more would change nothing.
        rel_tol, abs_tol: for floating point, as in math.isclose(). By default half of the digits
            must agree, unless the difference is rounding noise beside an array's largest element.
        agree: takes the reference's result and another, in place of that comparison.
        reset: takes the arguments before each call, to restore objects that calls change.
            Containers, buffers and arrays are restored without it.
        timer: gives nanoseconds, as time.process_time_ns does. By default, wall time.
        wait_s: how long to wait for another calibration on this machine. By default 600.
        recheck: gives rejected variants another chance.
        no_check: compares no answers. Explanations say so.
        progress: called between timings. It may raise an exception to stop.
        """
        workload = Workload(inputs, reset, agree, Tolerance(rel_tol, abs_tol), no_check)
        self._calibrate(workload, Scope(min, max, multiple, where, calls), timer, budget_s,
                        wait_s=wait_s, flags=(recheck, no_check), progress=progress)

    def calibrate_if_needed(
        self, inputs: Callable[..., object], *, min: Sizes = 1, max: Sizes = (),
        multiple: Sizes = 1, where: str | None = None, calls: Iterable[Sizes] | None = None,
        budget_s: float | None = None, rel_tol: float | None = None,
        abs_tol: float | None = None, agree: Callable[[R, R], object] | None = None,
        reset: Callable[..., object] | None = None, timer: Callable[[], int] | None = None,
    ) -> bool:
        """For start-up: calibrates and saves the profile, unless it has results for this code.

        Returns False if another calibration was in the way. Calls work either way.
        """
        workload = Workload(inputs, reset, agree, Tolerance(rel_tol, abs_tol))
        scope = Scope(min, max, multiple, where, calls)
        try:
            self._calibrate(workload, scope, timer, budget_s, if_needed=True)
        except BusyError:
            return False
        return True

    def _calibrate(
        self, workload: Workload, scope: Scope, timer: Callable[[], int] | None,
        budget_s: float | None, *, wait_s: float | None = None, if_needed: bool = False,
        flags: tuple[bool, bool] = (False, False),
        progress: Callable[[Progress], object] | None = None,
    ) -> None:
        with logged():
            operation = self._operation()
            try:
                operation.calibrate(
                    workload, *self._bounds(scope), scope.where, timer,
                    nanoseconds("budget_s", budget_s), nanoseconds("wait_s", wait_s), if_needed,
                    flags, progress,
                )
            except WorkloadError as error:
                if workload.is_silent and not workload.cause:
                    raise WorkloadError(
                        f"{self._declaration.name}: the reference returns None and changes no "
                        "container or array among its arguments, so nothing can be checked: have "
                        "the variants return their answer, give inputs that they change, or give "
                        "agree=") from None
                raise error from workload.cause

    def _bounds(self, scope: Scope) -> tuple[Sizes, Sizes, Sizes, tuple[Sizes, ...]]:
        """The least, the greatest, the multiple, and the listed calls."""
        kinds = dim_kinds(self._declaration.dims)

        def for_each(given: Sizes) -> tuple[Value | None, ...]:
            if isinstance(given, Iterable) and not isinstance(given, str):
                return tuple(given)
            return tuple(given if kind == "size" else None for kind in kinds)

        least, most, multiple = map(for_each, (scope.min, scope.max, scope.multiple))
        if scope.calls is not None:
            calls, unset = tuple(scope.calls), (None,) * len(kinds)
            if most or not calls:
                raise TypeError("give max or calls, not both" if most else "calls is empty")
            return unset, unset, unset, calls
        if not most and set(kinds) <= {"category"}:
            most = for_each(0)
        if not most and kinds or any(bound is None and kind != "category"
                                     for bound, kind in zip(most, kinds)):
            raise TypeError("give max, the largest size to try, with an item for each real")
        return least, most, multiple, ()

    def _index(self, variant: str) -> int:
        names = self.variants
        if variant in names:
            return names.index(variant)
        nearest = difflib.get_close_matches(str(variant), names, 1, 0)[0]
        raise InvalidError(f"operation {self._declaration.name!r} has no variant {variant!r}; "
                           f"did you mean {nearest!r}?")

    def _create(self, context: _native.Context, variants: Sequence[tuple[Variant, Callable[P, R]]],
                code: int) -> _native.Operation:
        terms, functions = zip(*variants)
        return _native.Operation(context, self._declaration, terms, functions, *self._sizing, code,
                                 self._learning)

    def _add(self, variant: Variant, function: Callable[P, R]) -> None:
        if not callable(function):
            raise TypeError(f"{function!r} is not callable")
        if self._learning is not None and _is_lazy(function):
            raise TypeError(f"{self._declaration.name}: learn=True cannot time {variant.name!r}, "
                            "since a generator or coroutine function returns before its work is "
                            "done: dispatch the plain function that does the work")
        with _lock:
            variants = (*self._variants, (variant, function))
            self._create(_scratch_context(), variants, 0)
            self._variants = variants
            self._current = None

    def _prepared(self) -> _native.Operation:
        """The library's operation, made when first used after the latest variant. Needs _lock."""
        operation = self._current
        if operation is None:
            code = code_id((function for _, function in self._variants), self._home)
            operation = self._create(self._context, self._variants, code)
            if self._forced is not None and operation.eligible(self._forced):
                operation.force(self._forced)
            for index in self._disabled:
                operation.disable(index)
            self._current = operation
        return operation

    def _operation(self) -> _native.Operation:
        with logged(), _lock:
            return self._prepared()


_native.inherit_fast_calls(Dispatcher)


def _is_lazy(function: object) -> bool:
    return (inspect.isgeneratorfunction(function) or inspect.iscoroutinefunction(function)
            or inspect.isasyncgenfunction(function))


def name_of(function: object) -> str:
    name = getattr(function, "__name__", "<lambda>")
    if name in ("<lambda>", "_"):
        raise TypeError(f"{function!r} has no name to go by: give one")
    return name
