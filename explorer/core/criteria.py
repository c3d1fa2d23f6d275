"""Composite vectors, and the seven criteria that follow from them.

A cluster's composite D_r is the sum of its rows. Every criterion needs three figures per cluster:
its size n_r, its square ‖D_r‖², and its overlap D_r·D with the sum of all rows.
"""

from typing import Any

import numpy as np
from numba import njit

from explorer.arrays import Floats, Ints, Matrix
from explorer.core.groups import order_by_label
from explorer.monitor import checkpoint
from explorer.parallel import blocks, parallel_map

CRITERIA = {
    "i2": "I2: similarity to the centroid",
    "i1": "I1: similarity within clusters",
    "e1": "E1: distance from the whole",
    "g1": "G1: links between clusters",
    "g1p": "G1′: links between clusters, by size",
    "h1": "H1: I1 over E1",
    "h2": "H2: I2 over E1",
}
I2, I1, E1, G1, G1P, H1, H2 = range(7)
# Keeps a cluster whose rows cancel out from dividing by zero.
LEAST_SQUARE = 1e-20
_BLOCK_VALUES = 1 << 20
_kernel = njit(nogil=True, cache=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True)


def share(code: int, size: Any, square: Any, overlap: Any) -> Any:
    """A cluster's term in the sum that makes a criterion; for H1 and H2, in the numerator.

    Only operators are used, so that the kernels can compile this very function.
    """
    if code == I2 or code == H2:  # noqa: SIM109
        return square**0.5
    if code == I1 or code == H1:  # noqa: SIM109
        return square / size
    if code == E1:
        return size * overlap / square**0.5
    if code == G1:
        return overlap / square
    return size * size * overlap / square


def direction(code: int) -> float:
    """1 for a criterion that is maximised, -1 for one that is minimised."""
    return -1.0 if code in (E1, G1, G1P) else 1.0


def fraction(code: int, figures: Floats) -> Floats:
    """The numerator and denominator of a criterion. Only H1 and H2 have a denominator.

    `figures` holds sizes, squares and overlaps, with the clusters on its last axis.
    """
    size, square, overlap = figures[0], np.maximum(figures[1], LEAST_SQUARE), figures[2]
    above = share(code, size, square, overlap).sum(axis=-1)
    below = share(E1, size, square, overlap).sum(axis=-1) if code >= H1 else 0 * above
    return np.array([above, below])


def value(code: int, parts: Floats) -> Any:
    """The criterion with this numerator and denominator."""
    return parts[0] / np.maximum(parts[1], LEAST_SQUARE**0.5) if code >= H1 else parts[0]


def figures_of(sums: Matrix, sizes: Ints) -> Floats:
    """Sizes, squares and overlaps, from the composites."""
    total = sums.sum(axis=0)
    # Not through BLAS, whose last digits can depend on its number of threads.
    overlaps = np.einsum("ij,j", sums, total) if isinstance(sums, np.ndarray) else sums @ total
    return np.array([sizes, row_squares(sums), overlaps], float)


def composite_criterion(matrix: Matrix, labels: Ints) -> float:
    """Σ‖D_r‖ on unit-length rows. Zero rows and the label -1 add nothing."""
    sums = composites(matrix, labels, int(labels.max(initial=0)) + 1, unit=True)
    return float(np.sqrt(row_squares(sums)).sum())


