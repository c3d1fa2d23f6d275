"""Operations on rows that work alike for dense and sparse matrices."""

from collections.abc import Iterator

import numpy as np

from explorer.arrays import Floats, Ints, Matrix, checked
from explorer.compiling import kernel
from explorer.core.checks import checked_csr
from explorer.monitor import checkpoint
from explorer.parallel import blocks, parallel_map

BLOCK_VALUES = 1 << 20  # about what a kernel reads between two checkpoints


def row_blocks(matrix: Matrix, outputs: int = 1) -> Iterator[slice]:
    """Slices, with checkpoints, that take some milliseconds to turn into `outputs` columns."""
    rows = matrix.shape[0]
    if isinstance(matrix, np.ndarray):
        cost = matrix.shape[1] * (1 + outputs / 100) + outputs
    else:
        cost = matrix.nnz / max(rows, 1) * (1 + outputs / 25) + outputs
    for block in blocks(rows, max(1, int(500_000 / cost))):
        checkpoint()
        yield block


def as_rows(matrix: Matrix) -> Matrix:
    """The way in for rows: C-ordered float64, or a `csr_array`. Nothing is copied needlessly."""
    if isinstance(matrix, np.ndarray):
        return checked(matrix, float, (None, None))
    matrix = matrix.tocsr()
    matrix = checked_csr(matrix.data, matrix.indices, matrix.indptr, matrix.shape)
    if not matrix.data.all():  # so that a row of zeros is an empty row
        matrix = matrix.copy()
        matrix.eliminate_zeros()
    return matrix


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
    for block in blocks(matrix.nnz, 2 * BLOCK_VALUES):
        checkpoint()
        counts += np.bincount(matrix.indices[block], minlength=len(counts))
    return counts


def unit_rows(matrix: Matrix) -> Matrix:
    """The rows scaled to length 1. Zero rows stay zero, and unit rows are not copied."""
    matrix = as_rows(matrix)
    bounds, values = flat(matrix)
    rows = matrix.shape[0]
    size = max(1, BLOCK_VALUES * rows // max(1, len(values)))
    parts = [bounds[block.start : block.stop + 1] for block in blocks(rows, size)]
    if all(parallel_map(lambda part: _scale_rows(part, values, np.empty(0)), parts)):
        return matrix
    scaled = np.empty(len(values))
    parallel_map(lambda part: _scale_rows(part, values, scaled), parts)
    if isinstance(matrix, np.ndarray):
        return scaled.reshape(matrix.shape)
    return type(matrix)((scaled, matrix.indices, matrix.indptr), shape=matrix.shape)


@kernel
def _scale_rows(bounds: Ints, values: Floats, scaled: Floats) -> bool:
    """With no room in `scaled`, only tell whether the rows have unit length already.

    bounds: (rows + 1,), into values and scaled: (stored values,).
    """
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
