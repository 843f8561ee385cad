"""For mypy --strict alone, which also fails if a line that should be an error is not one."""

from typing_extensions import assert_type

import hwpick

context = hwpick.Context()


@context.dispatch()
def count(text: str, *, letter: str = "a") -> int:
    return text.count(letter)


@count.variant()
def count_by_hand(text: str, *, letter: str = "a") -> int:
    return sum(each == letter for each in text)


@count.variant()  # type: ignore[arg-type]
def count_bytes(text: bytes, *, letter: str = "a") -> int:
    return 0


class Shelf:
    @context.dispatch()
    def put(self, items: list[int]) -> str:
        return ""

    @put.variant()
    def put_many(self, items: list[int]) -> str:
        return ""

    @staticmethod
    @context.dispatch()
    def weigh(items: list[int]) -> float:
        return 0


assert_type(count(text="", letter="b"), int)
assert_type(count.explain(1).margin, "float | None")
assert_type(count.live_totals().trials, int)
context.set_learning("off")  # type: ignore[arg-type]
assert_type(Shelf().put(items=[1]), str)
assert_type(Shelf.put(Shelf(), [1]), str)
assert_type(Shelf.weigh([1]), float)
count(b"")  # type: ignore[arg-type]
count("", leter="b")  # type: ignore[call-arg]
Shelf().put("")  # type: ignore[arg-type]
