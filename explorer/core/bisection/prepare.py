"""The working copy of the data: shuffled, without empty rows, in a layout chosen by content.

Since the layout does not depend on how the matrix was passed, dense and sparse input give the
same result.
"""

import numpy as np

from explorer.arrays import Floats, Ints, Matrix
from explorer.core.bisection.rows import Rows
from explorer.core.checks import measurable
from explorer.core.matrices import as_rows, column_counts, flat
from explorer.errors import InputError
from explorer.language import _
from explorer.monitor import checkpoint

# With so few columns, or so few zeros, plain rows take about as little memory as sparse ones.
_NARROW = 24
_FULL = 0.4
_SINGLE = 1e18  # sparse rows are multiplied in single precision, which overflows from here


def working_rows(points: Matrix, cosine: bool, rng: np.random.Generator) -> tuple[Rows, Ints]:
    """The rows to cluster, and the number of each in `points`."""
    count, width = points.shape
    dense = isinstance(points, np.ndarray)
    plain = width <= _NARROW or np.count_nonzero(flat(points)[1]) >= _FULL * count * width
    if dense and not plain:
        plain = measurable(points) >= _SINGLE
    if not plain:
        points = _sparse(points, cosine)
        measurable(points.data, _SINGLE)
    elif not dense:
        points = points.toarray()
    checkpoint()
    order = rng.permutation(count)
    if cosine:
        order = order[(points.any(axis=1) if plain else np.diff(points.indptr) > 0)[order]]
    if not len(order):
        raise InputError(
            _("Every row is all zeros, so none has a direction. Use Euclidean distance.")
        )
    dense_euclidean = plain and not cosine
    # A median lies among the bulk of the rows, whose digits it therefore keeps.
    origin = np.median(points[order[:101]], axis=0) if dense_euclidean else None
    return Rows.of(points, dense_euclidean).copy(order, origin), order


def _sparse(points: Matrix, cosine: bool) -> Matrix:
    from scipy.sparse import csr_array

    points = csr_array(points)
    return points if cosine else recentred(points)[0]


def recentred(points: Matrix, *others: Matrix) -> list[Matrix]:
    """Sparse rows with their mostly filled columns centred, and other rows moved along.

    That costs little room, and keeps the digits of a column such as a timestamp.
    """
    from scipy.sparse import csr_array

    full = np.flatnonzero(column_counts(points) > points.shape[0] / 2)
    if not len(full):
        return [points, *others]
    medians = np.median(points[:: points.shape[0] // 101 + 1][:, full].toarray(), axis=0)

    def moved(matrix: Matrix) -> Matrix:
        count = matrix.shape[0]
        shift = np.tile(medians, count), np.tile(full, count), np.arange(count + 1) * len(full)
        return as_rows(matrix - csr_array(shift, shape=matrix.shape))

    return [moved(matrix) for matrix in (points, *others)]


def count_distinct(rows: Rows, enough: int) -> int:
    """The number of different rows, or `enough` if there are that many."""
    probe = np.random.default_rng(0).uniform(1, 2, rows.width)
    for count in (min(len(rows), 4 * enough), len(rows)):
        heights: Floats = np.sort(rows.times(probe, count))
        # Unit rows of one direction may differ in their last digit.
        found = 1 + np.count_nonzero(np.diff(heights) > (0 if rows.dense_euclidean else 1e-12))
        if found >= enough:
            return enough
    return int(found)
