"""The one result that every view and export reads.

A *row* is a row of the table. A *point* is a row that was clustered: `features.rows[point]` is
its row.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from explorer.core.groups import cluster_sizes

if TYPE_CHECKING:
    from explorer.analysis.settings import Settings
    from explorer.arrays import Bools, Floats, Ints, Matrix
    from explorer.core.model import Model
    from explorer.core.projections import Axes
    from explorer.data.features.encoded import Features
    from explorer.data.table import Table


@dataclass(frozen=True, eq=False)
class Space:
    """The points that a method clustered, and how it measured between them."""

    points: Matrix  # unit rows when the metric is cosine
    metric: str  # "euclidean" or "cosine"
    components: int = 0  # how many components the features were reduced to; 0 if they were not
    embed: Callable[[Matrix], Matrix] = lambda matrix: matrix  # features -> points
    axes: Axes | None = None  # of the components


@dataclass(frozen=True, eq=False)
class Fit:
    """A method's answer. Clusters are numbered from 0 by falling size."""

    labels: Ints  # per point; -1 where the method assigns none
    membership: Floats  # per point
    centrals: Ints  # per cluster: the point that stands for it
    criterion: float
    criterion_name: str
    iterations: int = 0
    outliers: Bools | None = None  # per point; an outlier is labelled with its nearest cluster
    model: Model | None = None  # assigns new rows; a glimpse in mid-run may have none
    notes: tuple[str, ...] = ()
    # Convex clustering
    s: float | None = None
    gap: float | None = None
    preview: bool = False  # solved on representatives, so not certified
    exemplars: Ints | None = None  # points
    weights: Floats | None = None  # π per exemplar
    # Repeated bisection. Node 0 is the root, and split i makes nodes 2i + 1 and 2i + 2.
    split_nodes: Ints | None = None  # per split: the node that it divided
    split_gains: Floats | None = None
    cluster_nodes: Ints | None = None  # per cluster: its leaf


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
        return self.given_name(cluster) or f"Cluster {cluster + 1}"
