"""Single-row moves among all the clusters of a set of rows."""

import math
from typing import Any

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.compiling import kernel
from explorer.core.bisection.lanes import LANES, column_at, larger, largest, like, load, where
from explorer.core.bisection.moves import LOWEST, Goal, goal_of, new_table, offsets, products, worth
from explorer.core.bisection.rows import Rows, spans
from explorer.core.criteria import H1, direction, fraction, value
from explorer.core.matrices import row_squares
from explorer.core.simd import item, store
from explorer.parallel import blocks, parallel_map

_SHARED_WORK = 1 << 19
_CLOSE = 0.15  # the share of rows that count as near a border
_MANY = 3000  # beyond so many, their number follows that of the rows that would move
_VISITS = 4
_LAST_HEAT = 0.12
_SURVEY_EVERY = 12


class KWayPartition:
    """Rows, their labels and the composites of their clusters. No move empties a cluster."""

    def __init__(self, rows: Rows, labels: Ints, code: int, rest: Floats) -> None:
        """`rest` is what other rows' clusters add to the criterion's numerator and denominator."""
        self.rows, self.code, self.rest = rows, code, rest
        self.labels = labels.astype(np.int32)
        self.count = int(self.labels.max()) + 1
        width = -(-self.count // LANES) * LANES
        self._table = new_table(rows.width * width, rows.values.dtype)
        self._figures = np.zeros((3, width))  # sizes, squares and overlaps
        self._everyone = np.arange(len(rows))
        self._margins, self._strict = np.empty(len(rows)), np.zeros(len(rows))
        self._surveyed = False
        for span in rows.spans(2):
            _fill(*rows.arrays, *span, rows.overlaps, self.labels, self._table, self._figures)
        _measure(self._table, self._figures)

    @property
    def figures(self) -> Floats:
        if self.rows.dense_euclidean:
            _measure(self._table, self._figures)
        return self._figures[:, : self.count].copy()

    @property
    def parts(self) -> Floats:
        return self.rest + fraction(self.code, self.figures)

    @property
    def goal(self) -> Goal:
        return goal_of(self.code, self.parts if self.code >= H1 else self.rest)

    def merit(self) -> float:
        """Higher for a better partition of the same rows."""
        if not self.rows.dense_euclidean:
            return direction(self.code) * float(value(self.code, self.parts))
        # Beside a far outlier, I1 has no digits left for the difference. The error has.
        return -float(self.spreads().sum())

    def spreads(self) -> Floats:
        """Each cluster's sum of squared distances from its mean."""
        if not self.rows.dense_euclidean:
            sizes, squares, _ = self.figures
            return np.maximum(np.bincount(self.labels, self.rows.squares) - squares / sizes, 0)
        means, points = self._means(), self.rows.values.reshape(-1, self.rows.width)
        spreads = np.zeros(self.count)
        for first, last in self.rows.spans(8):
            labels = self.labels[first:last]
            picked = self.rows.extents[first:last, 0] // self.rows.width
            spreads += np.bincount(labels, row_squares(points[picked] - means[labels]), self.count)
        return spreads

    def gram(self) -> Floats:
        """The products of all pairs of composites."""
        if self.rows.dense_euclidean:
            # This differs from the products by terms that cancel in I1, and keeps its digits.
            means, sizes = self._means(), self._figures[0, : self.count]
            squares = np.array([np.square(means - mean).sum(axis=1) for mean in means])
            return -0.5 * squares * np.outer(sizes, sizes)
        width = self._figures.shape[1]
        gram = np.zeros((width, width))
        for first, last in spans(self.rows.width, len(self._table), width // LANES):
            _add_gram(self._table[first * width : last * width], gram)
        return gram[: self.count, : self.count]

    def sweep(self, enough: float) -> bool:
        """Measure all rows, then visit those at or near a border a few times over.

        True if no more than the share `enough` of the rows would have moved.
        """
        rows = len(self.rows)
        if restless := self._survey():
            edge = min(rows - 1, min(int(_CLOSE * rows), _MANY + 4 * restless) + 2 * restless)
            close = np.flatnonzero(self._margins <= np.partition(self._margins, edge)[edge])
            for _ in range(_VISITS):
                if self._visit(close, self._strict) <= enough * rows:
                    break
        return restless <= enough * rows

    def anneal(self, passes: int, start: float, rng: np.random.Generator) -> None:
        """Let rows also make slightly bad moves, ever fewer.

        Among many columns a row's own weight holds it in its cluster, so that strict moves stop
        early. The heat falls from `start` times the firmness with which the typical row is held.
        """
        if not self._surveyed:
            self._survey()
        rows = len(self.rows)
        firmness = float(np.clip(np.partition(self._margins, rows // 2)[rows // 2], 0, 1e100))
        luck = rng.logistic(size=2 * rows)
        for number, shift in enumerate(rng.integers(rows, size=passes).tolist(), 1):
            if number % _SURVEY_EVERY == 0 and number < passes:
                self._survey()
            heat = firmness * (start + (_LAST_HEAT - start) * number / passes)
            self._visit(self._everyone, luck[shift:], heat)

    def _means(self) -> Floats:
        sums = self._table.reshape(self.rows.width, -1)[:, : self.count]
        return np.ascontiguousarray((sums / self._figures[0, : self.count]).T)

    def _survey(self) -> int:
        """Find how firmly each row is held, moving none. Gives the number that would move."""
        rows = len(self.rows)
        work = (self.rows.volume + 32 * rows) * self._figures.shape[1] // LANES
        tasks = 1 if work < _SHARED_WORK else 2 + work // (4 * _SHARED_WORK)
        parts = blocks(rows, math.ceil(rows / tasks))
        parallel_map(lambda part: self._visit(self._everyone[part], self._strict[:0]), parts)
        self._surveyed = True
        return int(np.count_nonzero(self._margins < 0))

    def _visit(self, visited: Ints, luck: Floats, heat: float = 0.0) -> int:
        rows, width, goal = self.rows, self._figures.shape[1], self.goal
        scratch = np.empty((2, width))
        # A gain below the rounding error of the table could move equal rows to and fro for ever.
        noise = 1e-12 if rows.columns is None else 1e-6
        values = rows.volume * len(visited) // len(rows)
        return sum(
            _move(
                *rows.arrays, visited[first:last], rows.squares, rows.overlaps,
                rows.dense_euclidean, goal, noise, self.count, self.labels, self._table,
                self._figures, self._margins, luck, heat, scratch,
            )
            for first, last in spans(len(visited), values, width // LANES)
        )  # fmt: skip


@kernel
def _add_gram(table: Floats, gram: Floats) -> None:
    """table: (columns × lanes,); gram: (lanes, lanes)."""
    width = len(gram)
    for start in range(0, len(table), width):
        for cluster in range(width):
            entry = table[start + cluster]
            if entry != 0:
                for lane in range(0, width, LANES):
                    at = cluster * width + lane
                    store(gram, at, load(gram, at) + like(gram, load(table, start + lane)) * entry)


@kernel
def _fill(
    extents: Ints,
    columns: Ints | None,
    values: Floats,
    first: int,
    last: int,
    overlaps: Floats,
    labels: Ints,
    table: Floats,
    figures: Floats,
) -> None:
    """overlaps, labels: (rows,); table: (columns × lanes,); figures: (3, lanes)."""
    width = figures.shape[1]
    for row in range(first, last):
        label, start = labels[row], extents[row, 0]
        for at in range(start, extents[row, 1]):
            table[np.uint64(column_at(columns, at, start) * width + label)] += item(values, at)
        figures[0, label] += 1
        figures[2, label] += overlaps[row]


@kernel
def _measure(table: Floats, figures: Floats) -> None:
    """Put each composite's square in figures[1]. The shapes are those of `_fill`."""
    width = figures.shape[1]
    for lane in range(0, width, LANES):
        squares = like(figures, 0.0)
        for at in range(lane, len(table), width):
            entries = like(figures, load(table, at))
            squares = squares + entries * entries
        store(figures, width + lane, squares)


@kernel
def _move(
    extents: Ints,
    columns: Any,
    values: Floats,
    visited: Ints,
    squares: Floats,
    overlaps: Floats,
    dense_euclidean: bool,
    goal: Goal,
    noise: float,
    count: int,
    labels: Ints,
    table: Floats,
    figures: Floats,
    margins: Floats,
    luck: Floats,
    heat: float,
    scratch: Floats,
) -> int:
    """Move each visited row to its best cluster, if its gain plus `heat` times its luck is above 0.

    With an empty `luck` no row moves. Either way `margins` gets how firmly each row is held.
    squares, margins, luck: (rows,); scratch: (2, lanes); the rest as in `_fill`.
    """
    width, moved = figures.shape[1], 0
    for row in visited:
        if heat and margins[row] > heat * (luck[row] + 0.5):
            continue  # when last seen, it was held much more firmly than its luck could undo
        own, start, stop = labels[row], extents[row, 0], extents[row, 1]
        if figures[0, own] < 2:
            margins[row] = -LOWEST
            continue
        best = like(figures, LOWEST)
        for lane in range(0, width, LANES):
            # The row's own lane works out its leaving, and every other lane its joining.
            leaving = 1 << (own - lane) if lane <= own < lane + LANES else 0
            padding = -1 << min(count - lane, LANES)
            sign = where(leaving, -1.0, 1.0)
            size, overlap = larger(load(figures, lane), 1.0), load(figures, 2 * width + lane)
            if dense_euclidean:
                before = after = like(
                    figures, offsets(table, lane, width, size, values, start, stop)
                )
            else:
                before = load(figures, width + lane)
                product = products(table, lane, width, columns, values, start, stop)
                after = before + sign * product * 2.0 + squares[row]
            gains = worth(goal, size + sign, after, overlap + sign * overlaps[row])
            gains = gains - worth(goal, size, before, overlap)
            store(scratch, lane, gains)
            store(scratch, width + lane, after)
            best = larger(best, where(leaving | padding, LOWEST, gains))
        joining = largest(best)
        gain = joining + scratch[0, own] - noise * abs(joining)
        margins[row] = -gain
        if len(luck) and gain + heat * luck[row] > 0:
            other = 0
            while other < count and (other == own or scratch[0, other] != joining):
                other += 1
            if other == count:
                continue  # only an overflow can leave no cluster with the best gain
            margins[row] = gain
            for at in range(start, stop):
                place = column_at(columns, at, start) * width
                table[np.uint64(place + own)] -= item(values, at)
                table[np.uint64(place + other)] += item(values, at)
            figures[0, own] -= 1
            figures[0, other] += 1
            figures[1, own], figures[1, other] = scratch[1, own], scratch[1, other]
            figures[2, own] -= overlaps[row]
            figures[2, other] += overlaps[row]
            labels[row] = other
            moved += 1
    return moved
