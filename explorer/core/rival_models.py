"""The models of the second opinions. Their coordinates are taken from `origin`."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from explorer.arrays import Floats, Ints, checked
from explorer.core.distances import border_membership, squared_distances
from explorer.core.model import POSITIVE, Arrays, Model
from explorer.isolated import Isolated
from explorer.monitor import checkpoint
from explorer.parallel import blocks

SCIKIT_LEARN = Isolated("explorer.core.sklearn_jobs")


@dataclass(frozen=True, eq=False)
class Centres(Model):
    """k-means: a row joins the nearest centre."""

    origin: Floats  # columns
    centres: Floats  # clusters × columns

    def __post_init__(self) -> None:
        self._check("centres", float, (None, *self._check("origin", float, (None,))))

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.centres), len(self.origin)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Centres":
        marks = {"precisions": Gaussians, "strengths": DenseRegions, "points": Neighbours}
        kind: Any = next((kind for name, kind in marks.items() if name in arrays), Centres)
        return kind(**{field.name: arrays[field.name] for field in fields(kind)})

    def assign(self, points: Floats) -> tuple[Ints, Floats]:
        return self._place(checked(points, float, (None, len(self.origin))) - self.origin)

    def _place(self, points: Floats) -> tuple[Ints, Floats]:
        return self.nearest(points)

    def nearest(self, points: Floats, given: Ints | None = None) -> tuple[Ints, Floats]:
        """The nearest centre of each centred row, or the `given` one, and its membership there."""
        labels, membership = np.zeros(len(points), np.int32), np.ones(len(points))
        for rows in blocks(len(points), 1 + 1_000_000 // len(self.centres)):
            checkpoint()
            distances = np.sqrt(squared_distances(points[rows], self.centres))
            labels[rows] = distances.argmin(axis=1) if given is None else given[rows]
            cells = np.arange(len(distances)), labels[rows]
            own = distances[cells]
            distances[cells] = np.inf
            # Not squared as in bisection, so that saved runs assign as they always have.
            membership[rows] = border_membership(own, distances.min(axis=1), power=1)
        return labels, membership


@dataclass(frozen=True, eq=False)
class Gaussians(Centres):
    """A Gaussian mixture: a row joins its likeliest component."""

    weights: Floats  # clusters
    precisions: Floats  # Cholesky factors: clusters × columns × columns, or their diagonals

    def __post_init__(self) -> None:
        super().__post_init__()
        clusters, columns = self.shape
        self._check("weights", float, (clusters,), POSITIVE)
        full = np.ndim(self.precisions) == 3
        self._check("precisions", float, (clusters, columns, columns) if full else self.shape)
        checked(self._diagonals(), float, self.shape, POSITIVE)

    def _diagonals(self) -> Floats:
        return self.precisions.diagonal(0, 1, 2) if self.precisions.ndim == 3 else self.precisions

    def _place(self, points: Floats) -> tuple[Ints, Floats]:
        return self.likeliest(points)[:2]

    def likeliest(self, points: Floats) -> tuple[Ints, Floats, float]:
        """Each centred row's component and its responsibility, and the summed log-likelihood."""
        whiten = np.matmul if self.precisions.ndim == 3 else np.multiply
        heights = np.log(self.weights) + np.log(self._diagonals() / np.sqrt(2 * np.pi)).sum(axis=1)
        labels, membership, total = np.empty(len(points), np.int32), np.empty(len(points)), 0.0
        for rows in blocks(len(points), 20_000):
            logs = np.empty((len(heights), rows.stop - rows.start))
            for component, height in enumerate(heights):
                checkpoint()
                white = whiten(points[rows] - self.centres[component], self.precisions[component])
                logs[component] = height - np.einsum("ij,ij->i", white, white) / 2
            best = logs.max(axis=0)
            labels[rows], membership[rows] = logs.argmax(axis=0), 1 / np.exp(logs - best).sum(0)
            total += (best - np.log(membership[rows])).sum()
        return labels, membership, total


@dataclass(frozen=True, eq=False)
class Neighbours(Centres):
    """Ward: a row joins the cluster of the nearest fitted row."""

    points: Floats  # rows × columns
    labels: Ints  # rows; -1 for noise

    def __post_init__(self) -> None:
        super().__post_init__()
        rows, _ = self._check("points", float, (None, len(self.origin)))
        self._check("labels", np.int32, (rows,), (-1, len(self.centres) - 1))

    def _place(self, points: Floats) -> tuple[Ints, Floats]:
        _, rows = SCIKIT_LEARN.call("nearest_rows", self.points, points)
        return self.nearest(points, self.labels[rows])


@dataclass(frozen=True, eq=False)
class DenseRegions(Neighbours):
    """HDBSCAN: as for Ward, but a row that is out of `reach` is noise."""

    strengths: Floats  # rows
    reach: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("strengths", float, self.labels.shape, (0, 1))
        self._check("reach", float, ())

    def _place(self, points: Floats) -> tuple[Ints, Floats]:
        distances, rows = SCIKIT_LEARN.call("nearest_rows", self.points, points)
        reached = distances <= self.reach
        return np.where(reached, self.labels[rows], -1), self.strengths[rows] * reached
