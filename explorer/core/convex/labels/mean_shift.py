"""A fitted mixture as a landscape: which mode each exemplar climbs to, and whose rows are whose.

The sites lie in a tree, so a scan from a point skips the boxes that are out of reach. A site's cost
at a point is its squared distance plus a handicap for its weight, which stays finite at any s.
"""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from explorer.arrays import Bools, Floats, Ints, checked
from explorer.compiling import fastmath_kernel, fastmath_subroutine
from explorer.core.convex.kernel_sums.exponentials import exp_minus
from explorer.core.convex.kernel_sums.kdtree import KDTree, Nodes, separation, sizes
from explorer.core.convex.labels.coincident import join
from explorer.core.convex.labels.dense_shares import DenseSites
from explorer.core.simd import Pointer, any_within, at, load, store, total, zeros
from explorer.parallel import blocks, parallel_map

CHUNK = 16  # sites measured at once
LEAF_SITES = 128
REACH = 16.0  # a site under exp(-REACH) of the strongest is passed over
SAME_MODE = 0.2  # in units of s
SETTLED = 1e-4  # a mean shift shorter than this many s ends a climb
SETTLED_ON_PEAK = 0.03
PEAK = 1.2  # on a peak, all sites together are under this many times the strongest
# Steps; climbers that have met are joined between rounds.
CLIMB_ROUNDS = (2, 1, 1, 1, 2, 4, 8, 32, 64, 256)
DENSE_STEPS, DENSE_CLIMBERS = 24, 24
BLOCK_WORK = 20_000_000
NOWHERE = 1e306  # the handicap of padding


class _Layout(NamedTuple):
    nodes: Nodes
    spans: Ints  # nodes × (first, last) chunk
    chunks: Floats  # chunks × columns × CHUNK
    handicaps: Floats
    spread: float  # 2s²


