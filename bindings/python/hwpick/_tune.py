"""Tuning over Python values. The library knows each by a text."""

from __future__ import annotations

import itertools
import math
import numbers
import re
from typing import Any, Callable, Iterable, Mapping, Sequence, Union

from hwpick import _native
from hwpick._errors import InvalidError, WorkloadError
from hwpick._results import Tuning
from hwpick._support import logger
from hwpick._workload import summary

Space = Union[Mapping[str, Iterable[Any]], Sequence[Mapping[str, Any]]]
Config = tuple[tuple[str, int], ...]

_MAX_VALUES = 1 << 20
# A string that the library would not split, trim, or read as a range.
_WORD = re.compile(r"(?![-+.]*[0-9].*:)[^,\s#][^,]{0,999}(?<!\s)")


class _Tunable:
    """Numbers and plain words go by their own text, so that `where` can test them and the search
    can order them. Anything else goes by a label."""

    def __init__(self, name: str, where: str | None) -> None:
        self.name = name
        self._in_where = name in re.findall(r"[\w.]+", re.sub(r"'.*?'|\".*?\"", "", where or ""))
        self._values: dict[str, Any] = {}
        self._labelled: list[Any] = []

    def text_of(self, value: Any) -> str:
        text = self._own_text(value)
        if text is None or not _same(self._values.get(text, value), value):
            text = self._label(value)
        self._values[text] = value
        return text

    def list_of(self, values: Iterable[Any]) -> str:
        if isinstance(values, str):
            return values
        listed = list(itertools.islice(values, _MAX_VALUES + 1))
        if not 0 < len(listed) <= _MAX_VALUES:
            raise InvalidError(f"'{self.name}' must have from 1 to {_MAX_VALUES} values")
        return ",".join(map(self.text_of, listed))

    def value_of(self, text: str, number: int) -> Any:
        return self._values.get(text, number if number or text == "0" else text)

    @staticmethod
    def _own_text(value: Any) -> str | None:
        if isinstance(value, numbers.Integral):
            return str(int(value))
        if isinstance(value, numbers.Real):
            return repr(float(value))
        if isinstance(value, str) and value.isprintable() and _WORD.fullmatch(value):
            return str.__str__(value)
        return None

    def _label(self, value: Any) -> str:
        if self._in_where:
            raise InvalidError(f"`where` cannot test '{self.name}', because its value {value!r} "
                               "is neither a number nor a plain word")
        for index, known in enumerate(self._labelled):
            if _same(known, value):
                return f"#{index}"
        self._labelled.append(value)
        return f"#{len(self._labelled) - 1}"


def _same(a: Any, b: Any) -> bool:
    return a is b or (a == b) is True


class Search:
    def __init__(self, measure: Callable[..., float | None], space: Space, where: str | None,
                 defaults: Mapping[str, Any] | None) -> None:
        self._measure = measure
        self._where = where
        self._first_failure: Exception | None = None
        names = list(space if isinstance(space, Mapping) else next(iter(space), ()))
        self._tunables = [_Tunable(name, where) for name in names]

        absent: Sequence[str | None] = [None] * len(names)
        if isinstance(space, Mapping):
            lists: Sequence[str | None] = [t.list_of(space[t.name]) for t in self._tunables]
            candidates = []
        else:
            lists = absent
            candidates = [self._row(candidate) for candidate in space]
        default = absent if defaults is None else self._row(defaults)
        self._table = tuple(itertools.chain(names, lists, default, *candidates))

    def run(self, context: _native.Context, budget: int, seed: int, no_finals: bool) -> Tuning:
        if budget < 1:
            raise InvalidError("the budget must be at least 1")
        best, cost, tied, default_cost, evaluations, failures, rounds, space_size, idle = (
            context.tune(self._cost, self._table, len(self._tunables), self._where, budget, seed,
                         no_finals)
        )
        if best is None:
            raise WorkloadError(
                f"none of the {evaluations} configurations tried works"
            ) from self._first_failure
        no_effect = tuple(t.name for bit, t in enumerate(self._tunables) if idle >> bit & 1)
        return Tuning(self._values(best), cost, self._values(tied) if tied else None, default_cost,
                      evaluations, failures, rounds, space_size or None, no_effect)

    def _row(self, values: Mapping[str, Any]) -> list[str]:
        names = [tunable.name for tunable in self._tunables]
        if set(values) != set(names):
            raise InvalidError(f"{values!r} must give a value for each of: {', '.join(names)}")
        return [tunable.text_of(values[tunable.name]) for tunable in self._tunables]

    def _values(self, config: Config) -> dict[str, Any]:
        return {t.name: t.value_of(*value) for t, value in zip(self._tunables, config)}

    def _cost(self, config: Config) -> float:
        values = self._values(config)
        try:
            cost = self._measure(**values)
        except Exception as error:
            logger.warning("the configuration %r failed: %s", values, summary(error))
            self._first_failure = self._first_failure or error
            return math.nan
        return math.nan if cost is None else cost
