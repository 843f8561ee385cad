"""The inputs and answers of a calibration. The extension calls these methods, and does the timing.

A checked call gets a copy of the inputs, and its answer is both what it returns and what it leaves
in them. Timed calls share the originals, unless a checked call at that size changed its copy. The
originals are made for each size, or for each input number if `inputs` asks for that."""

from __future__ import annotations

import traceback
from typing import Any, Callable, NamedTuple

from hwpick._results import Value
from hwpick._sizing import requires_keyword
from hwpick._support import logger
from hwpick._values import EXACT, Tolerance, copied


class Arguments:
    """What `inputs` returns for a call that takes keyword arguments."""

    def __init__(self, /, *args: Any, **kwargs: Any) -> None:
        self.args = args
        self.kwargs = kwargs


class Call(NamedTuple):
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Answer(NamedTuple):
    result: object
    call: Call


def summary(error: BaseException) -> str:
    """Such as "KeyError: 'a'", even if the exception's own __str__ fails."""
    return " ".join("".join(traceback.format_exception_only(type(error), error)).split())


class Workload:
    def __init__(
        self,
        inputs: Callable[..., object],
        reset: Callable[..., object] | None,
        agree: Callable[[Any, Any], object] | None,
        tolerance: Tolerance,
        no_check: bool = False,
    ) -> None:
        self._inputs = inputs
        self._takes_input = requires_keyword(inputs, "input")
        self._sizes: tuple[Value, ...] = ()
        self._input: int | None = None
        self._reset = reset
        self._agree = agree or tolerance.agree
        self._has_own_agree = agree is not None
        self._tolerance = tolerance
        self._no_check = no_check
        self._original = self._latest = Call((), {})
        self._answers: list[Answer] = []
        # A calibration may come back to a size and time it without checking it again.
        self._mutated_at: set[tuple[Value, ...]] = set()
        # What lies behind a WorkloadError, if there comes to be one.
        self.cause: Exception | None = None
        self.is_silent: bool | None = None  # None until a call has been checked.

    def prepare(self, sizes: tuple[Value, ...]) -> None:
        self._answers.clear()
        self._sizes, self._input = sizes, None
        if not self._takes_input:
            self._use(self._inputs(*sizes))

    def _use(self, made: object) -> None:
        if isinstance(made, Arguments):
            self._original = Call(made.args, made.kwargs)
        else:
            self._original = Call(made if type(made) is tuple else (made,), {})

    def next_call(self, checking: bool, number: int) -> Call:
        if self._takes_input and number != self._input:
            self._use(self._inputs(*self._sizes, input=number))
            self._input = number
        if self._reset:
            self._reset(*self._original.args, **self._original.kwargs)
        # Only a check can tell that calls leave their arguments alone.
        copy = checking or self._no_check or self._sizes in self._mutated_at
        self._latest = copied(self._original) if copy else self._original
        return self._latest

    def keep(self, result: object) -> tuple[int, bool]:
        """Returns the answer's number, and whether there was anything in it to compare."""
        unchanged = EXACT.agree(self._original, self._latest)
        if not unchanged:
            self._mutated_at.add(self._sizes)
        # The result may be a buffer that the next call fills again.
        self._answers.append(Answer(copied(result), self._original if unchanged else self._latest))
        is_answer = result is not None or not unchanged or self._has_own_agree
        self.is_silent = not is_answer and self.is_silent is not False
        return len(self._answers) - 1, is_answer

    def agree(self, reference: int, other: int) -> bool:
        expected, actual = self._answers[reference], self._answers[other]
        try:
            return (bool(self._agree(expected.result, actual.result))
                    and self._tolerance.agree(expected.call, actual.call))
        except MemoryError:
            raise
        except Exception as error:
            # As when a variant returns None. If the comparison is at fault, the reference will not
            # agree with itself either.
            self.cause = error
            return False

    def failed(self, variant: int, error: Exception) -> bytes:
        """Returns the reason to set the variant aside."""
        if variant == 0:
            self.cause = error
        logger.debug("a variant raised an exception", exc_info=error)
        return summary(error).encode(errors="backslashreplace")
