import os
from typing import Any, Callable, Sequence, Union, final

from typing_extensions import Self, TypeAlias, disjoint_base

from hwpick._results import Explanation, Identity, LiveTotals, Machine, Progress, Routes, Value
from hwpick._workload import Workload

_Path: TypeAlias = Union[str, bytes, os.PathLike[str], os.PathLike[bytes], None]
_Sizes: TypeAlias = Union[Value, Sequence[Union[Value, None]]]
# Each value's text, and its number if it is a whole one.
_Config: TypeAlias = tuple[tuple[str, int], ...]

version: str

def take_message() -> tuple[int, str] | None: ...
def inherit_fast_calls(subclass: type[Function], /) -> None: ...

@final
class Context:
    def __new__(
        cls,
        flags: dict[str, bool],
        app: str | None = None,
        disable: str | None = None,
        profile_text: str | None = None,
        profile_path: _Path = None,
        lock_path: _Path = None,
        machine_path: _Path = None,
        catalog_path: _Path = None,
        quiet: bool = False,
    ) -> Self: ...
    def profile_path(self) -> str | None: ...
    def load_profile(self, path: _Path, /) -> None: ...
    def save_profile(self, path: _Path, /) -> None: ...
    def set_learning(self, learning: int, /) -> None: ...
    def learn(self) -> None: ...
    def ask_drivers(self, timeout_ns: int, helper_path: _Path, /) -> None: ...
    def identify(self, name: bytes, /) -> Identity: ...
    def probe(self) -> Machine: ...
    def fact(self, name: str, /) -> int | str | None: ...
    def holds(self, condition: str, /) -> bool: ...
    def tune(
        self,
        measure: Callable[[_Config], float],
        table: tuple[str | None, ...],
        width: int,
        where: str | None,
        budget: int,
        seed: int,
        no_finals: bool,
        /,
    ) -> tuple[_Config | None, float, _Config | None, float | None, int, int, int, int, int]: ...

@final
class Operation:
    def __new__(
        cls,
        context: Context,
        declaration: tuple[str, str | None, int, str | None, str | None, int, int, bool],
        variants: tuple[tuple[str, str | None, str | None, int, str | None], ...],
        functions: tuple[Callable[..., object], ...],
        size: Callable[..., object] | None,
        parameters: tuple[tuple[Any, ...], ...],
        dim_count: int,
        code: int,
        learning: tuple[float | None, Callable[[], int] | None] | None,
        /,
    ) -> Self: ...
    def force(self, variant: int | None, /) -> None: ...
    def disable(self, variant: int, /) -> None: ...
    def enable(self, variant: int, /) -> None: ...
    def eligible(self, variant: int, /) -> bool: ...
    def explain(self, sizes: _Sizes, allowed: bytes | None, /) -> Explanation: ...
    def routes(self) -> Routes: ...
    def live_totals(self) -> LiveTotals: ...
    def calibrate(
        self,
        workload: Workload,
        min: _Sizes,
        max: _Sizes,
        multiple: _Sizes,
        calls: tuple[_Sizes, ...],
        where: str | None,
        timer: Callable[[], int] | None,
        budget_ns: int,
        wait_ns: int,
        if_needed: bool,
        flags: tuple[bool, bool],
        progress: Callable[[Progress], object] | None,
        /,
    ) -> None: ...

@disjoint_base
class Function:
    _current: Operation | None
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...
    def __get__(self, instance: object, owner: type | None = None, /) -> Any: ...
