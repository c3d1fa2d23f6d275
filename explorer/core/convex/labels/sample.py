"""The rows in which structure is sought: the same at every width, and in any order of the table."""

import math
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from explorer.arrays import Bools, Floats, Ints
from explorer.core.checks import LARGEST
from explorer.core.convex.labels.model import projected
from explorer.core.convex.labels.neighbours import nearest_neighbours
from explorer.core.convex.representatives import distinct_rows
from explorer.core.convex.selection import tuning
from explorer.core.convex.selection.relations import is_lattice
from explorer.core.projections import principal_axes
from explorer.monitor import checkpoint

FAR_ROWS = 200  # the most that are added from beyond the bulk, so that a small far group shows
FAINT_AXIS = 1e-7  # of the variance
RESAMPLED = 0.8
TOUCHING = 1e-9  # the least distance between rows


@dataclass(frozen=True, eq=False)
class Columns:
    """The table that some points are the principal components of."""

    values: Floats
    components: Floats  # the points' columns × the table's


class Sample:
    """Its coordinates are `points @ axes`: principal axes, in units of the rows' spread."""

    def __init__(self, points: Floats, source: Columns | None = None) -> None:
        self.table = points
        self.columns = source.values if source else points
        self.order = _in_order(points)
        self.axes = _frame(points[evenly(self.order, tuning.NARROW_ROWS)])
        self._loadings = source.components.T @ self.axes if source else self.axes
        self.narrow = self.axes.shape[1] <= tuning.NARROW
        rows = self._drawn(tuning.NARROW_ROWS if self.narrow else tuning.WIDE_ROWS)
        self.complete = len(rows) == len(self.order)
        self.drawn = self.rows = rows  # `rows` then loses the isolated ones
        self.points = self.blurred(rows)
        neighbours, distances = self._graph
        if distances.shape[1] > 1:
            reach = distances[:, (distances.shape[1] - 1) // 2]
            around = np.median(reach[neighbours], axis=1)
            if not (kept := (reach <= tuning.ISOLATED * around) | (around <= TOUCHING)).all():
                self._keep(kept)

    def resampled(self, seed: int) -> tuple[Self, Bools]:
        """The sample of a random 80% of the table, and which of this one's rows it has."""
        other, kept = copy(self), np.random.default_rng(seed).random(len(self.larger)) < RESAMPLED
        kept[0] = True
        other.larger = self.larger[kept]
        other._keep(kept := kept[: len(self.rows)])
        return other, kept

    def _keep(self, kept: Bools) -> None:
        self.rows, self.points = self.rows[kept], self.points[kept]
        for name in ("_graph", "log_density"):
            vars(self).pop(name, None)

    @cached_property
    def _graph(self) -> tuple[Ints, Floats]:
        """Each row's nearest neighbours, and its distances from them."""
        count = min(tuning.NEIGHBOURS, math.isqrt(len(self.rows)))
        neighbours, distances = nearest_neighbours(self.points, count)
        return neighbours, distances + TOUCHING

    def exact(self, rows: Ints) -> Floats:
        return projected(self.table[rows], self.axes)

    def blurred(self, rows: Ints) -> Floats:
        """Coordinates with noise that fills the gaps between ratings, counts and categories."""
        points = self.exact(rows)
        if self.blur.any():
            spreads, axes = np.linalg.eigh(self.blur)
            root = (axes * np.sqrt(spreads.clip(0))) @ axes.T
            points += np.random.default_rng(0).standard_normal(points.shape) @ root
        return points

    @cached_property
    def larger(self) -> Ints:
        """The sample's rows and then more, for work that is cheap."""
        if self.complete:
            return self.rows
        rows = self._drawn(tuning.LARGER_ROWS)
        return np.concatenate((self.rows, rows[~np.isin(rows, self.drawn)]))

    @cached_property
    def distinct(self) -> Ints:
        """One of each set of equal rows in the whole table."""
        return distinct_rows(self.columns)[0]

    @cached_property
    def blur(self) -> Floats:
        """The covariance of that noise."""
        rows = evenly(self.order, max(200, min(1000, 200_000 // self.columns.shape[1])))
        values = np.sort(self.columns[rows], axis=0)
        # A few distinct rows are a list of kinds, unless chance alone combines them.
        few = len(np.unique(self.exact(rows)[:, 0])) <= tuning.HANDFUL
        if len(rows) <= tuning.HANDFUL or (few and not is_lattice(self.columns[rows])):
            return np.zeros((self.axes.shape[1],) * 2)
        # A rare yes is a step of many deviations, and its blur would drown the other columns.
        deviations = np.minimum(tuning.BLUR * _steps(values), values.std(axis=0))
        scaled = self._loadings * deviations[:, None]
        return scaled.T @ scaled

    @cached_property
    def has_gaps(self) -> bool:
        """Whether a fair share of the rows cannot be reached from the rest by near neighbours."""
        neighbours, leaders = self._graph[0], np.arange(len(self.rows))
        while not (leaders[neighbours] == leaders[:, None]).all():
            lowest = np.minimum(leaders, leaders[neighbours].min(axis=1))
            np.minimum.at(
                leaders, leaders[neighbours], lowest[:, None].repeat(neighbours.shape[1], 1)
            )
            np.minimum.at(leaders, leaders.copy(), lowest)
            while (leaders != leaders[leaders]).any():
                leaders = leaders[leaders]
        return bool(np.bincount(leaders).max() <= tuning.GIANT * len(leaders))

    @cached_property
    def log_density(self) -> Floats:
        """At each row, up to a constant. A curve in a plane counts as having one dimension."""
        distances = self._graph[1]
        count = distances.shape[1]
        if count < 3:
            return np.zeros(len(self.rows))
        growth = np.log(distances[:, -1] / distances[:, count // 3 - 1]).mean()
        dimension = min(np.log(count / (count // 3)) / max(growth, 1e-9), self.points.shape[1])
        return -dimension / 2 * np.log((distances**2).mean(axis=1))

    @cached_property
    def unit(self) -> float:
        """One unit of the coordinates, in those of the points."""
        return float(1 / np.linalg.norm(self.axes[:, 0]))

    @cached_property
    def finest_width(self) -> float:
        """The narrowest kernel that still spans a few rows, in the units of the points."""
        if not (distances := self._graph[1]).size:
            return self.unit
        spacing = np.median(distances[:, min(4, distances.shape[1] // 2)])
        return self.unit * float(spacing) / max(1, self.points.shape[1] / 2) ** 0.5

    def contacts(self, labels: Ints) -> tuple[Ints, Floats]:
        """The pairs of labels whose rows are neighbours, and how many such neighbours each has."""
        count, others = labels.max() + 1, labels[self._graph[0]]
        rows, places = np.nonzero(others != labels[:, None])
        own, other = labels[rows], others[rows, places]
        keys = np.minimum(own, other) * count + np.maximum(own, other)
        keys, links = np.unique(keys, return_counts=True)
        return np.stack(np.divmod(keys, count), axis=1), links.astype(float)

    def _drawn(self, wanted: int) -> Ints:
        if len(self.order) <= 1.25 * wanted:
            return self.order
        rows = evenly(self.order, wanted)
        return np.concatenate((rows, self._far[~np.isin(self._far, rows)]))

    @cached_property
    def _far(self) -> Ints:
        checkpoint()
        centre = np.median(self.table[evenly(self.order, 1000)], axis=0)
        squares = np.einsum("ij,ij->i", self.table, self.table) - 2 * self.table @ centre
        squares = squares[self.order] + centre @ centre
        far = squares > 2 * np.quantile(evenly(squares, 10_000), 0.995)
        return evenly(self.order[far], FAR_ROWS)


def evenly(values: np.ndarray, count: int) -> np.ndarray:
    if len(values) <= count:
        return values
    return values[((np.arange(count) + 0.5) * (len(values) / count)).astype(np.int64)]


def _skewed_right(points: Floats, axes: Floats) -> Floats:
    """Turn axes by a rule that does not depend on the order of the columns."""
    along = points @ axes
    along = (along - along.mean(axis=0)) / (np.abs(along).max(axis=0) + 1e-300)
    return axes * np.where((along * along * along).sum(axis=0) < 0, -1, 1)


def _in_order(points: Floats) -> Ints:
    """The rows along a wide direction, askew so that a symmetric table has no ties on it.

    A table that holds even its rare rows several times has no more evidence than one copy.
    """
    axes = _skewed_right(points, principal_axes(points, 2).components.T)
    # Not a matrix product, which may round equal rows differently.
    places = np.einsum("ij,j->i", points, axes @ np.array([1, math.pi / 10])[: axes.shape[1]])
    checkpoint()
    order = places.argsort()
    starts = np.flatnonzero(np.diff(places[order], prepend=-np.inf))
    if len(starts) == len(order) or len(starts) <= tuning.HANDFUL:
        return order
    repeats = np.diff(starts, append=len(order))
    copies = int(np.quantile(repeats, 0.25, method="lower"))
    return order[(np.arange(len(order)) - starts.repeat(repeats)) % copies == 0]


def _steps(values: Floats) -> Floats:
    """The step in which each sorted column is recorded, or 0."""
    gaps = np.sort(np.diff(values, axis=0), axis=0)
    ties = np.count_nonzero(gaps == 0, axis=0)
    places = np.minimum(ties + (len(gaps) - ties) // 4, len(gaps) - 1)
    steps = np.where(2 * ties > len(gaps), gaps[places, np.arange(len(ties))], 0)
    # Estimated cells lie between the steps, so where a few values prevail, only those count.
    run = 1 + len(values) // 20
    common = values[run:] == values[:-run]
    rises = np.diff(np.fmax.accumulate(np.where(common, values[run:], np.nan)), axis=0)
    least = np.where(rises > 0, rises, np.inf).min(axis=0)
    return np.where((common.mean(axis=0) > 0.5) & (least < np.inf), least, steps)


def _frame(points: Floats) -> Floats:
    """Columns × axes. Far rows are drawn in first, since one of them can hold all the variance."""
    points = points - np.median(points, axis=0)
    if (size := np.abs(points).max()) < 1 / LARGEST:
        return np.eye(points.shape[1], 1)
    radii = np.linalg.norm(points / size, axis=1) * size
    unit = max(np.quantile(radii[radii > 0], 0.75, method="lower"), 1 / LARGEST)
    points /= np.maximum(radii / 10, unit)[:, None]
    found = principal_axes(points, tuning.AXES)
    return _skewed_right(points, found.components[found.explained > FAINT_AXIS].T) / unit
