"""What a scatter shows, worked out from a result."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from explorer.analysis.explain.views import Projection, project
from explorer.analysis.result import Result, Space
from explorer.arrays import Bools, Floats, Ints
from explorer.core.groups import central_rows
from explorer.data.features.encoded import Features
from explorer.data.table import Table
from explorer.far_values import without_far
from explorer.gui.plots.cloud import Colouring
from explorer.gui.plots.raster import compile_raster
from explorer.palette import UNASSIGNED, colour

MOST_RINGS = 20
# Labels are placed from about this many rows, counted in a grid of so many cells each way.
SAMPLE, CELLS = 4000, 24

Bounds = tuple[tuple[float, float], tuple[float, float]]


@dataclass(frozen=True, eq=False)
class Layout:
    """A projection, ready to draw."""

    space: Space
    projection: Projection
    everything: Bounds
    bulk: Bounds  # the first view, which leaves out far rows


def usual_view(features: Features) -> str:
    return "columns" if len(features.names) <= 2 and not features.of_terms else "pca"


def lay_out(
    table: Table,
    features: Features,
    space: Space,
    kind: str | None = None,
    labels: Ints | None = None,
    columns: tuple[int, int] | None = None,
) -> Layout:
    """Slow: call it from a worker."""
    compile_raster()
    kind = kind or usual_view(features)
    projection = project(features, space, kind, labels=labels, columns=columns, table=table)
    across, up = projection.xy.T
    bulk = _span(without_far(across, spans=6)), _span(without_far(up, spans=6))
    return Layout(space, projection, (_span(across), _span(up)), bulk)


def _span(values: Floats) -> tuple[float, float]:
    return float(values.min()), float(values.max())


def short_title(result: Result, cluster: int) -> str:
    return result.given_name(cluster) or str(cluster + 1)


def by_cluster(result: Result) -> Colouring:
    colours = map(colour, result.identities or range(result.cluster_count))
    return Colouring(np.ascontiguousarray(result.fit.labels, np.int32), [*colours, UNASSIGNED])


@dataclass(frozen=True, eq=False)
class Scene:
    layout: Layout
    result: Result | None = None  # none while the first answer is awaited
    other_colouring: Colouring | None = None
    chosen: Bools | None = None
    isolated: bool = False
    clusters: list[int] = field(default_factory=list)  # the selected ones

    @property
    def xy(self) -> Floats:
        return self.layout.projection.xy

    @cached_property
    def colouring(self) -> Colouring:
        if self.result:
            return self.other_colouring or by_cluster(self.result)
        return Colouring(np.zeros(len(self.xy), np.int32), [UNASSIGNED])

    @cached_property
    def exemplars(self) -> tuple[Ints, Floats]:
        """The selection's exemplars, or all, heaviest first."""
        convex = self.result.fit.convex if self.result else None
        if convex is None or self.other_colouring:
            return np.zeros(0, int), np.zeros(0)
        order = np.argsort(-convex.weights)
        if self.chosen is not None:
            order = order[self.chosen[convex.exemplars[order]]]
        return convex.exemplars[order], convex.weights[order]

    @cached_property
    def outliers(self) -> Ints:
        if not self.result or self.result.fit.outliers is None:
            return np.zeros(0, int)
        points = np.flatnonzero(self.result.fit.outliers)
        return points if self.chosen is None else points[self.chosen[points]]

    @cached_property
    def ringed(self) -> Ints:
        if self.chosen is None or np.count_nonzero(self.chosen) > MOST_RINGS:
            return np.zeros(0, int)
        return np.flatnonzero(self.chosen)

    @cached_property
    def labelled(self) -> Ints:
        """The clusters to label, in the order that they may claim room."""
        assert self.result is not None
        first = np.array(self.clusters, int)
        rest = np.setdiff1d(np.arange(self.result.cluster_count), first)
        return first if self.isolated and len(first) else np.concatenate([first, rest])

    @cached_property
    def anchors(self) -> tuple[Floats, Floats]:
        """Per cluster: the place of one of its own points, and its deviation along each axis.

        The point is where the cluster is dense and others are not, since a ring's mean is empty.
        """
        assert self.result is not None
        fit, count = self.result.fit, self.result.cluster_count
        points = np.r_[fit.centrals, 0 : len(self.xy) : len(self.xy) // SAMPLE + 1]
        points = points[fit.labels[points] >= 0]
        labels, xy = fit.labels[points].astype(np.int64), self.xy[points].astype(float)
        sizes = np.bincount(labels, minlength=count)[:, None]

        def means(values: Floats) -> Floats:
            return np.column_stack([np.bincount(labels, v, count) for v in values.T]) / sizes

        low, high = np.transpose(self.layout.bulk)
        side = np.where(high > low, high - low, 1) / CELLS
        cells = np.floor((xy - low) / side).clip(-1, CELLS).astype(np.int64) + 1
        cell = cells[:, 0] * (CELLS + 2) + cells[:, 1]
        _, pair, own = np.unique(cell * count + labels, return_inverse=True, return_counts=True)
        purity = own[pair] / np.bincount(cell)[cell]
        offsets = xy - means(xy)[labels]
        off_centre = np.hypot(*((xy - low) / side + 0.5 - cells).T)
        scores = own[pair] * purity**3 / (4 + np.hypot(*(offsets / side).T) + off_centre)
        return xy[central_rows(labels, scores, count)], np.sqrt(means(offsets**2))
