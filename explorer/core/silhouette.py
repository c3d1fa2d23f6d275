"""True silhouettes: from distances between points, not to cluster centres."""

import numpy as np
from threadpoolctl import threadpool_limits

from explorer.arrays import Floats, Ints, Matrix
from explorer.core.composites import composites
from explorer.core.groups import cluster_sizes, sample_clusters, sample_rows
from explorer.core.matrices import row_squares
from explorer.language import _
from explorer.monitor import checkpoint
from explorer.parallel import blocks, parallel_map

_PAIRS = 100_000_000  # the distances that may be taken: every pair of 10,000 rows
_SAMPLE = 5_000
_COSINE_ROWS, _COSINE_CELLS = 20_000, 4_000_000


def silhouette_values(points: Matrix, labels: Ints, metric: str) -> tuple[Ints, Floats]:
    """The points measured, in order of cluster, and their silhouettes.

    Needs two or more clusters, none empty. Points are unit rows under cosine. If all pairs would
    take too long, a sample from every cluster is measured against itself.
    """
    sizes = cluster_sizes(labels)
    dense = isinstance(points, np.ndarray)
    width = points.shape[1] if dense else points.nnz / points.shape[0]
    budget = _PAIRS / max(1.0, width / (100 if dense else 20))
    least = int(np.clip(_SAMPLE // len(sizes), 4, 50))
    if metric == "cosine":
        # Cosines add up, so a cluster's summed rows give exact means.
        wanted = max(200, int(min(_COSINE_ROWS, _COSINE_CELLS / max(len(sizes), width))))
        measured = sample_clusters(labels, wanted, max(1, min(least, wanted // len(sizes))))
        measured = measured[sample_rows(len(measured), 2 * wanted)]
        return measured, _cosine_silhouettes(points, labels, sizes, measured)
    whole = sizes.sum() ** 2 <= budget
    others = sample_clusters(
        labels, sizes.sum() if whole else min(_SAMPLE, int(budget**0.5)), least
    )
    places = sample_rows(len(others), max(500, int(budget / len(others))))
    return others[places], _euclidean_silhouettes(points[others], labels[others], places)


def _euclidean_silhouettes(points: Matrix, labels: Ints, measured: Ints) -> Floats:
    dense = isinstance(points, np.ndarray)
    if dense:
        points = points - np.median(points[:: 1 + len(points) // 500], axis=0)
    sizes = np.bincount(labels)
    starts = np.cumsum(sizes) - sizes
    norms = row_squares(points)
    across = -2 * (points.T if dense else points.T.tocsr())

    def measure(block: slice) -> Floats:
        rows = measured[block]
        squares = points[rows] @ across if dense else (points[rows] @ across).toarray()
        squares += norms
        squares += norms[rows, None]
        squares[np.arange(len(rows)), rows] = 0
        distances = np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
        return silhouettes_from_sums(
            np.add.reduceat(distances, starts, axis=1), labels[rows], sizes
        )

    parts = blocks(len(measured), max(4, 250_000 // len(labels)))
    with threadpool_limits(1, "blas"):  # The pool has the cores.
        return np.concatenate(parallel_map(measure, parts, _("Measuring silhouettes")))


def _cosine_silhouettes(points: Matrix, labels: Ints, sizes: Ints, measured: Ints) -> Floats:
    totals = composites(points, labels, len(sizes))
    checkpoint()
    dense, sample, own = isinstance(points, np.ndarray), points[measured], labels[measured]
    across = sample.T if dense else sample.T.tocsr()
    sums = np.empty((len(measured), len(sizes)))
    for block in blocks(len(sizes), max(1, (500_000 if dense else 50_000) // len(measured))):
        checkpoint(_("Measuring silhouettes"), block.start / len(sizes))
        cosines = totals[block] @ across
        sums[:, block] = sizes[block] - (cosines if dense else cosines.toarray()).T
    sums[np.arange(len(own)), own] -= 1 - row_squares(sample)
    # What rounding leaves of a zero distance would give identical rows any silhouette.
    sums[sums <= 1e-12 * sizes] = 0
    return silhouettes_from_sums(sums, own, sizes)


def silhouettes_from_sums(sums: Floats, own: Ints, sizes: Ints) -> Floats:
    """Silhouettes from each point's summed distances to each cluster. A lone point scores 0."""
    rows = np.arange(len(own))
    inside = sums[rows, own] / np.maximum(sizes[own] - 1, 1)
    means = sums / sizes
    means[rows, own] = np.inf
    nearest = means.min(axis=1)
    larger = np.maximum(inside, nearest)
    defined = (larger > 0) & (sizes[own] > 1)
    return np.divide(nearest - inside, larger, out=np.zeros(len(own)), where=defined)
