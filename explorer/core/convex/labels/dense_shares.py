"""A mixture's shares at many points by matrix products, for when no site can be ruled out cheaply.

The products are in single precision, so they serve only near the sites' centre, where a share is
right to about a thousandth. A point's vote does not depend on the points beside it.
With thousands of exemplars in 10 to 100 columns, labelling is 3 to 5 times quicker than by a scan.
"""

from typing import NamedTuple

import numpy as np

from explorer.arrays import Bools, Floats, Ints
from explorer.compiling import fastmath_kernel, fastmath_subroutine
from explorer.core.convex.kernel_sums.exponentials import exp_minus
from explorer.core.convex.kernel_sums.kdtree import NARROW, in_batches
from explorer.core.simd import Pointer, aligned, any_within, at, load, store, zeros

WIDTH, TILE = 16, 4  # a product is taken for this many columns and points at once
LEAST_SITES = 300
# Squared distances from the centre, in units of s². In few columns, wider tables are better pruned.
FARTHEST, FARTHEST_PER_COLUMN = 4000, 80
LEAST_SHARE = 1e-7  # of the strongest site's


class _Work(NamedTuple):
    shares: Floats  # TILE × sites
    live: Ints  # the sites with a share at any of the tile's points
    every: Ints  # 0, 1, 2, ... for each column


