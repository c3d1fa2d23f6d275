"""What the kernels share: a row's products with a table, and the worth of moving the row.

A *table* holds composites side by side, flat: column j of lane r is at `j * width + r`.
"""

from typing import Any, TypeAlias

import numpy as np

from explorer.arrays import Floats
from explorer.compiling import inlined
from explorer.core.bisection.lanes import column_at, larger, like, load
from explorer.core.criteria import E1, H1, LEAST_SQUARE, direction, share, value
from explorer.core.simd import aligned, item

# The criterion's code, its direction and its present value.
Goal: TypeAlias = tuple[int, float, float]
LOWEST = -1e300

_share = inlined(share)


def goal_of(code: int, parts: Floats) -> Goal:
    return code, direction(code), float(value(code, parts))


def new_table(size: int, dtype: Any) -> Floats:
    return aligned((size,), dtype, np.zeros)


@inlined
def dot(vector: Floats, columns: Any, values: Floats, start: int, stop: int) -> float:
    """The row's product with one vector."""
    even = odd = 0.0
    for at in range(start, stop - 1, 2):
        even += item(vector, column_at(columns, at, start)) * item(values, at)
        odd += item(vector, column_at(columns, at + 1, start)) * item(values, at + 1)
    if (stop - start) & 1:
        even += item(vector, column_at(columns, stop - 1, start)) * item(values, stop - 1)
    return even + odd


@inlined
def products(
    table: Floats, lane: int, width: int, columns: Any, values: Floats, start: int, stop: int
) -> Any:
    """The row's products with the eight composites from `lane` on."""
    # Four sums, because each addition must wait for the one before it.
    a = b = c = d = like(table, 0.0)
    at = start
    while at + 4 <= stop:
        a = a + load(table, column_at(columns, at, start) * width + lane) * item(values, at)
        b = b + load(table, column_at(columns, at + 1, start) * width + lane) * item(values, at + 1)
        c = c + load(table, column_at(columns, at + 2, start) * width + lane) * item(values, at + 2)
        d = d + load(table, column_at(columns, at + 3, start) * width + lane) * item(values, at + 3)
        at += 4
    while at < stop:
        a = a + load(table, column_at(columns, at, start) * width + lane) * item(values, at)
        at += 1
    return (a + b) + (c + d)


@inlined
def offsets(
    table: Floats, lane: int, width: int, sizes: Any, values: Floats, start: int, stop: int
) -> Any:
    """‖D_r - n_r x‖²: eight squared composites, with the dense row x taken as the origin."""
    total = like(table, 0.0)
    for at in range(start, stop):
        gap = load(table, (at - start) * width + lane) - sizes * item(values, at)
        total = total + gap * gap
    return total


@inlined
def term(code: int, size: Any, square: Any, overlap: Any) -> Any:
    """`criteria.share`, for lanes."""
    return _share(code, size, larger(square, LEAST_SQUARE), overlap)


@inlined
def worth(goal: Goal, size: Any, square: Any, overlap: Any) -> Any:
    """What clusters add to the goal, which is always maximised.

    A ratio A/B rises exactly when A - (A/B)·B does, so H1 and H2 are sums over clusters as well.
    """
    code, sign, ratio = goal
    result = term(code, size, square, overlap) * sign
    if code >= H1:
        result = result - term(E1, size, square, overlap) * ratio
    return result
