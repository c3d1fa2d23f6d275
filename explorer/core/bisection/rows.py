"""Rows in the form that the kernels read: the same for dense and sparse data."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from explorer.arrays import Floats, Ints, Matrix
from explorer.compiling import kernel
from explorer.core.bisection.lanes import column_at
from explorer.core.bisection.moves import dot
from explorer.core.matrices import flat
from explorer.core.simd import item
from explorer.monitor import checkpoint
from explorer.parallel import parallel_map

# A kernel call reads about this many values, which takes some milliseconds.
SPAN_VALUES = 1 << 21
_ROW_COST = 16
# Sparse rows with fewer values than this per column are copied without their unused columns.
_THIN = 2
_CACHED = 2048  # a table of so few columns stays in the processor's cache anyway


def spans(rows: int, values: int, repeats: int = 1) -> Iterator[tuple[int, int]]:
    """Ranges of rows for one kernel call each, with a checkpoint before each."""
    size = max(1, SPAN_VALUES * rows // max(1, repeats * (values + _ROW_COST * rows)))
    for start in range(0, rows, size):
        checkpoint()
        yield start, min(start + size, rows)


@dataclass(frozen=True, eq=False)
class Rows:
    extents: Ints  # rows x 2: where each row's values start and stop
    columns: Ints | None  # per value; None for dense rows
    values: Floats  # float32 if sparse, float64 if dense
    width: int
    volume: int  # how many of the values these rows have
    squares: Floats  # per row: ‖x‖²
    overlaps: Floats  # per row: x·D, with D the sum over the whole data set
    dense_euclidean: bool  # dense rows under Euclidean distance, whose origin may be put anywhere

    @classmethod
    def of(cls, matrix: Matrix, dense_euclidean: bool = False) -> "Rows":
        """A matrix as it is, to be copied or multiplied: it has no squares or overlaps."""
        bounds, values = flat(matrix)
        dense = isinstance(matrix, np.ndarray)
        columns = None if dense else matrix.indices.astype(np.int32, copy=False)
        extents, blank = sliding_window_view(bounds, 2).copy(), np.zeros(matrix.shape[0])
        return cls(
            extents, columns, values, matrix.shape[1], len(values), blank, blank, dense_euclidean
        )

    def __len__(self) -> int:
        return len(self.extents)

    @property
    def arrays(self) -> tuple[Ints, Ints | None, Floats]:
        return self.extents, self.columns, self.values

    def spans(self, repeats: int = 1) -> Iterator[tuple[int, int]]:
        return spans(len(self), self.volume, repeats)

    def total(self) -> Floats:
        """The sum of these rows."""
        total = np.zeros(self.width)
        for span in self.spans():
            _add_up(*self.arrays, *span, total)
        return total

    def times(self, vector: Floats, count: int) -> Floats:
        """The products of the first `count` rows with a vector."""
        result = np.empty(count)
        for span in spans(count, self.volume * count // len(self)):
            _multiply(*self.arrays, *span, vector, result)
        return result

    def take(self, picked: Ints) -> "Rows":
        """Some of the rows. Few sparse ones are worth copying without their unused columns."""
        thin = len(picked) * self.volume < _THIN * self.width * len(self)
        if self.columns is None or self.width < _CACHED or not thin:
            return self.view(picked)
        return self.copy(picked)

    def view(self, picked: Ints) -> "Rows":
        extents = self.extents.take(picked, axis=0)
        dense = self.columns is None
        volume = len(picked) * self.width if dense else int((extents[:, 1] - extents[:, 0]).sum())
        per_row = self.squares[picked], self.overlaps[picked]
        return Rows(
            extents, self.columns, self.values, self.width, volume, *per_row, self.dense_euclidean
        )

    def copy(
        self, picked: Ints, origin: Floats | None = None, weights: Floats | None = None
    ) -> "Rows":
        """A compact copy. Dense rows can be measured from `origin`, and multiplied by weights."""
        count, sparse = len(picked), self.columns is not None
        if sparse:
            extents = self.extents.take(picked, axis=0)
            volume = int((extents[:, 1] - extents[:, 0]).sum())
        else:
            extents, volume = np.empty((count, 2), np.int64), count * self.width
        columns = np.empty(volume, np.int32) if sparse else None
        values, squares = np.empty(volume, np.float32 if sparse else float), np.empty(count)
        if origin is None:
            origin = np.zeros(0 if sparse else self.width)
        scales = np.empty(0) if weights is None else weights
        renumbered = np.zeros(self.width, np.int32)

        def copy_span(width: int, span: tuple[int, int]) -> int:
            return _copy(
                self.arrays, picked, origin, scales, *span, renumbered, width,
                extents, columns, values, squares,
            )  # fmt: skip

        if sparse:
            width = reduce(copy_span, spans(count, volume, 4), 0)
        else:
            width = self.width
            parallel_map(partial(copy_span, width), spans(count, volume, 4))
        # Euclidean distance has no use for overlaps.
        overlaps = np.zeros(count) if self.dense_euclidean else self.overlaps[picked]
        return Rows(
            extents, columns, values, max(width, 1), volume, squares, overlaps, self.dense_euclidean
        )


@kernel
def _copy(
    source: tuple[Ints, Any, Floats],
    picked: Ints,
    origin: Floats,
    scales: Floats,
    first: int,
    last: int,
    renumbered: Ints,
    width: int,
    extents: Ints,
    columns: Any,
    values: Floats,
    squares: Floats,
) -> int:
    """picked, scales, squares: (rows copied,); origin, renumbered: (source columns,)."""
    source_extents, source_columns, source_values = source
    used = first * width if columns is None or not first else extents[first - 1, 1]
    for row in range(first, last):
        if columns is None:
            start, size = source_extents[picked[row], 0], width
            scale = scales[row] if len(scales) else 1.0
            for at in range(size):
                value = (item(source_values, start + at) - item(origin, at)) * scale
                values[np.uint64(used + at)] = value
        else:
            start = source_extents[picked[row], 0]
            size = source_extents[picked[row], 1] - start
            for at in range(size):
                # Numbered from 1, so that 0 stands for a column not met yet.
                column = np.uint64(item(source_columns, start + at))
                if renumbered[column] == 0:
                    width += 1
                    renumbered[column] = width
                columns[np.uint64(used + at)] = renumbered[column] - 1
                values[np.uint64(used + at)] = item(source_values, start + at)
        square = 0.0
        for at in range(used, used + size):
            square += np.float64(item(values, at)) * item(values, at)
        extents[row, 0], extents[row, 1], squares[row] = used, used + size, square
        used += size
    return width


@kernel
def _add_up(
    extents: Ints, columns: Any, values: Floats, first: int, last: int, total: Floats
) -> None:
    """total: (columns,). Here and elsewhere extents, columns and values are those of `Rows`."""
    for row in range(first, last):
        start = extents[row, 0]
        for at in range(start, extents[row, 1]):
            total[np.uint64(column_at(columns, at, start))] += item(values, at)


@kernel
def _multiply(
    extents: Ints,
    columns: Any,
    values: Floats,
    first: int,
    last: int,
    vector: Floats,
    result: Floats,
) -> None:
    """vector: (columns,); result: (rows,)."""
    for row in range(first, last):
        result[row] = dot(vector, columns, values, extents[row, 0], extents[row, 1])
