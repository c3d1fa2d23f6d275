"""The one result that every view and export reads.

A *row* is a row of the table. A *point* is a row that was clustered: `features.rows[point]` is
its row.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from explorer.analysis.settings import Settings
from explorer.arrays import Bools, Floats, Ints, Matrix, checked
from explorer.core.groups import cluster_sizes
from explorer.core.model import FINITE, Model
from explorer.core.projections import Axes
from explorer.core.structure import Structure
from explorer.data.features.encoded import Features
from explorer.data.table import Table
from explorer.language import _
from explorer.notes import Note
from explorer.specs import Positive, Share, Whole


@dataclass(frozen=True, eq=False)
class Space:
    """The points that a method clustered, and how it measured between them."""

    points: Matrix  # unit rows when the metric is cosine
    metric: str  # "euclidean" or "cosine"
    components: int = 0  # how many components the features were reduced to; 0 if they were not
    embed: Callable[[Matrix], Matrix] = lambda matrix: matrix  # features -> points
    axes: Axes | None = None  # of the components
    unreduced: Floats | None = None  # the dense rows that those were taken from


@dataclass(frozen=True, eq=False)
class ConvexSolution:
    s: Positive
    gap: float
    exemplars: Ints  # points
    weights: Floats  # π per exemplar
    preview: bool = False  # solved on representatives, so not certified


@dataclass(frozen=True, eq=False)
class Splits:
    """The tree of clusters. Node 0 is the root, and split i makes nodes 2i + 1 and 2i + 2."""

    nodes: Ints  # per split: the node that it divided
    gains: Floats  # per split
    leaves: Ints  # per cluster: its node

    def check(self, clusters: int) -> None:
        (splits,) = checked(self.gains, float, self.nodes.shape).shape
        checked(self.leaves, np.int64, (clusters,), (0, 2 * splits))
        if ((self.nodes < 0) | (self.nodes > 2 * np.arange(splits))).any():
            raise ValueError("a node that is split before it is made")


@dataclass(frozen=True, eq=False)
class Fit:
    """A method's answer. Clusters are numbered from 0 by falling size."""

    labels: Ints  # per point; -1 where the method assigns none
    membership: Floats  # per point
    centrals: Ints  # per cluster: the point that stands for it
    criterion: float
    criterion_name: str
    iterations: Whole = 0
    outliers: Bools | None = None  # per point; an outlier is labelled with its nearest cluster
    model: Model | None = None  # assigns new rows; a glimpse in mid-run may have none
    notes: tuple[Note, ...] = ()
    structure: Structure | None = None  # a glimpse in mid-run may have none
    silhouette: float | None = None  # the mean, estimated from a few hundred points
    # What only some methods have.
    stability: Share | None = None  # of the rows, that keep their cluster in resamples
    convex: ConvexSolution | None = None
    splits: Splits | None = None

    def check(self, points: int, columns: int) -> None:
        """Raise ValueError unless this could be an answer for so many points and columns."""
        count = len(self.centrals)
        checked(self.labels, np.int64, (points,), (-1, count - 1))
        checked(self.membership, float, (points,))
        placed = [checked(self.centrals, np.int64, (count,), (0, points - 1))]
        if self.outliers is not None:
            placed.append(np.flatnonzero(checked(self.outliers, bool, (points,))))
        if convex := self.convex:
            placed.append(checked(convex.exemplars, np.int64, (None,), (0, points - 1)))
            checked(convex.weights, float, convex.exemplars.shape, (0, FINITE[1]))
        if self.splits:
            self.splits.check(count)
        if (self.labels[np.concatenate(placed)] < 0).any():
            raise ValueError("an exemplar or an outlier in no cluster")
        if not cluster_sizes(self.labels, count).all():
            raise ValueError("an empty cluster")
        if self.model and self.model.shape != (count, columns):
            raise ValueError("a model of another size")


@dataclass(frozen=True, eq=False)
class Result:
    table: Table
    settings: Settings  # with the method filled in
    features: Features
    space: Space
    fit: Fit
    # A column of values per iteration, by name; NaN where one was not measured.
    history: Mapping[str, Floats] = field(default_factory=dict)
    # Per cluster: a number that it keeps from run to run, which its colour and name follow.
    identities: tuple[int, ...] = ()
    names: Mapping[int, str] = field(default_factory=dict)  # by identity

    @property
    def cluster_count(self) -> int:
        return len(self.fit.centrals)

    @cached_property
    def sizes(self) -> Ints:
        return cluster_sizes(self.fit.labels, self.cluster_count)

    @cached_property
    def row_labels(self) -> Ints:
        """The cluster of each table row, or -1."""
        labels = np.full(self.table.row_count, -1, np.int32)
        labels[self.features.rows] = self.fit.labels
        return labels

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(map(str, (*self.table.notes, *self.features.notes, *self.fit.notes)))

    def identity(self, cluster: int) -> int:
        return self.identities[cluster] if self.identities else cluster

    def given_name(self, cluster: int) -> str:
        return self.names.get(self.identity(cluster), "")

    def title(self, cluster: int) -> str:
        return self.given_name(cluster) or _("Cluster {number}").format(number=cluster + 1)
