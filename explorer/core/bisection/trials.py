"""Eight trials at cutting rows in two, run side by side in the lanes of one table.

The table holds D_a - D_b per trial. With a row's product with D_a + D_b, which never changes, one
read of the row gives its products with both sides in all trials.
"""

from typing import Any

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.bisection.lanes import (
    LANES,
    column_at,
    item,
    like,
    load,
    store,
    where,
)
from explorer.core.bisection.moves import LOWEST, Goal, inlined, kernel, new_table, products, worth
from explorer.core.bisection.rows import Rows

# Where the figures lie: sizes, squares and overlaps, for side a and side b.
_SIZE_A, _SIZE_B, _SQUARE_A, _SQUARE_B, _OVERLAP_A, _OVERLAP_B = range(0, 6 * LANES, LANES)


class Trials:
    def __init__(self, rows: Rows, weights: Floats, goal: Goal, sides: Ints) -> None:
        """`sides` has a byte per row, whose bit t says that trial t starts the row on side a."""
        self.rows, self.sides = rows, sides
        self.figures = np.zeros((3, 2, LANES))
        self.worths = np.empty(LANES)  # LOWEST for a trial with an empty side
        self.table = new_table(rows.width * LANES, rows.values.dtype)
        self._goal = goal
        self._per_row = (weights, rows.squares, rows.overlaps, rows.affinities)
        for span in rows.spans():
            _fill(*rows.arrays, *span, weights, rows.overlaps, sides, self.table, self.figures)
        _measure(self.table, rows.total, goal, self.figures, self.worths)

    def improve(self) -> Floats:
        """Offer every row the other side. Gives each trial's number of moves."""
        moved = np.zeros(LANES)
        for span in self.rows.spans():
            _move(
                *self.rows.arrays, *span, self._per_row, self._goal,
                self.sides, self.table, self.figures, self.worths, moved,
            )  # fmt: skip
        return moved


def sides_of(rows: Rows, planes: Floats, levels: Floats) -> Ints:
    """Side a for the rows whose product with a lane of `planes` is above that lane's level."""
    sides = np.empty(len(rows), np.uint8)
    for span in rows.spans():
        _cut(*rows.arrays, *span, planes, levels, sides)
    return sides


def planes_between(rows: Rows, seeds: Ints) -> tuple[Floats, Floats]:
    """Per trial, the plane through the mean that parts the trial's two seed rows."""
    planes, levels = new_table(rows.width * LANES, rows.values.dtype), np.zeros(LANES)
    _aim(*rows.arrays, seeds, rows.affinities, planes, levels)
    return planes, levels


@kernel
def _aim(
    extents: Ints,
    columns: Ints | None,
    values: Floats,
    seeds: Ints,
    affinities: Floats,
    planes: Floats,
    levels: Floats,
) -> None:
    for number in range(len(seeds)):
        row, lane, sign = seeds[number], number // 2, 1.0 - 2 * (number & 1)
        _add(planes, where(1 << lane, sign, 0.0), columns, values, extents[row, 0], extents[row, 1])
        levels[lane] += sign * affinities[row] / len(extents)


@kernel
def _cut(
    extents: Ints,
    columns: Ints | None,
    values: Floats,
    first: int,
    last: int,
    planes: Floats,
    levels: Floats,
    sides: Ints,
) -> None:
    for row in range(first, last):
        heights = products(planes, 0, LANES, columns, values, extents[row, 0], extents[row, 1])
        sides[row] = heights > load(levels, 0)


@inlined
def _add(table: Floats, steps: Any, columns: Any, values: Floats, start: int, stop: int) -> None:
    narrow = like(table, steps)
    for at in range(start, stop):
        place = column_at(columns, at, start) * LANES
        store(table, place, load(table, place) + narrow * item(values, at))


