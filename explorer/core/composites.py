"""Composite vectors: each cluster's sum of rows."""

import numpy as np

from explorer.arrays import Floats, Ints, Matrix, checked
from explorer.compiling import kernel
from explorer.core.groups import order_by_label
from explorer.core.matrices import BLOCK_VALUES, as_rows, row_squares, unit_rows
from explorer.monitor import checkpoint
from explorer.parallel import blocks, parallel_map


def composite_criterion(matrix: Matrix, labels: Ints) -> float:
    """Σ‖D_r‖ on unit-length rows. Zero rows and the label -1 add nothing."""
    sums = composites(matrix, labels, int(labels.max(initial=0)) + 1, unit=True)
    return float(np.sqrt(row_squares(sums)).sum())


def composites(matrix: Matrix, labels: Ints, count: int, *, unit: bool = False) -> Matrix:
    """Each cluster's sum of rows, sparse if the rows are. The label -1 is skipped."""
    rows = as_rows(matrix)
    labels = checked(labels, np.int32, rows.shape[:1], (-1, count - 1))
    if not isinstance(rows, np.ndarray):
        return _sparse_composites(unit_rows(rows) if unit else rows, labels, count)

    def add(block: slice) -> Floats:
        sums = np.zeros((count, rows.shape[1]))
        _add_rows(rows[block], labels[block], unit, sums)
        return sums

    size = max(2 * BLOCK_VALUES // max(1, rows.shape[1]), 8 * count)
    return sum(parallel_map(add, blocks(len(rows), size)), np.zeros((count, rows.shape[1])))


@kernel
def _add_rows(rows: Floats, labels: Ints, unit: bool, sums: Floats) -> None:
    """rows: (rows, columns); labels: (rows,); sums: (clusters, columns)."""
    for row in range(len(rows)):
        label, scale = labels[row], 1.0
        if unit:
            square = 0.0
            for column in range(rows.shape[1]):
                square += rows[row, column] * rows[row, column]
            scale = 1 / np.sqrt(square) if square > 0 else 0.0
        if label >= 0:
            for column in range(rows.shape[1]):
                sums[label, column] += scale * rows[row, column]


def _sparse_composites(matrix: Matrix, labels: Ints, count: int) -> Matrix:
    order = order_by_label(labels)[np.count_nonzero(labels < 0) :]
    room = min(matrix.nnz, count * matrix.shape[1])
    bounds, places = np.zeros(count + 1, np.int32), np.zeros(matrix.shape[1], np.int32)
    columns, sums = np.empty(room, np.int32), np.zeros(room)
    source, used = (matrix.indptr, matrix.indices, matrix.data), 0
    for block in blocks(len(order), max(1, BLOCK_VALUES * len(labels) // max(1, matrix.nnz))):
        checkpoint()
        used = _add_sparse(source, order[block], labels, places, used, bounds, columns, sums)
    arrays = sums[:used], columns[:used], np.maximum.accumulate(bounds)
    return type(matrix)(arrays, shape=(count, matrix.shape[1]))


@kernel
def _add_sparse(
    source: tuple[Ints, Ints, Floats],
    rows: Ints,
    labels: Ints,
    places: Ints,
    used: int,
    bounds: Ints,
    columns: Ints,
    sums: Floats,
) -> int:
    """Add rows that come in order of label. `places` has where each column was last put, from 1.

    places: (columns,); bounds: (clusters + 1,), into columns and sums.
    """
    starts, indices, values = source
    for row in rows:
        label = labels[row]
        if bounds[label + 1] == 0:
            bounds[label] = used
        first = bounds[label]
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            column = np.uint64(indices[at])
            place = places[column]
            used += place <= first
            place = used if place <= first else place
            places[column] = place
            columns[np.uint64(place - 1)] = column
            sums[np.uint64(place - 1)] += values[at]
        bounds[label + 1] = used
    return used
