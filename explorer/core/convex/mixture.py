"""A fitted mixture as a landscape: which mode each exemplar climbs to, and whose rows are whose.

The sites are sorted along one column, so a scan outward from a point can stop as soon as that
column alone puts the remaining sites out of reach. A site's cost at a point is its squared
distance plus a handicap for its weight, which stays finite at any s.
"""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from explorer.arrays import Bools, Floats, Ints
from explorer.core.convex.kernel import compiled, subroutine
from explorer.core.convex.simd import any_within, decay, load, store, total, zeros
from explorer.monitor import checkpoint
from explorer.parallel import blocks, parallel_map

CHUNK = 16  # sites measured at once
REACH = 16.0  # a site under exp(-REACH) of the strongest is passed over
SAME_MODE = 0.2  # in units of s
SETTLED = 1e-4  # a mean shift shorter than this many s ends a climb
SETTLED_ON_PEAK = 0.03
# Steps; climbers that have met are joined between rounds.
CLIMB_ROUNDS = (2, 1, 1, 1, 2, 4, 8, 32, 64, 256)
BLOCK_WORK = 20_000_000
NOWHERE = 1e306  # the handicap of padding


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
        for steps in CLIMB_ROUNDS if len(places) > 100 else (sum(CLIMB_ROUNDS),):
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
        order, layout = self._layout
        groups = groups[order].astype(np.int64)
        labels, membership = np.empty(len(points), np.int32), np.empty(len(points))
        stray = np.empty(len(points), np.bool_)

        def vote(part: slice) -> None:
            outputs, sums = (labels[part], membership[part], stray[part]), np.zeros(clusters + 1)
            _vote(points[part], groups, sums, *outputs, *self._scratch(), *layout)

        parallel_map(vote, blocks(len(points), self._block(1)))
        return labels, membership, stray

    def _climb(self, places: Floats, settled: Bools, steps: int, part: slice) -> None:
        order, layout = self._layout
        groups, shifts = np.zeros(len(order), np.int64), np.zeros(places.shape[1])
        _climb(places[part], settled[part], steps, groups, shifts, *self._scratch(), *layout)

    def _scratch(self) -> tuple[Ints, Floats]:
        chunks = len(self._layout[0]) // CHUNK
        return np.empty(chunks, np.int64), np.empty((chunks, CHUNK))

    def _block(self, passes: int) -> int:
        return max(1, BLOCK_WORK // (passes * (self.sites.size + 8 * len(self.sites) + 400)))

    @cached_property
    def _layout(self) -> tuple[Ints, tuple[Floats, Floats, int, float]]:
        """The sites' padded order; and for kernels the chunks, handicaps, sorted column and 2s²."""
        count, columns = self.sites.shape
        axis = _widest(self.sites)
        order = np.argsort(self.sites[:, axis], kind="stable")
        order = order[np.minimum(np.arange(count + -count % CHUNK), count - 1)]
        chunks = self.sites[order].reshape(-1, CHUNK, columns).transpose(0, 2, 1).copy()
        spread = 2 * min(max(self.s, 1e-150), 1e149) ** 2
        handicaps = spread * np.log(self.weights.max() / self.weights[order])
        handicaps[count:] = NOWHERE
        return order, (chunks, handicaps, axis, spread)


def join(places: Floats, radius: float) -> tuple[Ints, Ints]:
    """Let each place in turn lead the free ones within `radius`. Gives leaders, and each one's."""
    axis = _widest(places)
    order = np.argsort(places[:, axis], kind="stable")
    ordered, ranks = places[order], np.argsort(order)
    leader = np.full(len(places), -1)
    for part in blocks(len(places), max(1, BLOCK_WORK // (8 * len(places)))):
        checkpoint()
        _join(ordered, ranks[part], axis, float(radius), leader)
    led_by = order[leader[ranks]]
    leads = led_by == np.arange(len(places))
    return np.flatnonzero(leads), (np.cumsum(leads) - 1)[led_by]


def _widest(places: Floats) -> int:
    few = np.sort(places[:: 1 + len(places) // 64], axis=0)
    return int(np.argmax(few[-1 - len(few) // 4] - few[len(few) // 4]))


@compiled
def _join(places: Floats, turns: Ints, axis: int, radius: float, leader: Ints) -> None:
    for turn in range(len(turns)):
        own = other = turns[turn]
        if leader[own] >= 0:
            continue
        while other > 0 and places[own, axis] - places[other - 1, axis] <= radius:
            other -= 1
        while other < len(places) and places[other, axis] - places[own, axis] <= radius:
            if leader[other] < 0:
                room = radius * radius
                for column in range(places.shape[1]):
                    gap = places[own, column] - places[other, column]
                    room -= gap * gap
                    if room < 0:
                        break
                if room >= 0:
                    leader[other] = own
            other += 1


@subroutine
def _gather(
    point: Floats,
    groups: Ints,
    clusters: int,
    found: Ints,
    costs: Floats,
    chunks: Floats,
    handicaps: Floats,
    axis: int,
    spread: float,
) -> tuple[int, float]:
    """List the chunks that matter at a point, with their costs. Gives how many, and the least cost.

    Strays do not count toward the least cost, so the scan finds a cluster however far off it is.
    """
    here, columns = point[axis], len(point)
    left, right = 0, len(chunks) - 1
    while left < right:
        middle = (left + right) >> 1
        if chunks[middle, axis, CHUNK - 1] < here:
            left = middle + 1
        else:
            right = middle
    left -= 1
    best, count = NOWHERE / 100, 0
    while left >= 0 or right < len(chunks):
        before = here - chunks[left, axis, CHUNK - 1] if left >= 0 else NOWHERE
        after = chunks[right, axis, 0] - here if right < len(chunks) else NOWHERE
        if right == len(chunks) or (left >= 0 and before < after):
            chunk, gap, left = left, before, left - 1
        else:
            chunk, gap, right = right, after, right + 1
        limit = best + REACH * spread
        if gap > 0 and gap * gap > limit:
            break
        cost = load(handicaps, chunk * CHUNK, CHUNK)
        for column in range(columns):
            gaps = load(chunks, (chunk * columns + column) * CHUNK, CHUNK) - point[column]
            cost += gaps * gaps
            if column & 7 == 7 and not any_within(cost, limit):
                break
        if any_within(cost, limit):
            found[count] = chunk
            store(costs, count * CHUNK, cost)
            for lane in range(CHUNK if any_within(cost, best) else 0):
                own = costs[count, lane] if groups[chunk * CHUNK + lane] < clusters else NOWHERE
                best = own if own < best else best
            count += 1
    return count, best


@compiled
def _vote(
    points: Floats,
    groups: Ints,
    sums: Floats,
    labels: Ints,
    membership: Floats,
    stray: Bools,
    found: Ints,
    costs: Floats,
    chunks: Floats,
    handicaps: Floats,
    axis: int,
    spread: float,
) -> None:
    clusters = len(sums) - 1
    for row in range(len(points)):
        count, best = _gather(
            points[row], groups, clusters, found, costs, chunks, handicaps, axis, spread
        )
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


@compiled
def _climb(
    places: Floats,
    settled: Bools,
    steps: int,
    groups: Ints,
    shifts: Floats,
    found: Ints,
    costs: Floats,
    chunks: Floats,
    handicaps: Floats,
    axis: int,
    spread: float,
) -> None:
    columns, s = places.shape[1], math.sqrt(spread / 2)
    for row in range(len(places)):
        place, stride = places[row], 1.0
        for step in range(0 if settled[row] else steps):
            count, best = _gather(
                place, groups, len(groups), found, costs, chunks, handicaps, axis, spread
            )
            whole = 1e-300
            for entry in range(count):
                # Padding and far sites get the least that `decay` gives, which is next to nothing.
                shares = decay((load(costs, entry * CHUNK, CHUNK) - best) * (1 / spread))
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
            if length <= (SETTLED_ON_PEAK if whole < 1.2 else SETTLED) * s:
                settled[row] = True
                break
            # Mean shift crawls on flat ground, so lengthen the stride while it keeps its heading.
            stride = 2 * stride if step > 0 and along > 0 else 1.0
            if stride * length > SAME_MODE * s:
                stride = SAME_MODE * s / length if length < SAME_MODE * s else 1.0
            for column in range(columns):
                place[column] += stride * shifts[column]
