"""True silhouettes: from distances between points, not to cluster centres."""

import numpy as np

from explorer.arrays import Floats, Ints, Matrix
from explorer.core.groups import composite_vectors, sample_clusters, sample_rows, squared_norms
from explorer.monitor import checkpoint
from explorer.parallel import blocks

_PAIRS = 100_000_000  # the distances that may be taken: every pair of 10,000 rows
_SAMPLE = 5_000


def silhouette_values(points: Matrix, labels: Ints, metric: str) -> tuple[Ints, Floats]:
    """The points measured, in order of cluster, and their silhouettes.

    Needs two or more clusters, none empty. Points are unit rows under cosine. If all pairs would
    take too long, a sample from every cluster is measured against itself.
    """
    sizes = np.bincount(labels + 1)[1:]
    dense = isinstance(points, np.ndarray)
    width = points.shape[1] if dense else points.nnz / points.shape[0]
    budget = _PAIRS / max(1.0, width / (100 if dense else 20))
    least = int(np.clip(_SAMPLE // len(sizes), 4, 50))
    if metric == "cosine":
        # Cosines add up, so a cluster's summed rows give exact means.
        measured = sample_clusters(labels, min(200_000, int(budget / len(sizes))), least)
        measured = measured[sample_rows(len(measured), max(_SAMPLE, int(budget / len(sizes))))]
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
    norms = squared_norms(points)
    across = -2 * (points.T if dense else points.T.tocsr())
    values = np.empty(len(measured))
    for block in blocks(len(measured), max(4, 250_000 // len(labels))):
        checkpoint("Measuring silhouettes", block.start / len(measured))
        rows = measured[block]
        squares = points[rows] @ across if dense else (points[rows] @ across).toarray()
        squares += norms
        squares += norms[rows, None]
        squares[np.arange(len(rows)), rows] = 0
        distances = np.sqrt(np.maximum(squares, 0, out=squares), out=squares)
        values[block] = _from_sums(np.add.reduceat(distances, starts, axis=1), labels[rows], sizes)
    return values


def _cosine_silhouettes(points: Matrix, labels: Ints, sizes: Ints, measured: Ints) -> Floats:
    composites = composite_vectors(points, labels, len(sizes)).T
    dense = isinstance(points, np.ndarray)
    composites = composites if dense else composites.tocsr()
    values = np.empty(len(measured))
    for block in blocks(len(measured), int(np.clip(50_000 // len(sizes), 4, 2_000))):
        checkpoint("Measuring silhouettes", block.start / len(measured))
        part, own = points[measured[block]], labels[measured[block]]
        sums = sizes - (part @ composites if dense else (part @ composites).toarray())
        sums[np.arange(len(own)), own] -= 1 - squared_norms(part)
        # What rounding leaves of a zero distance would give identical rows any silhouette.
        values[block] = _from_sums(np.where(sums > 1e-12 * sizes, sums, 0), own, sizes)
    return values


def _from_sums(sums: Floats, own: Ints, sizes: Ints) -> Floats:
    """Silhouettes from each point's summed distances to each cluster. A lone point scores 0."""
    rows = np.arange(len(own))
    inside = sums[rows, own] / np.maximum(sizes[own] - 1, 1)
    means = sums / sizes
    means[rows, own] = np.inf
    nearest = means.min(axis=1)
    larger = np.maximum(inside, nearest)
    defined = (larger > 0) & (sizes[own] > 1)
    return np.divide(nearest - inside, larger, out=np.zeros(len(own)), where=defined)