@kernel
def _fill(
    extents: Ints,
    columns: Ints | None,
    values: Floats,
    first: int,
    last: int,
    weights: Floats,
    overlaps: Floats,
    sides: Ints,
    table: Floats,
    figures: Floats,
) -> None:
    for row in range(first, last):
        in_a = where(sides[row], 1.0, 0.0)
        _add(table, in_a * 2.0 - 1.0, columns, values, extents[row, 0], extents[row, 1])
        store(figures, _SIZE_A, load(figures, _SIZE_A) + in_a * weights[row])
        store(figures, _SIZE_B, load(figures, _SIZE_B) + (1.0 - in_a) * weights[row])
        store(figures, _OVERLAP_A, load(figures, _OVERLAP_A) + in_a * overlaps[row])
        store(figures, _OVERLAP_B, load(figures, _OVERLAP_B) + (1.0 - in_a) * overlaps[row])


@kernel
def _measure(table: Floats, total: Floats, goal: Goal, figures: Floats, worths: Floats) -> None:
    square_a = square_b = like(total, 0.0)
    for column in range(len(total)):
        a = (like(total, load(table, column * LANES)) + total[column]) * 0.5
        b = total[column] - a
        square_a, square_b = square_a + a * a, square_b + b * b
    store(figures, _SQUARE_A, square_a)
    store(figures, _SQUARE_B, square_b)
    size_a, size_b = load(figures, _SIZE_A), load(figures, _SIZE_B)
    both = worth(goal, size_a, square_a, load(figures, _OVERLAP_A))
    both = both + worth(goal, size_b, square_b, load(figures, _OVERLAP_B))
    store(worths, 0, where((size_a > 0.5) & (size_b > 0.5), both, LOWEST))


@kernel
def _move(
    extents: Ints,
    columns: Ints | None,
    values: Floats,
    first: int,
    last: int,
    per_row: tuple[Floats, Floats, Floats, Floats],
    goal: Goal,
    sides: Ints,
    table: Floats,
    figures: Floats,
    worths: Floats,
    moved: Floats,
) -> None:
    weights, squares, overlaps, affinities = per_row
    size_a, size_b = load(figures, _SIZE_A), load(figures, _SIZE_B)
    square_a, square_b = load(figures, _SQUARE_A), load(figures, _SQUARE_B)
    overlap_a, overlap_b = load(figures, _OVERLAP_A), load(figures, _OVERLAP_B)
    now = load(worths, 0)
    for row in range(first, last):
        start, stop = extents[row, 0], extents[row, 1]
        lead = like(figures, products(table, 0, LANES, columns, values, start, stop))
        to_a = where(sides[row], -1.0, 1.0)
        size, overlap = to_a * weights[row], to_a * overlaps[row]
        new_a = square_a + to_a * (affinities[row] + lead) + squares[row]
        new_b = square_b - to_a * (affinities[row] - lead) + squares[row]
        then = worth(goal, size_a + size, new_a, overlap_a + overlap)
        then = then + worth(goal, size_b - size, new_b, overlap_b - overlap)
        moving = (then > now) & (size_a + size > 0.5) & (size_b - size > 0.5)
        if moving:
            sides[row] ^= moving
            _add(table, where(moving, to_a * 2.0, 0.0), columns, values, start, stop)
            size, overlap = where(moving, size, 0.0), where(moving, overlap, 0.0)
            size_a, size_b = size_a + size, size_b - size
            overlap_a, overlap_b = overlap_a + overlap, overlap_b - overlap
            square_a, square_b = where(moving, new_a, square_a), where(moving, new_b, square_b)
            now = where(moving, then, now)
            store(moved, 0, load(moved, 0) + where(moving, 1.0, 0.0))
    store(figures, _SIZE_A, size_a)
    store(figures, _SIZE_B, size_b)
    store(figures, _SQUARE_A, square_a)
    store(figures, _SQUARE_B, square_b)
    store(figures, _OVERLAP_A, overlap_a)
    store(figures, _OVERLAP_B, overlap_b)
    store(worths, 0, now)
