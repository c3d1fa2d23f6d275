"""Mend what single moves cannot: cut some clusters again, then merge the pairs that cost least."""

import math
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.bisection.kway import KWayPartition
from explorer.core.bisection.lineage import Birth
from explorer.core.bisection.split import bisect
from explorer.core.criteria import fraction
from explorer.monitor import checkpoint

_EXTRA = 0.3  # the share of clusters that are made beyond the count, before merging back
_ROUGH = 0.005  # settling stops when no more than this share of the rows would move
_SLACK = 0.001  # a search may go on from a partition that is this much worse than its best


class Cooling(NamedTuple):
    heat: float
    passes_before_merging: int
    passes_after: int


QUICK = Cooling(0.4, 0, 8)
THOROUGH = Cooling(0.7, 8, 24)


class Candidate(NamedTuple):
    """A partition, with the cuts that its clusters came from."""

    partition: KWayPartition
    names: list[Hashable]  # per cluster: its name in `births`
    births: list[Birth]


def extra_count(count: int) -> int:
    return math.ceil(_EXTRA * count)


def wander(start: Candidate, rounds: int, rng: np.random.Generator) -> tuple[float, Candidate]:
    """Regroup `rounds` times over. Gives the best partition met, and its merit."""
    best, here = (start.partition.merit(), start), start
    for _ in range(rounds):
        found = shrink(_recut(here, rng), start.partition.count, THOROUGH, rng)
        merit = found.partition.merit()
        if merit > best[0] - _SLACK * abs(best[0]):
            here = found
        if merit > best[0]:
            best = merit, found
    return best


def _recut(candidate: Candidate, rng: np.random.Generator) -> Candidate:
    """Cut some clusters in two. They are drawn by how widely their rows are spread."""
    old = candidate.partition
    labels, names, births = old.labels.copy(), list(candidate.names), list(candidate.births)
    draws = old.spreads() / rng.exponential(size=old.count)
    for cluster in np.argsort(-draws)[: extra_count(old.count)]:
        members = np.flatnonzero(old.labels == cluster)
        if split := bisect(old.rows.take(members), old.goal, int(rng.integers(2**62))):
            labels[members[split.sides()]] = len(names)
            names.append(object())
            births.append(Birth(names[cluster], names[-1], split.gain(old.code, old.parts)))
    return Candidate(KWayPartition(old.rows, labels, old.code, old.rest), names, births)


def shrink(
    candidate: Candidate, count: int, cooling: Cooling, rng: np.random.Generator
) -> Candidate:
    """Settle a partition with too many clusters, merge it down to `count`, and settle again."""
    partition, names, births = candidate
    wide = len(partition.rows) < count * partition.rows.width
    if partition.count > count:
        partition.sweep(_ROUGH)
        if wide and cooling.passes_before_merging:
            partition.anneal(cooling.passes_before_merging, cooling.heat, rng)
        kept, renumbered = np.unique(merge(partition, count)[0], return_inverse=True)
        labels, names = renumbered.take(partition.labels), [names[i] for i in kept]
        partition = KWayPartition(partition.rows, labels, partition.code, partition.rest)
    if wide:
        partition.anneal(cooling.passes_after, cooling.heat, rng)
    partition.sweep(_ROUGH)
    return Candidate(partition, names, births)


def merge(partition: KWayPartition, count: int) -> tuple[Ints, list[float]]:
    """Merge greedily until `count` are left.

    Gives each cluster the number of its group's largest, and what each merge cost the criterion.
    """
    code, sign, ratio = partition.goal
    gram, (sizes, _, overlaps) = partition.gram(), partition.figures

    def worth(size: Floats, square: Floats, overlap: Floats) -> Floats:
        if partition.rows.dense_euclidean:
            return square / size
        above, below = fraction(code, np.array([size, square, overlap])[..., None])
        return sign * above - ratio * below

    groups, paid = np.arange(partition.count), []
    barred = np.eye(partition.count, dtype=bool)
    for _ in range(partition.count - count):
        checkpoint()
        squares = gram.diagonal()
        apart = worth(sizes, squares, overlaps)
        joined = worth(
            sizes + sizes[:, None],
            squares + squares[:, None] + 2 * gram,
            overlaps + overlaps[:, None],
        )
        losses = np.where(barred, np.inf, apart + apart[:, None] - joined)
        kept, lost = sorted(divmod(int(losses.argmin()), len(losses)), key=lambda i: -sizes[i])
        for figure in (sizes, overlaps, gram, gram.T):
            figure[kept] += figure[lost]
        barred[lost] = barred[:, lost] = True
        groups[groups == lost] = kept
        paid.append(float(losses[kept, lost]))
    return groups, paid
