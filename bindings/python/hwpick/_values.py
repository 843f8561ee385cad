"""Copying and comparing the arguments and results of variants. NumPy is never imported here: it
takes part only once the program has imported it."""

from __future__ import annotations

import array
import cmath
import collections
import copy
import dataclasses
import math
import sys
from typing import Any, Mapping, Sequence

_SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes})
_SEQUENCES = (list, tuple, collections.deque, array.array)
# An element that should be 0 holds the rounding errors of its larger neighbours.
_NOISE_IN_EPSILONS = 64


def _is_flat(items: Any) -> bool:
    return isinstance(items, array.array) or _SCALARS.issuperset(map(type, items))


def _is_array(value: object) -> bool:
    if not hasattr(type(value), "__array__"):
        return False
    try:
        sys.modules["numpy"].asarray(value)
    except Exception:  # As an array on a GPU does.
        return False
    return True


def copied(value: Any, copies: dict[int, Any] | None = None) -> Any:
    """Copies containers, buffers and arrays, and shares all else, such as `self` or a pool. One
    that is given twice is copied once."""
    if type(value) in _SCALARS:
        return value
    copies = {} if copies is None else copies
    if id(value) not in copies:
        copies[id(value)] = _copy_of(value, copies)
    return copies[id(value)]


def _copy_of(value: Any, copies: dict[int, Any]) -> Any:
    if isinstance(value, tuple) and not _is_flat(value):
        items = [copied(item, copies) for item in value]
        return getattr(value, "_make", type(value))(items)
    if isinstance(value, (list, collections.deque)):
        sequence = copy.copy(value)
        if not _is_flat(value):
            sequence.clear()
            sequence.extend(copied(item, copies) for item in value)
        return sequence
    if isinstance(value, dict):
        mapping = copy.copy(value)
        for key, item in value.items():
            mapping[key] = copied(item, copies)
        return mapping
    if isinstance(value, memoryview) and not value.readonly and value.nbytes:
        buffer: Any = memoryview(bytearray(value))
        return buffer.cast(value.format, value.shape)
    if isinstance(value, (set, bytearray, array.array)) or _is_array(value):
        return copy.deepcopy(value)
    return value


@dataclasses.dataclass(frozen=True)
class Tolerance:
    """It applies where the expected value is floating point. None takes it from the precision."""

    rel_tol: float | None = None
    abs_tol: float | None = None

    def __post_init__(self) -> None:
        if not all(tolerance is None or tolerance >= 0 for tolerance in vars(self).values()):
            raise ValueError("a tolerance cannot be negative")

    def agree(self, expected: Any, actual: Any) -> bool:
        if expected is actual:
            return True
        if _is_array(expected) or _is_array(actual):
            return self._arrays_agree(expected, actual)
        if isinstance(expected, (float, complex)):
            return self._numbers_agree(expected, actual, sys.float_info.epsilon, 0)
        if isinstance(expected, _SEQUENCES):
            return isinstance(actual, _SEQUENCES) and self._sequences_agree(expected, actual)
        if isinstance(expected, Mapping):
            return (isinstance(actual, Mapping) and expected.keys() == actual.keys()
                    and all(self.agree(item, actual[key]) for key, item in expected.items()))
        if dataclasses.is_dataclass(expected) and type(actual) is type(expected):
            return all(self.agree(getattr(expected, field.name), getattr(actual, field.name))
                       for field in dataclasses.fields(expected) if field.compare)
        return bool(expected == actual)

    def _limits(self, epsilon: float, largest: float) -> tuple[float, float]:
        return (math.sqrt(epsilon) if self.rel_tol is None else self.rel_tol,
                _NOISE_IN_EPSILONS * epsilon * largest if self.abs_tol is None else self.abs_tol)

    def _numbers_agree(self, expected: complex, actual: Any, epsilon: float, scale: float) -> bool:
        if not isinstance(actual, (int, float, complex)):
            return self._arrays_agree(expected, actual) if _is_array(actual) else False
        rel_tol, abs_tol = self._limits(epsilon, scale)
        return (cmath.isclose(expected, actual, rel_tol=rel_tol, abs_tol=abs_tol)
                or cmath.isnan(expected) and cmath.isnan(actual))

    def _sequences_agree(self, expected: Sequence[Any], actual: Sequence[Any]) -> bool:
        if len(expected) != len(actual):
            return False
        if not _is_flat(expected):
            return all(map(self.agree, expected, actual))
        if _is_flat(actual) and list(expected) == list(actual):
            return True
        epsilon = 2**-23 if getattr(expected, "typecode", "") == "f" else sys.float_info.epsilon
        reals = (item for item in expected if isinstance(item, (float, complex)))
        scale = max(map(abs, filter(cmath.isfinite, reals)), default=0)
        return all(self._numbers_agree(a, b, epsilon, scale) if isinstance(a, (float, complex))
                   else self.agree(a, b) for a, b in zip(expected, actual))

    def _arrays_agree(self, expected: Any, actual: Any) -> bool:
        numpy = sys.modules["numpy"]
        expected, actual = numpy.asarray(expected), numpy.asarray(actual)
        kinds = {expected.dtype.kind, actual.dtype.kind}
        if expected.shape != actual.shape:
            return False
        # NumPy would compare a large integer with a float by rounding it.
        if not kinds <= set("biufc") or (expected.dtype.kind in "biu" and len(kinds) > 1):
            return self.agree(expected.tolist(), actual.tolist())
        if numpy.array_equal(expected, actual):
            return True
        if expected.dtype.kind in "biu":
            return False
        with numpy.errstate(all="ignore"):
            largest = numpy.abs(expected[numpy.isfinite(expected)]).max(initial=0)
            rel_tol, abs_tol = self._limits(float(numpy.finfo(expected.dtype).eps), float(largest))
            return bool(numpy.allclose(actual, expected, rel_tol, abs_tol, equal_nan=True))


EXACT = Tolerance(0, 0)
