"""What convex clustering keeps, to label rows."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.arrays import Bools, Floats, Ints, checked
from explorer.core.checks import LARGEST
from explorer.core.convex.labels.mean_shift import Mixture
from explorer.core.convex.labels.student_mixture import Shapes
from explorer.core.convex.problem import centred
from explorer.core.groups import members_of
from explorer.core.model import FINITE, POSITIVE, Arrays, Model
from explorer.parallel import blocks, parallel_map

_PLAIN = ("centre", "s", "sites", "weights", "groups", "labels")
_SHAPES = ("means", "whiteners", "heights")


@dataclass(frozen=True, eq=False)
class ConvexModel(Model):
    """The kernel's own groups; in format 1, with shapes too. Coordinates are from `centre`."""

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
    def from_arrays(cls, arrays: Arrays) -> "ConvexModel | TreeModel":  # type: ignore[override]
        if "planes" in arrays:
            return TreeModel.from_arrays(arrays)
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


@dataclass(frozen=True, eq=False)
class TreeModel(Model):
    """A cut of the tree. A row's likeliest shape gives its branch, which planes may divide."""

    centre: Floats  # columns
    axes: Floats  # columns × axes: the rest is in the coordinates `(row - centre) @ axes`
    means: Floats  # shapes × axes; with the next two, see `Shapes`
    whiteners: Floats
    heights: Floats
    branches: Ints  # shapes
    # Planes × (2 + axes): a branch, an offset and a normal. Plane i's far side is a new branch.
    planes: Floats
    labels: Ints  # branches: each one's cluster
    reliability: Floats  # branches: scales the membership to how often rows stay together
    reach: float  # a row whose squared distance from its shape is greater is an outlier

    def __post_init__(self) -> None:
        (columns,) = self._check("centre", float, (None,))
        _, axes = self._check("axes", float, (columns, None))
        shapes, _ = self._check("means", float, (None, axes))
        self._check("whiteners", float, (shapes, axes, axes))
        checked(np.einsum("kii->ki", self.whiteners), float, (shapes, axes), POSITIVE)
        self._check("heights", float, (shapes,))
        self._check("reach", float, ())
        (count,) = self._check("labels", np.int32, (None,), (0, np.size(self.labels) - 1))
        self._check("reliability", float, (count,), (0, 1))
        planes = checked(self.planes, float, (None, 2 + axes), FINITE)
        object.__setattr__(self, "planes", planes)
        first = count - len(planes)
        self._check("branches", np.int32, (shapes,), (0, first - 1))
        if self.branches.max() < first - 1:
            raise ValueError("a branch with neither a shape nor a plane")
        if not ((planes[:, 0] >= 0) & (planes[:, 0] < np.arange(first, count))).all():
            raise ValueError("a plane through a branch that is not there")

    @property
    def shape(self) -> tuple[int, int]:
        return int(self.labels.max()) + 1, len(self.centre)

    def assign(self, points: Floats) -> tuple[Ints, Floats]:
        branches, membership, _ = self.classify(centred(points, self.centre))
        return self.labels[branches], membership

    def classify(self, points: Floats) -> tuple[Ints, Floats, Bools]:
        """The branch, membership and outlier flag of centred rows."""
        parts = blocks(len(points), 1 + 400_000 // points.shape[1]) or [slice(0)]
        found = parallel_map(lambda part: self.place(projected(points[part], self.axes)), parts)
        branches, membership, outliers = map(np.concatenate, zip(*found, strict=True))
        return branches, membership, outliers

    def place(self, points: Floats) -> tuple[Ints, Floats, Bools]:
        """The same, for rows in the model's coordinates."""
        verdict = Shapes(self.means, self.whiteners, self.heights).judge(points, self.branches)
        branches, membership = self.branches[verdict.labels], verdict.membership
        first = len(self.labels) - len(self.planes)
        members = members_of(branches, first)[1:] if len(self.planes) else []
        for plane in self.planes:
            rows = members[int(plane[0])]
            odds = points[rows] @ plane[2:] - plane[1]
            membership[rows] /= 1 + np.exp(-np.abs(odds))
            branches[rows[odds > 0]] = len(members)
            members[int(plane[0])] = rows[odds <= 0]
            members.append(rows[odds > 0])
        outliers = ~(verdict.distances <= self.reach)
        membership = np.where(outliers, 0, membership * self.reliability[branches])
        return branches, membership, outliers

    def with_axes(self, more: Floats) -> "TreeModel":
        """With further axes for planes to use. The shapes are all but flat along them."""
        added, own = (0, more.shape[1]), np.arange(more.shape[1]) + self.axes.shape[1]
        whiteners = np.pad(self.whiteners, ((0, 0), added, added))
        whiteners[:, own, own] = 1e-30
        means, planes = (np.pad(rows, ((0, 0), added)) for rows in (self.means, self.planes))
        axes = np.hstack((self.axes, more))
        return replace(self, axes=axes, means=means, whiteners=whiteners, planes=planes)

    def with_planes(self, more: Floats) -> "TreeModel":
        """With further planes, and a cluster for each branch."""
        planes, count = np.concatenate((self.planes, more)), len(self.labels) + len(more)
        return replace(self, planes=planes, labels=np.arange(count), reliability=np.ones(count))


def projected(points: Floats, axes: Floats) -> Floats:
    """Coordinates that can be squared, however far a row lies."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.fmin(np.fmax(points @ axes, -1e100), 1e100)
