"""A fitted mixture as a landscape: which mode each exemplar climbs to, and whose rows are whose.

The sites are sorted along one column, so a scan outward from a point can stop as soon as that
column alone puts the remaining sites out of reach.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from explorer.arrays import Bools, Floats, Ints
from explorer.monitor import checkpoint
from explorer.parallel import blocks, parallel_map

FAST = {"contract", "reassoc", "nsz"}  # a distance may overflow, so infinities must hold
CHUNK = 16  # sites measured at once, one per vector lane
REACH = 16.0  # a site under exp(-REACH) of the strongest is passed over
SAME_MODE = 0.2  # in units of s
SETTLED = 1e-4  # a mean shift shorter than this many s ends a climb
CLIMB_ROUNDS = (2, 4, 8, 16, 32, 64, 128, 256)  # climbers that have met are joined between rounds
BLOCK_WORK = 20_000_000


@dataclass(frozen=True, eq=False)
class Mixture:
    sites: Floats
    weights: Floats
    s: float

    def modes(self) -> Ints:
        """Number the sites by the mode that mean shift takes them to."""
        layout = self._layout()[1]
        order = np.argsort(-self.weights, kind="stable")
        climber = np.argsort(order)
        places, settled = self.sites[order], np.zeros(len(order), np.bool_)
        for steps in CLIMB_ROUNDS:

            def climb(
                part: slice, x: Floats = places, done: Bools = settled, n: int = steps
            ) -> None:
                _climb(x[part], done[part], n, *layout)

            parallel_map(climb, blocks(len(places), self._block(steps)))
            leaders, led_by = join(places, SAME_MODE * self.s)
            places, settled, climber = places[leaders], settled[leaders], led_by[climber]
            if settled.all():
                break
        return climber

    def vote(self, points: Floats, groups: Ints, clusters: int) -> tuple[Ints, Floats, Bools]:
        """Each point's cluster, its summed responsibility, and whether strays have more.

        `groups` holds each site's cluster; the number `clusters` marks a stray site.
        """
        order, layout = self._layout()
        groups = groups[order].astype(np.int32)
        labels, membership = np.empty(len(points), np.int32), np.empty(len(points))
        stray = np.empty(len(points), np.bool_)

        def vote(part: slice) -> None:
            _vote(
                points[part], groups, clusters, labels[part], membership[part], stray[part], *layout
            )

        parallel_map(vote, blocks(len(points), self._block(1)))
        return labels, membership, stray

    def _block(self, passes: int) -> int:
        return max(1, BLOCK_WORK // (passes * (self.sites.size + 8 * len(self.sites) + 400)))

    def _layout(self) -> tuple[Ints, tuple[Floats, Floats, int, float]]:
        """The sites' order, and the chunks, handicaps, sorted column and 2s² that kernels take."""
        count, columns = self.sites.shape
        axis = _widest(self.sites)
        order = np.argsort(self.sites[:, axis], kind="stable")
        padded = order[np.minimum(np.arange(count + -count % CHUNK), count - 1)]
        chunks = self.sites[padded].reshape(-1, CHUNK, columns).transpose(0, 2, 1).copy()
        # Weights become squared distances, which stay finite at any s.
        spread = 2 * min(max(self.s, 1e-150), 1e150) ** 2
        handicaps = spread * np.log(self.weights.max() / self.weights[order])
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
    return np.unique(order[leader[ranks]], return_inverse=True)


