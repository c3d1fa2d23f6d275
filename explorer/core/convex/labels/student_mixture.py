"""Clusters as ellipsoids: a mixture of Student's t distributions, and what it makes of rows.

Heavy tails keep stray rows from bending a shape. Scatter matrices are block diagonal: one block,
or in a wide table one for each column.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba.extending import intrinsic

from explorer.arrays import Floats, Ints, checked
from explorer.compiling import fastmath_kernel
from explorer.core.simd import any_within, load, store, total, zeros
from explorer.parallel import blocks, parallel_map

FREEDOM = 16
LANES = 32  # rows measured at once
BLOCK_WORK = 8_000_000


@dataclass(frozen=True, eq=False)
class Verdict:
    labels: Ints
    membership: Floats
    distances: Floats  # squared, to the row's own cluster and in its metric


@dataclass(frozen=True, eq=False)
class Moments:
    """Each cluster's weighted sums, taken about its origin."""

    origins: Floats
    sizes: Floats
    pulls: Floats  # the sizes with far rows weighted down, as they are in the sums
    sums: Floats
    squares: Floats  # shaped like whiteners; only the lower triangles are read


@dataclass(frozen=True, eq=False)
class Shapes:
    means: Floats  # clusters x columns
    whiteners: Floats  # clusters x columns x block width; lower triangular in each block
    heights: Floats  # the log of each cluster's share times its peak density

    def __post_init__(self) -> None:
        clusters, columns = self.means.shape
        widths = {(clusters, columns, 1), (clusters, columns, columns)}
        if self.whiteners.shape not in widths or self.heights.shape != (clusters,):
            raise ValueError("shapes whose arrays do not fit together")

    @property
    def freedom(self) -> int:
        return FREEDOM + self.means.shape[1] % 2  # so that `power` is whole

    @property
    def power(self) -> int:
        return (self.freedom + self.means.shape[1]) // 2

    @property
    def rim(self) -> float:
        """The squared distance that about one row in a thousand of a Gaussian cluster passes."""
        columns = self.means.shape[1]
        variance = 2 / (9 * columns)  # Wilson and Hilferty's form of the chi-squared quantile
        return columns * (1 - variance + 3.5 * math.sqrt(variance)) ** 3

    def judge(self, points: Floats, groups: Ints | None = None) -> Verdict:
        """With a group for each shape, a row's membership is that of its shape's whole group."""
        return self.weigh(points, np.empty(0), groups)[0]

    def weigh(
        self, points: Floats, weights: Floats, groups: Ints | None = None
    ) -> tuple[Verdict, Moments]:
        """Judge the rows and, if they have weights, sum their moments about the means."""
        points, rows = checked(points, float, (None, self.means.shape[1])), len(points)
        weights = checked(weights, float, (rows if len(weights) else 0,))
        handicaps = np.exp((self.heights.max() - self.heights) / self.power)
        kin = checked(
            np.arange(len(handicaps)) if groups is None else groups, float, handicaps.shape
        )
        shapes = self.means, self.whiteners, handicaps, kin, float(self.freedom), self.power
        verdict = Verdict(np.empty(rows, np.int32), np.empty(rows), np.empty(rows))

        def weigh(part: slice) -> tuple[Floats, Floats, Floats]:
            masses, sums = np.zeros((2, len(self.means))), np.zeros_like(self.means)
            squares = np.zeros_like(self.whiteners)
            outputs = verdict.labels[part], verdict.membership[part], verdict.distances[part]
            scratch = np.zeros((4 + 2 * sum(self.means.shape), LANES))
            _weigh(points[part], weights[part], *shapes, *outputs, masses, sums, squares, scratch)
            return (masses, sums, squares) if len(weights) else (masses, masses, masses)

        size = max(LANES, BLOCK_WORK // row_work(*self.whiteners.shape))
        parts = parallel_map(weigh, blocks(rows, size))
        masses, sums, squares = (sum(terms[1:], terms[0]) for terms in zip(*parts, strict=True))
        return verdict, Moments(self.means, masses[0], masses[1], sums, squares)


def row_work(clusters: int, columns: int, width: int) -> int:
    """About how many operations it takes to weigh one row."""
    return clusters * (columns * (width + 6) + 24) + 100


@intrinsic
def _if_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane: `then` where left < right, else `otherwise`."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *values[:2]), *values[2:])

    return then(left, right, then, otherwise), generate


@fastmath_kernel
def _weigh(
    points: Floats,
    weights: Floats,
    means: Floats,
    whiteners: Floats,
    handicaps: Floats,
    groups: Floats,
    freedom: float,
    power: int,
    labels: Ints,
    membership: Floats,
    distances: Floats,
    masses: Floats,
    sums: Floats,
    squares: Floats,
    scratch: Floats,
) -> None:
    """Densities are (handicap * (freedom + distance)) ** -power, which needs no exp or log.

    points: (rows, columns); masses: (2, clusters); the rest as in `Shapes`, `Verdict`, `Moments`.
    """
    clusters, columns, width = whiteners.shape
    # The rows of `scratch`: four for single values, then the block of points, its offsets from
    # one mean, and each cluster's costs and shares.
    block, offsets = 4 * LANES, (4 + columns) * LANES
    costs, shares = offsets + columns * LANES, offsets + (columns + clusters) * LANES
    zero = zeros(scratch, LANES)
    faintest = zero + math.exp(-100 / power)
    for first in range((len(points) + LANES - 1) // LANES):
        start = first * LANES
        lanes = LANES if start + LANES < len(points) else len(points) - start
        store(scratch, 0, zero)
        for lane in range(lanes):
            scratch[0, lane] = weights[start + lane] if len(weights) else 0.0
            for column in range(columns):
                scratch[4 + column, lane] = points[start + lane, column]

        least, owner, group, distance, whole, own = zero + 1e300, zero, zero, zero, zero, zero
        for cluster in range(clusters):
            cost = zero + freedom
            for column in range(columns):
                offset = load(scratch, block + column * LANES, LANES) - means[cluster, column]
                store(scratch, offsets + column * LANES, offset)
                last = column if width > 1 else 0
                white = offset * whiteners[cluster, column, last]
                for other in range(last):
                    offset = load(scratch, offsets + other * LANES, LANES)
                    white += offset * whiteners[cluster, column, other]
                cost += white * white
            store(scratch, costs + cluster * LANES, cost)
            scaled = cost * handicaps[cluster]
            owner = _if_less(scaled, least, zero + float(cluster), owner)
            group = _if_less(scaled, least, zero + groups[cluster], group)
            distance = _if_less(scaled, least, cost, distance)
            least = _if_less(scaled, least, scaled, least)
        for cluster in range(clusters):
            scaled = load(scratch, costs + cluster * LANES, LANES) * handicaps[cluster]
            ratio, share, bits = least / scaled, zero + 1.0, power
            ratio = _if_less(ratio, faintest, faintest, ratio)
            while bits:
                if bits & 1:
                    share = share * ratio
                ratio, bits = ratio * ratio, bits >> 1
            store(scratch, shares + cluster * LANES, share)
            whole += share
            apart = group - groups[cluster]
            own += _if_less(apart * apart, zero + 0.5, share, zero)
        store(scratch, LANES, owner)
        store(scratch, 2 * LANES, distance)
        store(scratch, 3 * LANES, own / whole)
        for lane in range(lanes):
            labels[start + lane] = scratch[1, lane]
            distances[start + lane] = scratch[2, lane] - freedom
            membership[start + lane] = scratch[3, lane]

        scale = load(scratch, 0, LANES) / whole
        for cluster in range(clusters if len(weights) else 0):
            share = load(scratch, shares + cluster * LANES, LANES)
            if not any_within(zero - share, -1e-12):
                continue
            share = share * scale
            pull = share * (2.0 * power) / load(scratch, costs + cluster * LANES, LANES)
            masses[0, cluster] += total(share)
            masses[1, cluster] += total(pull)
            for column in range(columns):
                offset = load(scratch, block + column * LANES, LANES) - means[cluster, column]
                store(scratch, offsets + column * LANES, offset)
                last, offset = column if width > 1 else 0, offset * pull
                sums[cluster, column] += total(offset)
                for other in range(last + 1):
                    source = load(scratch, offsets + (column - last + other) * LANES, LANES)
                    squares[cluster, column, other] += total(offset * source)
