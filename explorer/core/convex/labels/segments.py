"""Dividing rows that have no valleys: the widest cluster is cut in two, again and again."""

import heapq
import math
from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from explorer.arrays import Bools, Floats, Ints
from explorer.core.convex.labels.parts import LEAST_VARIANCE, moments
from explorer.core.convex.labels.student_mixture import Shapes
from explorer.core.convex.selection import tuning
from explorer.core.groups import members_of
from explorer.monitor import checkpoint

LLOYD_STEPS = 30
LEAST_GAP = 1e-12  # of their size, or of 1: rows that are nearer differ by rounding alone


class Divider:
    """Cuts sets of these points in two, and remembers the cuts from one count to the next."""

    def __init__(self, points: Floats) -> None:
        self.points = points
        self._halved: dict[bytes, _Halving] = {}

    def planes(self, labels: Ints, k: int, speck: float) -> Floats:
        """Cuts that bring the labels to k, if the rows allow, as `TreeModel` holds them.

        No cut leaves `speck` rows or fewer on a side while another is possible.
        """
        members, planes = members_of(labels, labels.max() + 1)[1:], []
        queue: list[tuple[bool, float, int, _Halving]] = []
        fresh: Iterable[int] = range(len(members))
        while len(members) < k:
            for branch in fresh:
                checkpoint()
                if halving := self._halving(members[branch]):
                    heapq.heappush(queue, (False, -halving.urgency, branch, halving))
            if not queue:
                break
            put_off, rank, branch, halving = heapq.heappop(queue)
            rows, fresh = members[branch], ()
            cut = halving.cut(self.points[rows], speck)
            if cut.smaller <= speck and not put_off:
                heapq.heappush(queue, (True, rank, branch, halving))
                continue
            planes.append(np.concatenate(([branch, cut.offset], cut.normal)))
            members[branch] = rows[~cut.leaves]
            members.append(rows[cut.leaves])
            fresh = branch, len(members) - 1
        return np.array(planes).reshape(-1, 2 + self.points.shape[1])

    def _halving(self, rows: Ints) -> "_Halving | None":
        key = blake2b(rows.tobytes()).digest()
        if key not in self._halved:
            self._halved[key] = _Halving(self.points[rows])
        return self._halved[key] if self._halved[key].urgency > 0 else None


class _Plane(NamedTuple):
    """A row's log odds of leaving are `row @ normal - offset`."""

    normal: Floats
    offset: float
    leaves: Bools
    smaller: int  # the rows on that side


class _Halving:
    """It keeps no points, and most are never cut, so each cut is found when it is first needed."""

    def __init__(self, points: Floats) -> None:
        self.urgency = 0.0
        self._two_means: _Plane | None = None
        self._median: _Plane | None = None
        if len(points) < 2:
            return
        self._mean = np.full(len(points), 1 / len(points)) @ points
        self._gap = LEAST_GAP * max(1.0, points.max(), -points.min())
        points = points - self._mean
        spreads, axes = np.linalg.eigh(points.T @ points)
        self._axis = axes[:, -1]
        if np.ptp(points @ self._axis) > 4 * self._gap:
            # Between a cluster's variance and its sum of squares: the order that repeats best.
            self.urgency = spreads[-1] / math.sqrt(len(points))

    def cut(self, points: Floats, speck: float) -> _Plane:
        """A few far rows can draw two-means to themselves, and then the median is fairer."""
        points = points - self._mean
        along = points @ self._axis
        self._two_means = self._two_means or _two_means(points, along > along.mean(), self._mean)
        if self._two_means and self._two_means.smaller > speck:
            return self._two_means
        self._median = self._median or _at_median(along, self._axis, self._mean, self._gap)
        return self._median


def _two_means(points: Floats, leaves: Bools, mean: Floats) -> _Plane | None:
    """From the widest direction, where it settles alike on any sample of the rows."""
    for _ in range(LLOYD_STEPS):
        if not 0 < (moved := np.count_nonzero(leaves)) < len(points):
            return None
        sums = leaves @ points
        far, near = sums / moved, -sums / (len(points) - moved)
        normal = (far - near) / np.linalg.norm(far - near)
        along = points @ normal
        before, leaves = leaves, along > normal @ (far + near) / 2
        if np.count_nonzero(before != leaves) <= len(points) // 1000:
            break
    return _plane(along, leaves, normal, mean) if leaves.any() and not leaves.all() else None


def _at_median(along: Floats, axis: Floats, mean: Floats, gap: float) -> _Plane:
    middle = np.median(along)
    sides = along > middle + gap, along > middle - gap
    return _plane(along, min(sides, key=lambda side: abs(side.mean() - 0.5)), axis, mean)


def _plane(along: Floats, leaves: Bools, normal: Floats, mean: Floats) -> _Plane:
    """Halfway across the gap, so that rounding cannot move a row, and as steep as Fisher's odds."""
    high, low = along[leaves], along[~leaves]
    far, near = high.sum() / len(high), low.sum() / len(low)
    offsets, apart = np.concatenate((high - far, low - near)), far - near
    variance = offsets @ offsets / len(along)
    steepness = apart / max(variance, (apart / 100) ** 2)
    offset = (high.min() + low.max()) / 2 + mean @ normal
    return _Plane(normal * steepness, float(offset * steepness), leaves, min(len(high), len(low)))


def shared_shapes(points: Floats, labels: Ints, blur: Floats) -> Shapes | None:
    """A mixture with one covariance, by EM from these labels. None unless it finds groups.

    Where it finds none, its borders drift with every sample, and the planes serve better.
    """
    (rows, columns), (sizes, means, scatters) = points.shape, moments(points, labels)
    scatter, shrink = scatters.sum(axis=0), min(1, tuning.RIDGE + columns / rows)
    for _ in range(tuning.TIED_STEPS):
        covariance = scatter / rows + blur
        ridge = shrink * np.trace(covariance) / columns + LEAST_VARIANCE
        root = np.linalg.cholesky((1 - shrink) * covariance + ridge * np.eye(columns))
        whiteners = np.tile(np.tril(np.linalg.inv(root)), (len(sizes), 1, 1))
        shapes = Shapes(means, whiteners, np.log(sizes / rows))
        sums = shapes.weigh(points, np.ones(rows))[1]
        sizes, pulls = sums.sizes + 1e-9, sums.pulls[:, None] + 1e-9
        shifts, squares = sums.sums / pulls, np.tril(sums.squares.sum(axis=0))
        means, scatter = means + shifts, squares + np.tril(squares, -1).T - sums.sums.T @ shifts

    labels = np.unique(shapes.judge(points).labels, return_inverse=True)[1]
    sizes, _, scatters = moments(points, labels)
    whole = moments(points, np.zeros_like(labels))[2][0] / rows
    floor = blur + (np.trace(whole) / columns / 20 + LEAST_VARIANCE) * np.eye(columns)
    volumes = np.linalg.slogdet(np.array([whole, scatters.sum(axis=0) / rows]) + floor)[1] / 2
    gain = volumes[0] - volumes[1] + sizes @ np.log(sizes / rows) / rows
    return shapes if gain > tuning.GROUPED else None
