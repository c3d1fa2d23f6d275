"""Eight trials at cutting rows in two, run side by side in the lanes of one table.

The table holds D_a - D_b per trial. With a row's product with D_a + D_b, which never changes, one
read of the row gives its products with both sides in all trials.

The work is a sequence of stages, each one sweep over the rows. A small cluster goes through all
of them in one call of the kernel, and a large one in many, with checkpoints between.
"""

from typing import Any

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.compiling import inlined, kernel
from explorer.core.bisection.lanes import LANES, column_at, like, load, where
from explorer.core.bisection.moves import LOWEST, Goal, dot, new_table, products, term, worth
from explorer.core.bisection.rows import SPAN_VALUES, Rows
from explorer.core.criteria import E1, H1
from explorer.core.simd import item, store

ADD_UP, SEED, CUT, FILL, MOVE = range(5)
# Places in the figures, each with a value per lane.
_SIZE_A, _SIZE_B, _SQUARE_A, _SQUARE_B, _OVERLAP_A, _OVERLAP_B, _WORTH, _LEVEL = range(
    0, 8 * LANES, LANES
)


class Trials:
    def __init__(
        self, rows: Rows, goal: Goal, draw: float, passes: int, weights: Floats | None = None
    ) -> None:
        """`draw`, from 0 to 1, picks the seed rows. Weighted rows come multiplied by `weights`."""
        count = len(rows)
        self.rows, self.end = rows, MOVE + passes
        self.table = new_table(rows.width * LANES, rows.values.dtype)
        self.total = np.zeros(rows.width)
        self.spreads = np.empty(count)  # per row: the squared distance from the mean
        self.figures = np.zeros((8, LANES))
        # At the start and after each pass. Bit t of a row's byte is set on side a of trial t.
        self.sides = np.empty((passes + 1, count), np.uint8)
        # Likewise: what the cut adds to the criterion's numerator and denominator, and the moves.
        self.history = np.zeros((passes + 1, 3, LANES))
        weights = np.ones(count) if weights is None else weights
        per_row = weights, rows.squares, rows.overlaps, np.empty(count), self.spreads
        self._state = (
            per_row, goal, draw, np.zeros(3), self.total,
            self.table, self.figures, self.sides, self.history,
        )  # fmt: skip

    def run(self, start: int, stop: int) -> None:
        """Go through the stages from `start` up to `stop`."""
        rows = self.rows
        if rows.volume * (stop - start) < SPAN_VALUES:
            _run(*rows.arrays, start, stop, 0, len(rows), *self._state)
            return
        for stage in range(start, stop):
            for span in rows.spans():
                _run(*rows.arrays, stage, stage + 1, *span, *self._state)

    def aim(self, planes: Floats, levels: Floats) -> None:
        """Replace the seeds: side a is where a row's product with the plane is above the level."""
        self.table[:] = planes.ravel()
        self.figures[_LEVEL // LANES] = levels

    def best(self) -> int | None:
        """The best trial, if any has rows on both sides."""
        worths = self.figures[_WORTH // LANES]
        lane = int(worths.argmax())
        return lane if worths[lane] > LOWEST else None


@kernel
def _run(
    extents: Ints,
    columns: Any,
    values: Floats,
    first_stage: int,
    last_stage: int,
    first: int,
    last: int,
    per_row: tuple[Floats, Floats, Floats, Floats, Floats],
    goal: Goal,
    draw: float,
    whole: Floats,
    total: Floats,
    table: Floats,
    figures: Floats,
    sides: Ints,
    history: Floats,
) -> None:
    """`whole` has the size, square and overlap of all the rows together.

    total: (columns,); table: (columns × LANES,); figures: (8, LANES); sides: (passes + 1, rows);
    history: (passes + 1, 3, LANES).
    """
    weights, squares, overlaps, affinities, spreads = per_row
    lane, width = np.intp(0), np.intp(LANES)  # as literals they would compile `products` anew
    for stage in range(first_stage, last_stage):
        number, inverse = max(stage - FILL, 0), 1 / whole[0]
        mean_square = whole[1] * inverse * inverse
        for row in range(first, last):
            start, stop = extents[row, 0], extents[row, 1]
            if stage == ADD_UP:
                for at in range(start, stop):
                    total[np.uint64(column_at(columns, at, start))] += item(values, at)
                whole[0] += weights[row]
                whole[2] += overlaps[row]
            elif stage == SEED:
                affinities[row] = dot(total, columns, values, start, stop)
                cross = 2 * inverse * affinities[row] - weights[row] * mean_square
                spreads[row] = max(squares[row] / weights[row] - cross, 0.0)
            elif stage == CUT:
                heights = products(table, lane, width, columns, values, start, stop)
                sides[0, row] = like(figures, heights) > load(figures, _LEVEL) * weights[row]
            elif stage == FILL:
                _add(table, where(sides[0, row], 1.0, -1.0), columns, values, start, stop)
                in_a = where(sides[0, row], 1.0, 0.0)
                _tally(figures, in_a, 1.0 - in_a, weights[row], overlaps[row])
            else:
                lead = products(table, lane, width, columns, values, start, stop)
                before = sides[number - 1, row]
                moving = _offer(figures, goal, before, like(figures, lead), row, per_row)
                sides[number, row] = before ^ moving
                if moving:
                    steps = where(moving, where(before, -2.0, 2.0), 0.0)
                    _add(table, steps, columns, values, start, stop)
                    moves = (3 * number + 2) * LANES
                    store(history, moves, load(history, moves) + where(moving, 1.0, 0.0))
        if last < len(extents):
            break
        if stage == ADD_UP:
            square = 0.0
            for column in range(len(total)):
                square += total[column] * total[column]
            whole[1] = square
        elif stage == SEED:
            _seed(extents, columns, values, per_row, draw, whole[0], table, figures)
        elif stage == CUT:
            for at in range(len(table)):
                table[at] = 0
        else:
            if stage == FILL:
                _measure(table, total, figures)
            _record(figures, goal, whole, history, 3 * number * LANES)


@inlined
def _add(table: Floats, steps: Any, columns: Any, values: Floats, start: int, stop: int) -> None:
    narrow = like(table, steps)
    for at in range(start, stop):
        place = column_at(columns, at, start) * LANES
        store(table, place, load(table, place) + narrow * item(values, at))


@inlined
def _tally(figures: Floats, to_a: Any, to_b: Any, weight: float, overlap: float) -> None:
    store(figures, _SIZE_A, load(figures, _SIZE_A) + to_a * weight)
    store(figures, _SIZE_B, load(figures, _SIZE_B) + to_b * weight)
    store(figures, _OVERLAP_A, load(figures, _OVERLAP_A) + to_a * overlap)
    store(figures, _OVERLAP_B, load(figures, _OVERLAP_B) + to_b * overlap)


@inlined
def _seed(
    extents: Ints,
    columns: Any,
    values: Floats,
    per_row: Any,
    draw: float,
    size: float,
    table: Floats,
    figures: Floats,
) -> None:
    """Per trial, a plane through the mean between two rows, one of them drawn by its spread."""
    weights, _, _, affinities, spreads = per_row
    count, spread = len(extents), 0.0
    for row in range(count):
        spread += spreads[row]
    far, passed = 0, spreads[0]
    for seed in range(2 * LANES):
        lane = seed // 2
        while passed < spread * (lane + draw) / LANES and far + 1 < count:
            far += 1
            passed += spreads[far]
        row = (int(draw * 1e9) + lane) % count if seed & 1 else far
        scale = (1 - 2 * (seed & 1)) / weights[row]
        _add(table, where(1 << lane, scale, 0.0), columns, values, extents[row, 0], extents[row, 1])
        figures[_LEVEL // LANES, lane] += scale * affinities[row] / size


@inlined
def _offer(figures: Floats, goal: Goal, side: int, lead: Any, row: int, per_row: Any) -> int:
    """Count the row on its other side in the trials where that is better, and give their bits."""
    weights, squares, overlaps, affinities, _ = per_row
    to_a = where(side, -1.0, 1.0)
    size, overlap = to_a * weights[row], to_a * overlaps[row]
    size_a, size_b = load(figures, _SIZE_A) + size, load(figures, _SIZE_B) - size
    square_a = load(figures, _SQUARE_A) + to_a * (affinities[row] + lead) + squares[row]
    square_b = load(figures, _SQUARE_B) - to_a * (affinities[row] - lead) + squares[row]
    then = worth(goal, size_a, square_a, load(figures, _OVERLAP_A) + overlap)
    then = then + worth(goal, size_b, square_b, load(figures, _OVERLAP_B) - overlap)
    moving = (then > load(figures, _WORTH)) & (size_a > 0.5) & (size_b > 0.5)
    if moving:
        to_a = where(moving, to_a, 0.0)
        _tally(figures, to_a, 0.0 - to_a, weights[row], overlaps[row])
        store(figures, _SQUARE_A, where(moving, square_a, load(figures, _SQUARE_A)))
        store(figures, _SQUARE_B, where(moving, square_b, load(figures, _SQUARE_B)))
        store(figures, _WORTH, where(moving, then, load(figures, _WORTH)))
    return moving


@inlined
def _measure(table: Floats, total: Floats, figures: Floats) -> None:
    square_a = square_b = like(total, 0.0)
    for column in range(len(total)):
        a = (like(total, load(table, column * LANES)) + total[column]) * 0.5
        b = total[column] - a
        square_a, square_b = square_a + a * a, square_b + b * b
    store(figures, _SQUARE_A, square_a)
    store(figures, _SQUARE_B, square_b)


@inlined
def _record(figures: Floats, goal: Goal, whole: Floats, history: Floats, at: int) -> None:
    """Write the changes to the criterion at `at`; NaN for a trial with an empty side."""
    a = load(figures, _SIZE_A), load(figures, _SQUARE_A), load(figures, _OVERLAP_A)
    b = load(figures, _SIZE_B), load(figures, _SQUARE_B), load(figures, _OVERLAP_B)
    both = like(whole, whole[0]), like(whole, whole[1]), like(whole, whole[2])
    two_sided = (a[0] > 0.5) & (b[0] > 0.5)
    store(figures, _WORTH, where(two_sided, worth(goal, *a) + worth(goal, *b), LOWEST))
    for part in range(1 + (goal[0] >= H1)):
        code = E1 if part else goal[0]
        change = term(code, *a) + term(code, *b) - term(code, *both)
        store(history, at + part * LANES, where(two_sided, change, np.nan))
