"""What convex clustering keeps, to label rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from explorer.arrays import Bools, Floats, Ints
from explorer.core.checks import LARGEST, checked
from explorer.core.convex.labels.mean_shift import Mixture
from explorer.core.convex.labels.student_mixture import Shapes
from explorer.core.convex.problem import centred
from explorer.core.model import FINITE, POSITIVE, Arrays, Model

_PLAIN = ("centre", "s", "sites", "weights", "groups", "labels")
_SHAPES = ("means", "whiteners", "heights")


@dataclass(frozen=True, eq=False)
class ConvexModel(Model):
    """Coordinates are taken from `centre`."""

    centre: Floats  # columns
    s: float
    sites: Floats  # sites × columns: the exemplars
    weights: Floats  # sites: their π
    groups: Ints  # sites: each one's group, or len(labels) for a stray
    labels: Ints  # groups: each one's cluster
    shapes: Shapes | None = None  # of the groups, if they were refined

    def __post_init__(self) -> None:
        (columns,) = self._check("centre", float, (None,))
        self._check("s", float, (), (1 / LARGEST, LARGEST))
        sites, _ = self._check("sites", float, (None, columns), (-LARGEST, LARGEST))
        self._check("weights", float, (sites,), (1e-300, 2))
        (groups,) = self._check("labels", np.int32, (None,), (0, np.size(self.labels) - 1))
        self._check("groups", np.int32, (sites,), (0, groups))
        if self.shapes:
            checked(self.shapes.means, float, (groups, columns))
            # Each column's own entry: on the diagonal, or alone if the shapes keep to the axes.
            own = np.arange(columns) % self.shapes.whiteners.shape[2]
            checked(self.shapes.whiteners[:, range(columns), own], float, (None, None), POSITIVE)

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.labels.max()) + 1, len(self.centre)

    def arrays(self) -> Arrays:
        shapes = {name: getattr(self.shapes, name) for name in _SHAPES} if self.shapes else {}
        return {name: np.asarray(getattr(self, name)) for name in _PLAIN} | shapes

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        plain: dict = {name: arrays[name] for name in _PLAIN}
        if arrays.keys().isdisjoint(_SHAPES):
            return cls(**plain)
        parts = (checked(arrays[n], float, arrays[n].shape, FINITE) for n in _SHAPES)
        return cls(**plain, shapes=Shapes(*parts))

    def assign(self, points: Floats) -> tuple[Ints, Floats]:
        groups, membership, _ = self.classify(centred(points, self.centre))
        return self.labels[groups], membership

    def classify(self, points: Floats) -> tuple[Ints, Floats, Bools]:
        """The group, membership and outlier flag of centred rows."""
        mixture, count = Mixture(self.sites, self.weights, self.s), len(self.labels)
        if not self.shapes:
            return mixture.vote(points, self.groups, count)
        verdict, outliers = self.shapes.judge(points), np.zeros(len(points), np.bool_)
        if (self.groups == count).any():
            # A stray that its cluster's shape accounts for is no outlier.
            far = np.flatnonzero(verdict.distances > self.shapes.rim)
            groups, membership, strays = mixture.vote(points[far], self.groups, count)
            far = far[strays]
            verdict.labels[far], verdict.membership[far] = groups[strays], membership[strays]
            outliers[far] = True
        return verdict.labels, verdict.membership, outliers
