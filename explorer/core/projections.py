"""Straight-line views of many columns: principal axes, and the axes that part given clusters."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from explorer.arrays import Floats, Ints, Matrix
from explorer.core.composites import composites
from explorer.core.groups import sample_rows
from explorer.core.matrices import row_blocks, row_squares
from explorer.language import _
from explorer.monitor import checkpoint

EXACT_SIDE = 400  # a dense matrix with no more rows or columns than this is decomposed exactly
_FIT_CELLS = 2_000_000  # larger ones are fitted on a sample of about this many stored values
_FIT_ROWS = (2_000, 20_000)
_POWER_STEPS = 7
_SPARE_AXES = 12


@dataclass(frozen=True, eq=False)
class Axes:
    components: Floats  # axes x columns; each has unit length, or is zero if no variance is left
    centre: Floats
    explained: Floats  # per axis: its share of the total variance
    sampled: bool = False  # fitted on a sample of the rows

    def apply(self, matrix: Matrix) -> Floats:
        """The coordinates of each row."""
        directions = np.ascontiguousarray(self.components.T)
        offset = self.centre @ directions
        scores = np.empty((matrix.shape[0], directions.shape[1]))
        for rows in row_blocks(matrix, directions.shape[1]):
            if isinstance(matrix, np.ndarray):
                scores[rows] = (matrix[rows] - self.centre) @ directions
            else:
                scores[rows] = matrix[rows] @ directions - offset
        return scores


def principal_axes(matrix: Matrix, count: int) -> Axes:
    """The `count` directions of most variance, or one per column if there are fewer columns.

    Sparse and very wide matrices get a seeded, truncated SVD that centres them without a copy.
    """
    rows, columns = matrix.shape
    count = min(count, columns)
    dense = isinstance(matrix, np.ndarray)
    if dense and columns <= EXACT_SIDE:
        centre = _column_means(matrix)
        scatter = _scatter(matrix, centre)
        variances, vectors = np.linalg.eigh(scatter)
        return _axes(vectors.T[::-1], variances[::-1], np.trace(scatter), centre, count)

    stored = matrix.size if dense else matrix.nnz
    wanted = int(np.clip(_FIT_CELLS * rows / max(stored, 1), *_FIT_ROWS))
    sample = matrix[sample_rows(rows, wanted)] if rows > wanted else matrix
    centre = _column_means(sample)
    if dense:
        sample, shift = sample - centre, np.zeros(columns)
    else:
        shift = centre
    # Shaving the squares stops rounding from passing for variance between equal rows.
    total = row_squares(sample).sum() - (1 + 1e-13) * sample.shape[0] * (shift @ shift)
    width = rows if dense and rows <= EXACT_SIDE else min(count + _SPARE_AXES, sample.shape[0])
    # On such narrow products BLAS threads gain nothing, and stall when the machine is busy.
    with threadpool_limits(1, "blas"):
        vectors, variances = _truncated_svd(sample, shift, width)
    return _axes(vectors, variances, total, centre, count, sampled=rows > wanted)


def separating_axes(points: Floats, labels: Ints) -> Axes:
    """Fisher's two best discriminants of dense points; `explained` shares out the separation.

    Two clusters have only one, so the widest direction at right angles to it comes second.
    """
    centre = _column_means(points)
    total = _scatter(points, centre)
    groups = labels + 1
    sizes = np.bincount(groups)
    means = composites(points - centre, groups, len(sizes)) / np.maximum(sizes, 1)[:, None]
    between = (means[1:].T * sizes[1:]) @ means[1:]
    within = total - (means.T * sizes) @ means
    # Shrinking keeps columns that hardly vary, or outnumber the rows, from faking a separation.
    shrink = min(1.0, 1e-3 + len(centre) / len(points))
    spread = np.maximum(np.diag(within), 1e-6 * np.diag(total))
    within = (1 - shrink) * within + np.diag(shrink * np.where(spread > 0, spread, 1))
    whiten = np.linalg.inv(np.linalg.cholesky(within))
    gains, vectors = np.linalg.eigh(whiten @ between @ whiten.T)
    directions = (vectors.T @ whiten)[::-1][:2]
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    shares = np.maximum(gains[::-1][:2], 0) / max(gains.sum(), np.finfo(float).tiny)
    if len(directions) == 2 and shares[1] < 1e-9:
        across = np.eye(len(centre)) - np.outer(directions[0], directions[0])
        directions[1] = np.linalg.eigh(across @ total @ across)[1][:, -1]
        shares[1] = 0
    return Axes(_signed(directions), centre, shares)


def _column_means(matrix: Matrix) -> Floats:
    # Measured from a typical row, a constant column's mean is exact and leaves it no variance.
    dense = isinstance(matrix, np.ndarray)
    origin = np.median(matrix[:5], axis=0) if dense else 0.0
    sums = np.zeros(matrix.shape[1])
    for rows in row_blocks(matrix):
        sums += np.ones(rows.stop - rows.start) @ (matrix[rows] - origin if dense else matrix[rows])
    return origin + sums / matrix.shape[0]


def _scatter(points: Floats, centre: Floats) -> Floats:
    scatter = np.zeros((len(centre), len(centre)))
    for rows in row_blocks(points, len(centre)):
        centred = points[rows] - centre
        scatter += centred.T @ centred
    return scatter


def _truncated_svd(matrix: Matrix, shift: Floats, width: int) -> tuple[Floats, Floats]:
    """Right singular vectors and squared singular values of `matrix - shift`, by power steps."""
    rows, columns = matrix.shape
    turned = matrix.T if isinstance(matrix, np.ndarray) else matrix.T.tocsr()
    down = [(block, matrix[block]) for block in row_blocks(matrix, width)]
    across = [(block, turned[block]) for block in row_blocks(turned, width)]
    basis = np.random.default_rng(0).standard_normal((rows, width))
    product = np.empty((columns, width))

    def to_columns() -> None:
        sums = basis.sum(axis=0)
        for block, part in across:
            checkpoint()
            product[block] = part @ basis - np.outer(shift[block], sums)

    for step in range(_POWER_STEPS if width < rows else 1):
        checkpoint(_("Finding the main axes"), step / _POWER_STEPS)
        to_columns()
        offset = shift @ product
        for block, part in down:
            checkpoint()
            basis[block] = part @ product - offset
        basis = np.linalg.qr(basis)[0]
    to_columns()
    variances, turn = np.linalg.eigh(_scatter(product, np.zeros(width)))
    lengths = np.sqrt(np.where(variances > 0, variances, np.inf))
    for block in row_blocks(product, width):
        product[block] = product[block] @ (turn / lengths)
    return product.T[::-1], variances[::-1]


def _axes(
    vectors: Floats,
    variances: Floats,
    total: float,
    centre: Floats,
    count: int,
    sampled: bool = False,
) -> Axes:
    components, explained = np.zeros((count, len(centre))), np.zeros(count)
    if total > 0:
        # Below this floor an axis is rounding noise, which differs between machines.
        kept = int(np.count_nonzero(variances[:count] > 1e-15 * total))
        for axis in range(kept):
            checkpoint()
            components[axis] = _signed(vectors[axis : axis + 1])[0]
        explained[:kept] = np.minimum(variances[:kept] / total, 1)
    return Axes(components, centre, explained, sampled)


def _signed(vectors: Floats) -> Floats:
    """Make each axis's leading weight positive. Rounding settles ties alike on every machine."""
    leading = np.abs(vectors).round(9).argmax(axis=1)
    return vectors * np.sign(vectors[np.arange(len(vectors)), leading])[:, None]