@dataclass(frozen=True, eq=False)
class Mixture:
    sites: Floats
    weights: Floats
    s: float

    def modes(self) -> Ints:
        """Number the sites by the mode that mean shift takes them to."""
        climber: Ints = np.arange(len(self.sites))
        places, settled = self.sites.copy(), np.zeros(len(climber), np.bool_)
        # Joining early only saves time where there are many climbers.
        rounds: tuple[int, ...] = CLIMB_ROUNDS if len(places) > 100 else (sum(CLIMB_ROUNDS),)
        if self._dense:
            climber = self._climb_together(self._dense, places, settled)
            leaders, climber = np.unique(climber, return_inverse=True)
            places, settled, rounds = places[leaders], settled[leaders], CLIMB_ROUNDS[-4:]
        for steps in rounds:
            climb = partial(self._climb, places, settled, steps)
            parallel_map(climb, blocks(len(places), self._block(min(steps, 32))))
            leaders, led_by = join(places, SAME_MODE * self.s)
            places, settled, climber = places[leaders], settled[leaders], led_by[climber]
            if settled.all():
                break
        return climber

    def vote(self, points: Floats, groups: Ints, clusters: int) -> tuple[Ints, Floats, Bools]:
        """Each point's cluster, its summed responsibility, and whether strays have more.

        `groups` holds each site's cluster; the number `clusters` marks a stray site.
        """
        points = checked(points, float, (None, self.sites.shape[1]))
        groups = checked(groups, np.int64, (len(self.sites),), (0, clusters))
        if not self._dense:
            return self._scan(points, groups, clusters)
        labels, membership, stray = _outputs(len(points))
        for part in blocks(len(points), 1 + 1_000_000 // points.shape[1]):
            labels[part], membership[part], stray[part] = self._dense.vote(
                points[part], groups, clusters
            )
        if len(left := np.flatnonzero(membership == 0)):
            labels[left], membership[left], stray[left] = self._scan(points[left], groups, clusters)
        return labels, membership, stray

    def _scan(self, points: Floats, groups: Ints, clusters: int) -> tuple[Ints, Floats, Bools]:
        order, layout = self._layout
        groups, outputs = groups[order], _outputs(len(points))

        def vote(part: slice) -> None:
            own, sums = (output[part] for output in outputs), np.zeros(clusters + 1)
            _vote(points[part], groups, sums, *own, *self._scratch(), layout)

        parallel_map(vote, blocks(len(points), self._block(1)))
        return outputs

    def _climb_together(self, dense: DenseSites, places: Floats, settled: Bools) -> Ints:
        """The first steps, while many climb. Gives for each climber the one that it has joined.

        Only those on a peak settle here: the rest need the scan's precision.
        """
        climber, moving = np.arange(len(places)), np.arange(len(places))
        for step in range(DENSE_STEPS):
            for part in blocks(len(moving), 1 + 1_000_000 // places.shape[1]):
                shifts, wholes = dense.shifts(places[moving[part]])
                short = np.einsum("ij,ij->i", shifts, shifts) <= (SETTLED_ON_PEAK * self.s) ** 2
                settled[moving[part]] = short & (wholes < PEAK)
                places[moving[part]] += shifts
            moving = moving[~settled[moving]]
            if len(moving) and step >= 2:
                leaders, led_by = join(places[moving], SAME_MODE * self.s)
                follows = np.arange(len(places))
                follows[moving] = moving[leaders[led_by]]
                climber, moving = follows[climber], moving[leaders]
            if len(moving) < DENSE_CLIMBERS:
                break
        return climber

    def _climb(self, places: Floats, settled: Bools, steps: int, part: slice) -> None:
        order, layout = self._layout
        groups, shifts = np.zeros(len(order), np.int64), np.zeros(places.shape[1])
        _climb(places[part], settled[part], steps, groups, shifts, *self._scratch(), layout)

    def _scratch(self) -> tuple[Ints, Floats]:
        chunks = len(self._layout[0]) // CHUNK
        return np.empty(chunks, np.int64), np.empty((chunks, CHUNK))

    def _block(self, passes: int) -> int:
        return max(1, BLOCK_WORK // (passes * (self.sites.size + 8 * len(self.sites) + 400)))

    @cached_property
    def _dense(self) -> DenseSites | None:
        return DenseSites.of(self.sites, self.weights, self.s)

    @cached_property
    def _layout(self) -> tuple[Ints, _Layout]:
        """The sites' order, with each leaf padded to whole chunks, and what the kernels read."""
        tree = KDTree(self.sites, LEAF_SITES)
        leaves = tree.groups(tree.everything)
        lengths = -(-sizes(leaves) // CHUNK) * CHUNK
        edges = np.concatenate(([0], lengths.cumsum()))
        places = np.arange(edges[-1]) + (leaves[:, 0] - edges[:-1]).repeat(lengths)
        lasts = leaves[:, 1].repeat(lengths) - 1
        order = tree.order[np.minimum(places, lasts)]
        chunks = self.sites[order].reshape(-1, CHUNK, self.sites.shape[1]).transpose(0, 2, 1).copy()
        spread = 2 * min(max(self.s, 1e-150), 1e149) ** 2
        handicaps = spread * np.log(self.weights.max() / self.weights[order])
        handicaps[places > lasts] = NOWHERE
        spans = edges[leaves[:, 0].searchsorted(tree.everything.spans)] // CHUNK
        return order, _Layout(tree.nodes, spans, chunks, handicaps, spread)


def _outputs(count: int) -> tuple[Ints, Floats, Bools]:
    return np.empty(count, np.int32), np.empty(count), np.empty(count, np.bool_)


@fastmath_subroutine
def _gather(
    point: Pointer, groups: Ints, clusters: int, found: Ints, costs: Floats, layout: _Layout
) -> tuple[int, float]:
    """List the chunks that matter at a point, with their costs. Gives how many, and the least cost.

    Strays do not count toward the least cost, so the scan finds a cluster however far off it is.
    """
    boxes, links, columns = layout.nodes.boxes, layout.nodes.links, layout.chunks.shape[1]
    home = 0
    while at(links, home)[0]:
        child = at(links, home)[0]
        first = separation(point, np.int64(0), at(boxes, child), columns)
        home = child + (separation(point, np.int64(0), at(boxes, child + 1), columns) < first)
    # The point's own leaf goes first, to bring the limit down; then the whole tree but for that.
    best, count, node, walking = NOWHERE / 100, 0, home, False
    while True:
        limit = best + REACH * layout.spread
        near = separation(point, np.int64(0), at(boxes, node), columns) <= limit
        if near and at(links, node)[0]:
            node = at(links, node)[0]
            continue
        span = at(layout.spans, node)
        for chunk in range(span[0], span[1] if near and not (walking and node == home) else 0):
            cost, sites = load(layout.handicaps, chunk * CHUNK, CHUNK), at(layout.chunks, chunk)
            for column in range(columns):
                gaps = load(sites, column * CHUNK, CHUNK) - point[column]
                cost += gaps * gaps
                if column & 7 == 7 and not any_within(cost, limit):
                    break
            if any_within(cost, limit):
                at(found, 0)[count] = chunk
                store(costs, count * CHUNK, cost)
                for lane in range(CHUNK if any_within(cost, best) else 0):
                    own = at(costs, count)[lane]
                    if own < best and at(groups, chunk * CHUNK)[lane] < clusters:
                        best = own
                count += 1
        node = at(links, node)[1] if walking else 0
        if walking and node == 0:
            return count, best
        walking = True


@fastmath_kernel
def _vote(
    points: Floats,
    groups: Ints,
    sums: Floats,
    labels: Ints,
    membership: Floats,
    stray: Bools,
    found: Ints,
    costs: Floats,
    layout: _Layout,
) -> None:
    """points: (rows, columns); groups: (padded sites,); sums: (clusters + 1,), all zero."""
    clusters, spread = len(sums) - 1, layout.spread
    for row in range(len(points)):
        count, best = _gather(at(points, row), groups, clusters, found, costs, layout)
        whole, most, label = 1e-300, 0.0, 0
        for entry in range(count):
            for lane in range(CHUNK):
                excess = costs[entry, lane] - best
                if excess <= REACH * spread:
                    group = groups[found[entry] * CHUNK + lane]
                    share = math.exp(-excess / spread) if excess > -600 * spread else 1e260
                    whole += share
                    sums[group] += share
                    if group < clusters and sums[group] > most:
                        most, label = sums[group], group
        labels[row], membership[row], stray[row] = label, most / whole, sums[clusters] > most
        for entry in range(count):
            for lane in range(CHUNK):
                sums[groups[found[entry] * CHUNK + lane]] = 0.0


@fastmath_kernel
def _climb(
    places: Floats,
    settled: Bools,
    steps: int,
    groups: Ints,
    shifts: Floats,
    found: Ints,
    costs: Floats,
    layout: _Layout,
) -> None:
    """places: (rows, columns); shifts: (columns,); found: (chunks,); costs: (chunks, CHUNK)."""
    chunks, spread = layout.chunks, layout.spread
    columns, s = places.shape[1], math.sqrt(spread / 2)
    for row in range(len(places)):
        place, stride = at(places, row), 1.0
        for step in range(0 if settled[row] else steps):
            count, best = _gather(place, groups, len(groups), found, costs, layout)
            whole = 1e-300
            for entry in range(count):
                # Padding and far sites get the least that `exp_minus` gives: next to nothing.
                shares = exp_minus((load(costs, entry * CHUNK, CHUNK) - best) * (1 / spread))
                store(costs, entry * CHUNK, shares)
                whole += total(shares)
            length = along = 0.0
            for column in range(columns):
                pull = zeros(costs, CHUNK)
                for entry in range(count):
                    sites = load(chunks, (found[entry] * columns + column) * CHUNK, CHUNK)
                    pull += load(costs, entry * CHUNK, CHUNK) * (sites - place[column])
                shift = total(pull) / whole
                length, along = length + shift * shift, along + shift * shifts[column]
                shifts[column] = shift
            length = math.sqrt(length)
            # `whole` is in units of the strongest site, whose own peak is never flat.
            if length <= (SETTLED_ON_PEAK if whole < PEAK else SETTLED) * s:
                settled[row] = True
                break
            # Mean shift crawls on flat ground, so lengthen the stride while it keeps its heading.
            stride = 2 * stride if step > 0 and along > 0 else 1.0
            if stride * length > SAME_MODE * s:
                stride = SAME_MODE * s / length if length < SAME_MODE * s else 1.0
            for column in range(columns):
                place[column] += stride * shifts[column]
