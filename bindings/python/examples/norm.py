"""The length of a vector held in a list: by pure Python, or by NumPy where that is faster.

The first run calibrates for at most half a second and saves a profile; later runs load that. Try

    hwpick explain --app norm --op norm 10 10k
    HWPICK_DISPATCH=norm:numpy python norm.py
"""

import math
import random

import numpy

import hwpick

context = hwpick.Context("norm")


@context.dispatch(reference="python")
def norm(values: list[float]) -> float:
    """The square root of the sum of squares."""
    return math.sqrt(sum(value * value for value in values))


@norm.variant("numpy", when="n >= 100")  # A guess, until measured.
def norm_by_numpy(values: list[float]) -> float:
    vector = numpy.fromiter(values, float, len(values))
    return math.sqrt(vector @ vector)


def main() -> None:
    pool = [random.uniform(-1, 1) for _ in range(30_000)]

    def fresh_values(n: int, *, input: int) -> list[float]:
        start = input % (len(pool) - n)
        return pool[start:start + n]

    norm.calibrate_if_needed(fresh_values, max=10_000, budget_s=0.5)
    print(norm.routes())
    for n in (4, 100, 10_000):
        print(f"{n} threes: {norm([3.0] * n):g}, by {norm.explain(n).variant}")


if __name__ == "__main__":
    main()
