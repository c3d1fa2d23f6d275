"""From the working labels to the answer, measured afresh on the rows in full precision."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from explorer.arrays import Floats, Ints, Matrix
from explorer.core.bisection.assign import CentroidModel, membership_of, nearest
from explorer.core.bisection.lineage import split_tree
from explorer.core.bisection.refine import Clusters
from explorer.core.bisection.rows import Rows
from explorer.core.composites import composites
from explorer.core.criteria import I2, figures_of, fraction, value
from explorer.core.groups import by_falling_size, central_rows, cluster_sizes, order_by_label
from explorer.core.matrices import as_rows, flat, unit_rows
from explorer.monitor import checkpoint
from explorer.notes import Note
from explorer.notes.clustering import Clustering

# Above so many values times clusters, a row's nearest centroid is sought by leading terms alone.
_EXACT_WORK = 10**9
_LEADING = 300


@dataclass(frozen=True, eq=False)
class BisectionFit:
    labels: Ints  # from 0 by falling size; -1 for an empty row under cosine
    membership: Floats  # the cosine to the centroid; under Euclidean distance, 0.5 to 1
    centrals: Ints  # per cluster: the row nearest to its centroid
    criterion: float
    iterations: int
    notes: tuple[Note, ...]
    model: CentroidModel
    split_nodes: Ints
    split_gains: Floats
    cluster_nodes: Ints


@dataclass(frozen=True, eq=False)
class Finisher:
    points: Matrix
    cosine: bool
    code: int
    root: Floats  # the running criterion's numerator and denominator for one cluster
    order: Ints  # per working row: its number in `points`

    def reassign(self, clusters: Clusters) -> Clusters:
        """Give every row to its nearest centroid, where that cannot harm the criterion."""
        labels = self.spread(clusters.labels)
        if self.cosine and self.code != I2:
            return clusters
        labels = self._place(labels, self._centroids(labels, self._sums(labels)))[0]
        parts = self._parts(labels, self._sums(labels))
        if not self.cosine:
            parts = parts + self.root
        return clusters._replace(labels=labels[self.order], parts=parts)

    def fit(
        self, clusters: Clusters, iterations: int, notes: list[Note], unit: float
    ) -> BisectionFit:
        """The answer for rows that are `unit` times the points."""
        before = self.spread(clusters.labels)
        sums = self._sums(before)
        centroids, parts = self._centroids(before, sums), self._parts(before, sums)
        del sums
        labels, closeness, membership = self._place(before, centroids)
        if not np.array_equal(before, labels):
            parts = self._parts(labels, self._sums(labels))

        sizes = cluster_sizes(labels)
        centrals = central_rows(labels, closeness, len(sizes))
        by_size, numbers = by_falling_size(sizes, ties=centrals)
        if empty := len(labels) - len(self.order):
            notes = [*notes, Clustering.ZERO_ROWS(count=empty)]
        nodes, gains, leaves = split_tree(clusters.births, [clusters.names[i] for i in by_size])
        centroids = centroids[by_size]
        centroids *= unit
        return BisectionFit(
            numbers.take(labels),
            membership,
            centrals[by_size],
            float(value(self.code, parts)) * unit**2,
            iterations,
            tuple(notes),
            CentroidModel(centroids, self.cosine),
            nodes,
            gains * unit**2,
            leaves,
        )

    def spread(self, working: Ints) -> Ints:
        """Labels of the working rows as labels of all points."""
        labels = np.full(self.points.shape[0], -1, np.int32)
        labels[self.order] = working
        return labels

    def _sums(self, labels: Ints) -> Matrix:
        return composites(self.points, labels, int(labels.max()) + 1)

    def _centroids(self, labels: Ints, sums: Matrix) -> Matrix:
        return unit_rows(sums) if self.cosine else as_rows(sums / cluster_sizes(labels)[:, None])

    def _parts(self, labels: Ints, sums: Matrix) -> Floats:
        sizes = cluster_sizes(labels)
        if self.cosine:
            return fraction(self.code, figures_of(sums, sizes))
        mean = sums.sum(axis=0) / len(labels)
        means = self._centroids(labels, sums)
        distances = nearest(mean[None], means, False, 1)[1][:, 0]
        return np.array([(sizes * distances**2).sum(), 0])

    def _place(self, labels: Ints, centroids: Matrix) -> tuple[Ints, Floats, Floats]:
        """The final labels, each row's closeness to its centroid, and its membership."""
        count = centroids.shape[0]

        def keeps_all(found: Ints) -> bool:
            return np.count_nonzero(cluster_sizes(found)) == count

        vast = not isinstance(centroids, np.ndarray) and count * self.points.nnz > _EXACT_WORK
        if self.cosine and (vast or self.code != I2):
            cosines = _cosines(centroids, self.points, labels)
            if self.code == I2:
                likely = nearest(_leading_terms(centroids), self.points, True, 1)[0][:, 0]
                rivals = _cosines(centroids, self.points, np.where(likely == labels, -1, likely))
                better = (likely != labels) & (rivals > cosines)
                if keeps_all(found := np.where(better, likely, labels)):
                    labels, cosines = found, np.where(better, rivals, cosines)
            return labels, cosines, cosines
        ranks, scores = nearest(centroids, self.points, self.cosine, 1 if self.cosine else 2)
        labels = ranks[:, 0] if keeps_all(ranks[:, 0]) else labels
        if self.cosine:
            return labels, scores[:, 0], scores[:, 0]
        return labels, -scores[:, 0], membership_of(scores)


def _leading_terms(centroids: Matrix) -> Matrix:
    """Sparse centroids cut down to their heaviest terms."""
    kept = []
    for start, stop in pairwise(centroids.indptr.tolist()):
        checkpoint()
        cut = max(0, stop - start - _LEADING)
        kept.append(start + np.argpartition(np.abs(centroids.data[start:stop]), cut)[cut:])
    places, bounds = np.concatenate(kept), np.cumsum([0, *map(len, kept)])
    arrays = centroids.data[places], centroids.indices[places], bounds
    return type(centroids)(arrays, shape=centroids.shape)


def _cosines(centroids: Matrix, points: Matrix, labels: Ints) -> Floats:
    """Each unit row's product with the centroid of its label; 0 for the label -1."""
    rows, order = Rows.of(points), order_by_label(labels)
    edges = np.searchsorted(labels[order], np.arange(centroids.shape[0] + 1))
    cosines, vector = np.zeros(len(labels)), np.zeros(points.shape[1])
    bounds, values = flat(centroids)
    for cluster in np.flatnonzero(np.diff(edges)):
        members = order[edges[cluster] : edges[cluster + 1]]
        span = slice(bounds[cluster], bounds[cluster + 1])
        columns = slice(None) if rows.columns is None else centroids.indices[span]
        vector[columns] = values[span]
        cosines[members] = rows.view(members).times(vector, len(members))
        vector[columns] = 0
    return np.clip(cosines, -1, 1)
