"""From the working labels to the answer, measured afresh on the rows in full precision."""

from dataclasses import dataclass

import numpy as np

from explorer.arrays import Floats, Ints, Matrix
from explorer.core.bisection.assign import centroids_of, membership_of, model_of, nearest
from explorer.core.bisection.lineage import split_tree
from explorer.core.bisection.refine import Clusters
from explorer.core.criteria import I2, as_rows, composites, figures_of, fraction, unit_rows, value
from explorer.core.groups import order_by_label


@dataclass(frozen=True, eq=False)
class BisectionFit:
    labels: Ints  # from 0 by falling size; -1 for an empty row under cosine
    membership: Floats  # the cosine to the centroid; under Euclidean distance, 0.5 to 1
    centrals: Ints  # per cluster: the row nearest to its centroid
    criterion: float
    iterations: int
    notes: tuple[str, ...]
    model: dict[str, np.ndarray]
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
        labels = self._spread(clusters.labels)
        if not self._follows_centroids:
            return clusters
        labels = self._place(labels, self._model(labels))[0]
        parts = self._parts(labels)
        if not self.cosine:
            parts = parts + self.root
        return clusters._replace(labels=labels[self.order], parts=parts)

    def fit(self, clusters: Clusters, iterations: int, notes: list[str]) -> BisectionFit:
        before = self._spread(clusters.labels)
        sums = self._sums(before)
        model = self._model(before, sums)
        labels, closeness, membership = self._place(before, model)
        parts = self._parts(labels, sums if np.array_equal(before, labels) else None)

        sizes = np.bincount(labels + 1)[1:]
        best = np.full(len(sizes) + 1, -np.inf)
        np.maximum.at(best, labels, closeness)
        # The two rows of a pair are equally near, and rounding should not choose between them.
        central = np.flatnonzero(closeness >= (best - 1e-9 * np.abs(best)).take(labels))[::-1]
        centrals = np.empty(len(sizes) + 1, int)
        centrals[labels[central]] = central
        by_size = np.lexsort((centrals[:-1], -sizes))
        ranks = np.append(np.argsort(by_size), -1).astype(np.int32)
        if empty := len(labels) - len(self.order):
            rows = "1 row is" if empty == 1 else f"{empty:,} rows are"
            notes = [*notes, f"{rows} all zeros, without a direction, and left unassigned."]
        return BisectionFit(
            ranks.take(labels),
            membership,
            centrals[by_size],
            float(value(self.code, parts)),
            iterations,
            tuple(notes),
            model_of(centroids_of(model)[by_size], self.cosine),
            *split_tree(clusters.births, [clusters.names[i] for i in by_size]),
        )

    @property
    def _follows_centroids(self) -> bool:
        return self.code == I2 or not self.cosine

    def _spread(self, working: Ints) -> Ints:
        labels = np.full(self.points.shape[0], -1, np.int32)
        labels[self.order] = working
        return labels

    def _sums(self, labels: Ints) -> Matrix:
        return composites(self.points, labels, int(labels.max()) + 1)

    def _model(self, labels: Ints, sums: Matrix = None) -> dict[str, np.ndarray]:
        sums = self._sums(labels) if sums is None else sums
        sizes = np.bincount(labels + 1)[1:]
        return model_of(unit_rows(sums) if self.cosine else sums / sizes[:, None], self.cosine)

    def _parts(self, labels: Ints, sums: Matrix = None) -> Floats:
        sums = self._sums(labels) if sums is None else sums
        sizes = np.bincount(labels + 1)[1:]
        if self.cosine:
            return fraction(self.code, figures_of(sums, sizes))
        mean = sums.sum(axis=0) / len(labels)
        means = as_rows(sums / sizes[:, None])
        distances = nearest(mean[None], means, False, 1)[1][:, 0]
        return np.array([(sizes * distances**2).sum(), 0])

    def _place(self, labels: Ints, model: dict[str, np.ndarray]) -> tuple[Ints, Floats, Floats]:
        """The final labels, each row's closeness to its centroid, and its membership."""
        centroids = centroids_of(model)
        if self._follows_centroids:
            found, scores = nearest(centroids, self.points, self.cosine, 1 if self.cosine else 2)
            if np.count_nonzero(np.bincount(found[:, 0] + 1)[1:]) == centroids.shape[0]:
                labels = found[:, 0]
            if not self.cosine:
                return labels, -scores[:, 0], membership_of(scores)
            return labels, scores[:, 0], scores[:, 0]
        cosines = np.zeros(len(labels))
        order = order_by_label(labels)
        edges = np.searchsorted(labels[order], np.arange(centroids.shape[0] + 1))
        for cluster in range(centroids.shape[0]):
            members = order[edges[cluster] : edges[cluster + 1]]
            cosines[members] = nearest(centroids[[cluster]], self.points[members], True, 1)[1][:, 0]
        return labels, cosines, cosines