def composites(matrix: Matrix, labels: Ints, count: int, *, unit: bool = False) -> Matrix:
    """Each cluster's sum of rows, sparse if the rows are. The label -1 is skipped."""
    if not isinstance(matrix, np.ndarray):
        return _sparse_composites(unit_rows(matrix) if unit else matrix, labels, count)
    rows, labels = np.ascontiguousarray(matrix, float), labels.astype(np.int32)

    def add(block: slice) -> Floats:
        sums = np.zeros((count, rows.shape[1]))
        _add_rows(rows[block], labels[block], unit, sums)
        return sums

    size = max(2 * _BLOCK_VALUES // max(1, rows.shape[1]), 8 * count)
    return sum(parallel_map(add, blocks(len(rows), size)), np.zeros((count, rows.shape[1])))


@_kernel
def _add_rows(rows: Floats, labels: Ints, unit: bool, sums: Floats) -> None:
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
    matrix = as_rows(matrix)
    labels = labels.astype(np.int32)
    order = order_by_label(labels)[np.count_nonzero(labels < 0) :]
    room = min(matrix.nnz, count * matrix.shape[1])
    bounds, places = np.zeros(count + 1, np.int32), np.zeros(matrix.shape[1], np.int32)
    columns, sums = np.empty(room, np.int32), np.zeros(room)
    source, used = (matrix.indptr, matrix.indices, matrix.data), 0
    for block in blocks(len(order), max(1, _BLOCK_VALUES * len(labels) // max(1, matrix.nnz))):
        checkpoint()
        used = _add_sparse(source, order[block], labels, places, used, bounds, columns, sums)
    arrays = sums[:used], columns[:used], np.maximum.accumulate(bounds)
    return type(matrix)(arrays, shape=(count, matrix.shape[1]))


@_kernel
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
    """Add rows that come in order of label. `places` has where each column was last put, from 1."""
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


def as_rows(matrix: Matrix) -> Matrix:
    """C-ordered float64 rows, or a float64 `csr_array`. Nothing is copied needlessly."""
    if isinstance(matrix, np.ndarray):
        return np.ascontiguousarray(matrix, float)
    from scipy.sparse import csr_array

    return csr_array(matrix, dtype=float)


def flat(matrix: Matrix) -> tuple[Ints, Floats]:
    """Where each row starts, and the values of all rows on end."""
    if isinstance(matrix, np.ndarray):
        return np.arange(len(matrix) + 1) * matrix.shape[1], matrix.reshape(-1)
    return matrix.indptr.astype(np.int64), matrix.data


def row_squares(matrix: Matrix) -> Floats:
    """Each row's squared length."""
    if isinstance(matrix, np.ndarray):
        return np.einsum("ij,ij->i", matrix, matrix)
    squares = np.zeros(matrix.shape[0])
    filled = np.diff(matrix.indptr) > 0
    squares[filled] = np.add.reduceat(matrix.data**2, matrix.indptr[:-1][filled])
    return squares


def column_counts(matrix: Matrix) -> Ints:
    """How many rows of a sparse matrix have each column."""
    counts = np.zeros(matrix.shape[1], np.int64)
    for block in blocks(matrix.nnz, 2 * _BLOCK_VALUES):
        checkpoint()
        counts += np.bincount(matrix.indices[block], minlength=len(counts))
    return counts


def unit_rows(matrix: Matrix) -> Matrix:
    """The rows scaled to length 1. Zero rows stay zero, and unit rows are not copied."""
    matrix = as_rows(matrix)
    bounds, values = flat(matrix)
    rows = matrix.shape[0]
    size = max(1, _BLOCK_VALUES * rows // max(1, len(values)))
    parts = [bounds[block.start : block.stop + 1] for block in blocks(rows, size)]
    if all(parallel_map(lambda part: _scale_rows(part, values, np.empty(0)), parts)):
        return matrix
    scaled = np.empty(len(values))
    parallel_map(lambda part: _scale_rows(part, values, scaled), parts)
    if isinstance(matrix, np.ndarray):
        return scaled.reshape(matrix.shape)
    return type(matrix)((scaled, matrix.indices, matrix.indptr), shape=matrix.shape)


@_kernel
def _scale_rows(bounds: Ints, values: Floats, scaled: Floats) -> bool:
    """With no room in `scaled`, only tell whether the rows have unit length already."""
    for row in range(len(bounds) - 1):
        start, stop = np.uint64(bounds[row]), np.uint64(bounds[row + 1])
        size = square = 0.0
        for at in range(start, stop):
            size += abs(values[at])
        # Dividing by the sum of sizes first keeps the squares from overflowing.
        scale = 1 / size if size > 1e-300 else 0.0
        for at in range(start, stop):
            square += (values[at] * scale) * (values[at] * scale)
        scale = scale / np.sqrt(square) if square else 0.0
        if len(scaled):
            for at in range(start, stop):
                scaled[at] = values[at] * scale
        elif size and abs(scale - 1) > 1e-14:
            return False
    return True