class DenseSites:
    """The sites in units of s, laid out for products."""

    def __init__(self, sites: Floats, weights: Floats, s: float) -> None:
        self._centre, self._s = sites.mean(axis=0), s
        self._limit = min(FARTHEST_PER_COLUMN * sites.shape[1], FARTHEST)
        scaled, near = self._scaled(sites)
        self.usable = bool(near.all())
        # A point ends in 1, so its product with a site is their cost, but for a term of its own.
        costs = np.zeros((len(sites) + -len(sites) % WIDTH, scaled.shape[1]), np.float32)
        costs[: len(sites)], costs[:, -1] = -scaled[: len(sites)], 1e30
        squares = np.square(costs[: len(sites), :-1], dtype=float).sum(axis=1)
        costs[: len(sites), -1] = squares / 2 + np.log(weights.max() / weights)
        self._costs, self._sites = _panels(costs.T), _panels(scaled)

    @classmethod
    def of(cls, sites: Floats, weights: Floats, s: float) -> "DenseSites | None":
        """None where products would be slower than a scan, or too inexact."""
        if sites.shape[1] <= NARROW or len(sites) < LEAST_SITES:
            return None
        return dense if (dense := cls(sites, weights, s)).usable else None

    def shifts(self, places: Floats) -> tuple[Floats, Floats]:
        """The mean shift at places among the sites, and the mixture over its strongest part."""
        scaled, columns = self._scaled(places)[0], places.shape[1]
        sums = np.empty((len(scaled), len(self._sites) * WIDTH), np.float32)

        def pull(tiles: slice) -> None:
            part = _rows(tiles)
            _pull(scaled[part], self._costs, self._sites, self._work(), sums[part])

        in_batches(pull, self._nanoseconds(scaled))
        wholes = sums[: len(places), columns]
        shifts = sums[: len(places), :columns] / wholes[:, None] - scaled[: len(places), :-1]
        return shifts.astype(float) * self._s, wholes

    def vote(self, points: Floats, groups: Ints, clusters: int) -> tuple[Ints, Floats, Bools]:
        """As `Mixture.vote`, but a point that needs the exact scan gets a membership of 0."""
        scaled, near = self._scaled(points)
        labels, tallies = np.empty(len(scaled), np.int32), np.empty((len(scaled), 3))

        def vote(tiles: slice) -> None:
            part, sums = _rows(tiles), np.zeros(clusters + 1)
            _tally(
                scaled[part], self._costs, groups, self._work(), sums, labels[part], tallies[part]
            )

        in_batches(vote, self._nanoseconds(scaled))
        most, whole, strays = tallies[: len(points)].T
        return labels[: len(points)], most / whole * (near & (most > 0.01)), strays > most

    def _scaled(self, points: Floats) -> tuple[Floats, Bools]:
        """Whole tiles of points, each ending in 1; and which were near enough to be kept."""
        offsets = points - self._centre
        near = np.sqrt(np.einsum("ij,ij->i", offsets, offsets) / self._limit) <= self._s
        offsets[~near] = 0
        scaled = np.ones((len(points) + -len(points) % TILE, points.shape[1] + 1), np.float32)
        np.divide(offsets, self._s, out=scaled[: len(points), :-1])
        return scaled, near

    def _work(self) -> _Work:
        count, columns = len(self._costs) * WIDTH, self._costs.shape[1]
        shares = aligned((TILE, count), np.float32)
        return _Work(shares, np.empty(count + 1, np.int64), np.arange(columns))

    def _nanoseconds(self, scaled: Floats) -> Floats:
        return np.full(len(scaled) // TILE, 0.2 * self._costs.size + 80.0 * len(self._costs))


def _rows(tiles: slice) -> slice:
    return slice(tiles.start and TILE * tiles.start, tiles.stop and TILE * tiles.stop)


def _panels(matrix: Floats) -> Floats:
    """The matrix in strips of WIDTH columns."""
    padded = np.pad(matrix, ((0, 0), (0, -matrix.shape[1] % WIDTH)))
    panels = aligned((padded.shape[1] // WIDTH, len(matrix), WIDTH), np.float32)
    panels[:] = padded.reshape(len(matrix), -1, WIDTH).transpose(1, 0, 2)
    return panels


@fastmath_subroutine
def _product(
    left: Pointer, stride: int, panels: Floats, terms: Pointer, count: int, out: Pointer
) -> None:
    """TILE rows, `stride` apart, times the panels, over `count` chosen terms."""
    width = len(panels) * WIDTH
    for index in range(len(panels)):
        panel = at(panels, index)
        a = b = c = d = zeros(panel, WIDTH)
        for term in range(count):
            k = terms[term]
            right = load(panel, k * WIDTH, WIDTH)
            a, b = a + right * left[k], b + right * left[stride + k]
            c, d = c + right * left[2 * stride + k], d + right * left[3 * stride + k]
        store(out, index * WIDTH, a)
        store(out, index * WIDTH + width, b)
        store(out, index * WIDTH + 2 * width, c)
        store(out, index * WIDTH + 3 * width, d)


@fastmath_subroutine
def _share(tile: Pointer, costs: Floats, work: _Work) -> int:
    """Fill in each site's share at a tile's points. Gives the number of live sites."""
    columns, sites, shares = costs.shape[1], work.shares.shape[1], at(work.shares, 0)
    _product(tile, columns, costs, at(work.every, 0), columns, shares)
    for row in range(TILE):
        line = at(work.shares, row)
        best = line[0]
        for first in range(0, sites, WIDTH):
            if any_within(load(line, first, WIDTH), best):
                for site in range(first, first + WIDTH):
                    best = line[site] if line[site] < best else best
        for first in range(0, sites, WIDTH):
            store(line, first, exp_minus(load(line, first, WIDTH) - best))
    count = 0
    for first in range(0, sites, WIDTH):
        live = 0
        for row in range(TILE):
            live |= load(shares, row * sites + first, WIDTH) > LEAST_SHARE
        for lane in range(WIDTH if live else 0):
            at(work.live, 0)[count] = first + lane
            count += live >> lane & 1
    return count


@fastmath_kernel
def _pull(points: Floats, costs: Floats, sites: Floats, work: _Work, sums: Floats) -> None:
    """points: (rows, columns + 1); costs, sites: from `_panels`; sums: (rows, padded columns)."""
    for first in range(0, len(points), TILE):
        count, stride = _share(at(points, first), costs, work), work.shares.shape[1]
        _product(at(work.shares, 0), stride, sites, at(work.live, 0), count, at(sums, first))


@fastmath_kernel
def _tally(
    points: Floats,
    costs: Floats,
    groups: Ints,
    work: _Work,
    sums: Floats,
    labels: Ints,
    tallies: Floats,
) -> None:
    """Each point's cluster, and the shares of that, of all sites and of the strays.

    groups: (sites,); sums: (clusters + 1,); labels: (rows,); tallies: (rows, 3).
    """
    clusters, live, tally = len(sums) - 1, at(work.live, 0), at(sums, 0)
    for first in range(0, len(points), TILE):
        count = _share(at(points, first), costs, work)
        for row in range(TILE):
            whole, most, label = 0.0, 0.0, 0
            for entry in range(count):
                group, share = at(groups, 0)[live[entry]], at(work.shares, row)[live[entry]]
                if share <= np.float32(LEAST_SHARE):  # live only for another point of the tile
                    continue
                whole += share
                tally[group] += share
                if tally[group] > most and group < clusters:
                    most, label = tally[group], group
            at(labels, first)[row], out = label, at(tallies, first + row)
            out[0], out[1], out[2] = most, whole, tally[clusters]
            for entry in range(count):
                tally[at(groups, 0)[live[entry]]] = 0.0
