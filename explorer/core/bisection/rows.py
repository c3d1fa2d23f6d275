"""Rows in the form that the kernels read: the same for dense and sparse data."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.bisection.lanes import column_at, item
from explorer.core.bisection.moves import kernel
from explorer.monitor import checkpoint

# A kernel call reads about this many values, which takes some milliseconds.
_SPAN_VALUES = 1 << 21
_ROW_COST = 16


def spans(rows: int, values: int, repeats: int = 1) -> Iterator[tuple[int, int]]:
    """Ranges of rows for one kernel call each, with a checkpoint before each."""
    size = max(1, _SPAN_VALUES * rows // max(1, repeats * (int(values) + _ROW_COST * rows)))
    for start in range(0, rows, size):
        checkpoint()
        yield start, min(start + size, rows)


@dataclass(frozen=True, eq=False)
class Rows:
    bounds: Ints  # row i has the values bounds[i]:bounds[i + 1]
    columns: Ints | None  # per value; None for dense rows
    values: Floats  # float32 if sparse, float64 if dense
    width: int
    squares: Floats  # per row: ‖x‖²
    overlaps: Floats  # per row: x·D, with D the sum over the whole data set
    total: Floats  # the sum of these rows
    movable: bool  # dense rows under Euclidean distance, whose origin may be put anywhere

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def arrays(self) -> tuple[Ints, Ints | None, Floats]:
        return self.bounds, self.columns, self.values

    def spans(self, repeats: int = 1) -> Iterator[tuple[int, int]]:
        return spans(len(self), len(self.values), repeats)

    @cached_property
    def affinities(self) -> Floats:
        """Each row's product with `total`."""
        return self.times(self.total, len(self))

    def times(self, vector: Floats, count: int) -> Floats:
        """The products of the first `count` rows with a vector."""
        result = np.empty(count)
        for span in spans(count, self.bounds[count]):
            _multiply(*self.arrays, *span, vector, result)
        return result

    @property
    def figures(self) -> Floats:
        """The size, square and overlap of these rows as one cluster."""
        return np.array([[len(self)], [np.square(self.total).sum()], [self.overlaps.sum()]])

    def take(
        self, picked: Ints, weights: Floats | None = None, origin: Floats | None = None
    ) -> "Rows":
        """A compact copy of some rows, each times its weight.

        Sparse rows lose the columns that they do not use. Movable rows get a new origin, by
        default the first of them, which keeps the digits of a group that lies far from the others.
        """
        bounds = np.zeros(len(picked) + 1, np.int64)
        np.cumsum(self.bounds[picked + 1] - self.bounds[picked], out=bounds[1:])
        sparse = self.columns is not None
        columns = np.empty(bounds[-1], np.int32) if sparse else None
        values = np.empty(bounds[-1], np.float32 if sparse else np.float64)
        squares, total = np.empty(len(picked)), np.zeros(min(self.width, bounds[-1]))
        renumbered = np.zeros(self.width, np.int32)
        if origin is None:
            origin = np.zeros(0 if sparse else self.width)
            if self.movable:
                origin += self.values[self.bounds[picked[0]] :][: self.width]
        weights = np.ones(len(picked)) if weights is None else weights
        width = 0 if sparse else self.width
        for span in spans(len(picked), len(values), 2):
            width = _copy(
                self.arrays, picked, weights, origin, *span, renumbered, width,
                bounds, columns, values, squares, total,
            )  # fmt: skip
        overlaps = self.overlaps[picked] * weights
        return Rows(bounds, columns, values, width, squares, overlaps, total[:width], self.movable)


@kernel
def _copy(
    source: tuple[Ints, Ints | None, Floats],
    picked: Ints,
    weights: Floats,
    origin: Floats,
    first: int,
    last: int,
    renumbered: Ints,
    width: int,
    bounds: Ints,
    columns: Ints | None,
    values: Floats,
    squares: Floats,
    total: Floats,
) -> int:
    source_bounds, source_columns, source_values = source
    for row in range(first, last):
        start, weight, square = source_bounds[picked[row]], weights[row], 0.0
        shift = bounds[row] - start
        for at in range(start, bounds[row + 1] - shift):
            column, to = np.uint64(column_at(source_columns, at, start)), np.uint64(at + shift)
            if columns is None:
                values[to] = (item(source_values, at) - origin[column]) * weight
            else:
                # Numbered from 1, so that 0 stands for a column not met yet.
                number = renumbered[column]
                width += number == 0
                number = number if number else width
                renumbered[column] = number
                column = np.uint64(number - 1)
                columns[to] = column
                values[to] = item(source_values, at) * weight
            value = np.float64(values[to])
            total[column] += value
            square += value * value
        squares[row] = square
    return width


@kernel
def _multiply(
    bounds: Ints,
    columns: Ints | None,
    values: Floats,
    first: int,
    last: int,
    vector: Floats,
    result: Floats,
) -> None:
    for row in range(first, last):
        start, total = bounds[row], 0.0
        for at in range(start, bounds[row + 1]):
            total += item(vector, column_at(columns, at, start)) * item(values, at)
        result[row] = total