def _widest(places: Floats) -> int:
    few = np.sort(places[:: 1 + len(places) // 64], axis=0)
    return int(np.argmax(few[-1 - len(few) // 4] - few[len(few) // 4]))


@njit(nogil=True, cache=True)
def _join(places: Floats, turns: Ints, axis: int, radius: float, leader: Ints) -> None:
    for own in turns:
        if leader[own] >= 0:
            continue
        other = own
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


@njit(nogil=True, cache=True, fastmath=FAST)
def _gather(
    points: Floats,
    row: int,
    groups: Ints,
    clusters: int,
    found: Ints,
    costs: Floats,
    chunks: Floats,
    handicaps: Floats,
    axis: int,
    spread: float,
) -> int:
    """List the sites that matter at a point, with their costs. Gives how many there are.

    The scan goes on until it has the strongest site of a cluster, however far off that is.
    """
    here = points[row, axis]
    left, right = 0, len(chunks) - 1
    while left < right:
        middle = (left + right) // 2
        if chunks[middle, axis, CHUNK - 1] < here:
            left = middle + 1
        else:
            right = middle
    left -= 1
    best, count, lanes = 1e308, 0, len(handicaps)
    while left >= 0 or right < len(chunks):
        before = here - chunks[left, axis, CHUNK - 1] if left >= 0 else 1e308
        after = max(chunks[right, axis, 0] - here, 0.0) if right < len(chunks) else 1e308
        gap, limit = min(before, after), best + REACH * spread
        if gap * gap > limit:
            break
        if before < after:
            chunk, left = left, left - 1
        else:
            chunk, right = right, right + 1
        squares = costs[lanes : lanes + CHUNK]
        for lane in range(len(squares)):
            squares[lane] = 0.0
        for column in range(chunks.shape[1]):
            value = points[row, column]
            for lane in range(chunks.shape[2]):
                gap = value - chunks[chunk, column, lane]
                squares[lane] += gap * gap
            if column % 16 == 15:
                within = 0
                for lane in range(len(squares)):
                    within += squares[lane] <= limit
                if not within:
                    break
        for lane in range(min(CHUNK, lanes - chunk * CHUNK)):
            site = chunk * CHUNK + lane
            cost = squares[lane] + handicaps[site]
            if cost <= limit:
                found[count], costs[count] = site, cost
                count += 1
                if cost < best and groups[site] < clusters:
                    best, limit = cost, cost + REACH * spread
    return count


@njit(nogil=True, cache=True, fastmath=FAST)
def _vote(
    points: Floats,
    groups: Ints,
    clusters: int,
    labels: Ints,
    membership: Floats,
    stray: Bools,
    chunks: Floats,
    handicaps: Floats,
    axis: int,
    spread: float,
) -> None:
    found, costs = np.empty(len(groups), np.int32), np.empty(len(groups) + CHUNK)
    sums = np.zeros(clusters + 1)
    for row in range(len(points)):
        count = _gather(
            points, row, groups, clusters, found, costs, chunks, handicaps, axis, spread
        )
        best, label = 1e308, 0
        for entry in range(count):
            if groups[found[entry]] < clusters:
                best = min(best, costs[entry])
        total = most = 0.0
        for entry in range(count):
            excess = costs[entry] - best
            if excess <= REACH * spread:
                share, group = np.exp(min(-excess / spread, 600.0)), groups[found[entry]]
                total += share
                sums[group] += share
                if group < clusters and sums[group] > most:
                    most, label = sums[group], group
        labels[row], stray[row] = label, sums[clusters] > most
        membership[row] = most / max(total, 1.0)
        for entry in range(count):
            sums[groups[found[entry]]] = 0.0


@njit(nogil=True, cache=True, fastmath=FAST)
def _climb(
    places: Floats,
    settled: Bools,
    steps: int,
    chunks: Floats,
    handicaps: Floats,
    axis: int,
    spread: float,
) -> None:
    count, columns = len(handicaps), places.shape[1]
    found, costs = np.empty(count, np.int32), np.empty(count + CHUNK)
    groups, shift, last = np.zeros(count, np.int32), np.zeros(columns), np.zeros(columns)
    s = np.sqrt(spread / 2)
    for row in range(len(places)):
        stride = 1.0
        for step in range(0 if settled[row] else steps):
            count = _gather(
                places, row, groups, len(groups), found, costs, chunks, handicaps, axis, spread
            )
            best, total = 1e308, 0.0
            for entry in range(count):
                best = min(best, costs[entry])
            for column in range(columns):
                last[column], shift[column] = shift[column], 0.0
            for entry in range(count):
                if costs[entry] - best <= REACH * spread:
                    share, site = np.exp((best - costs[entry]) / spread), found[entry]
                    total += share
                    for column in range(columns):
                        offset = chunks[site // CHUNK, column, site % CHUNK] - places[row, column]
                        shift[column] += share * offset
            length = along = 0.0
            for column in range(columns):
                shift[column] /= total
                length += shift[column] * shift[column]
                along += shift[column] * last[column]
            length = np.sqrt(length)
            if length <= SETTLED * s:
                settled[row] = True
                break
            # Mean shift crawls on flat ground, so lengthen the stride while it keeps its heading.
            stride = 2 * stride if step > 0 and along > 0 else 1.0
            stride = max(1.0, min(stride, SAME_MODE * s / length))
            for column in range(columns):
                places[row, column] += stride * shift[column]
