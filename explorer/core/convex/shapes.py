"""Clusters as ellipsoids: a mixture of Student's t distributions, and what it makes of rows.

Heavy tails keep stray rows from bending a shape. Scatter matrices are block diagonal: one block,
or in a wide table one for each column.
"""

import math
from dataclasses import dataclass

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.convex.kernel import compiled
from explorer.parallel import blocks, parallel_map

FREEDOM = 10
LANES = 128  # rows measured at once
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

    def judge(self, points: Floats) -> Verdict:
        return self.weigh(points, np.empty(0))[0]

    def weigh(self, points: Floats, weights: Floats) -> tuple[Verdict, Moments]:
        """Judge the rows and, if they have weights, sum their moments about the means."""
        rows = len(points)
        handicaps = np.exp((self.heights.max() - self.heights) / self.power)
        shapes = self.means, self.whiteners, handicaps, self.freedom, self.power
        verdict = Verdict(np.empty(rows, np.int32), np.empty(rows), np.empty(rows))

        def weigh(part: slice) -> tuple[Floats, Floats, Floats]:
            masses, sums = np.zeros((2, len(self.means))), np.zeros_like(self.means)
            squares = np.zeros_like(self.whiteners)
            outputs = verdict.labels[part], verdict.membership[part], verdict.distances[part]
            scratch = np.empty((4 + 2 * sum(self.means.shape), LANES))
            _weigh(points[part], weights[part], *shapes, *outputs, masses, sums, squares, scratch)
            return (masses, sums, squares) if len(weights) else (masses, masses, masses)

        size = max(LANES, BLOCK_WORK // row_work(*self.whiteners.shape))
        parts = parallel_map(weigh, blocks(rows, size))
        np.minimum(verdict.membership, 1, out=verdict.membership)
        masses, sums, squares = (sum(terms[1:], terms[0]) for terms in zip(*parts, strict=True))
        return verdict, Moments(self.means, masses[0], masses[1], sums, squares)


def row_work(clusters: int, columns: int, width: int) -> int:
    """About how many operations it takes to weigh one row."""
    return clusters * (columns * (width + 6) + 24) + 100


@compiled
def _weigh(
    points: Floats,
    weights: Floats,
    means: Floats,
    whiteners: Floats,
    handicaps: Floats,
    freedom: int,
    power: int,
    labels: Ints,
    membership: Floats,
    distances: Floats,
    masses: Floats,
    sums: Floats,
    squares: Floats,
    scratch: Floats,
) -> None:
    """Densities are (handicap * (freedom + distance)) ** -power, which needs no exp or log."""
    clusters, columns, width = whiteners.shape
    work, least, total, owner = scratch[0], scratch[1], scratch[2], scratch[3]
    block, offsets = scratch[4:], scratch[4 + columns :]
    costs, shares = scratch[4 + 2 * columns :], scratch[4 + 2 * columns + clusters :]
    faintest = math.exp(-100 / power)
    for start in range(0, len(points), LANES):
        lanes = LANES if start + LANES < len(points) else len(points) - start
        for lane in range(lanes):
            least[lane], total[lane], owner[lane] = 1e300, 0.0, 0.0
            for column in range(columns):
                block[column, lane] = points[start + lane, column]
        for cluster in range(clusters):
            for lane in range(lanes):
                costs[cluster, lane] = freedom
            for column in range(columns):
                mean, first = means[cluster, column], column - column % width
                for lane in range(lanes):
                    offsets[column, lane], work[lane] = block[column, lane] - mean, 0.0
                for other in range(column % width + 1):
                    factor, source = whiteners[cluster, column, other], offsets[first + other]
                    for lane in range(lanes):
                        work[lane] += factor * source[lane]
                for lane in range(lanes):
                    costs[cluster, lane] += work[lane] * work[lane]
            handicap = handicaps[cluster]
            for lane in range(lanes):
                cost = handicap * costs[cluster, lane]
                owner[lane] = cluster if cost < least[lane] else owner[lane]
                least[lane] = cost if cost < least[lane] else least[lane]
        for cluster in range(clusters):
            handicap, bits = handicaps[cluster], power
            for lane in range(lanes):
                ratio = least[lane] / (handicap * costs[cluster, lane])
                work[lane], shares[cluster, lane] = ratio if ratio > faintest else faintest, 1.0
            while bits:
                if bits & 1:
                    for lane in range(lanes):
                        shares[cluster, lane] *= work[lane]
                bits >>= 1
                for lane in range(lanes):
                    work[lane] *= work[lane]
            for lane in range(lanes):
                total[lane] += shares[cluster, lane]
        for lane in range(lanes):
            labels[start + lane], membership[start + lane] = owner[lane], 1 / total[lane]
            distances[start + lane] = costs[labels[start + lane], lane] - freedom
        if len(weights) == 0:
            continue
        for lane in range(lanes):
            total[lane] = weights[start + lane] / total[lane]
        for cluster in range(clusters):
            size = pull = 0.0
            for lane in range(lanes):
                share = shares[cluster, lane] * total[lane]
                work[lane] = share * 2 * power / costs[cluster, lane]
                size += share
                pull += work[lane]
            masses[0, cluster] += size
            masses[1, cluster] += pull
            for column in range(columns):
                mean, first, value = means[cluster, column], column - column % width, 0.0
                for lane in range(lanes):
                    offsets[column, lane] = block[column, lane] - mean
                    least[lane] = work[lane] * offsets[column, lane]
                    value += least[lane]
                sums[cluster, column] += value
                for other in range(column % width + 1):
                    value, source = 0.0, offsets[first + other]
                    for lane in range(lanes):
                        value += least[lane] * source[lane]
                    squares[cluster, column, other] += value
