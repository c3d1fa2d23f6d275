"""Mend what single moves cannot: cut some clusters again, then merge the pairs that cost least."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.bisection.kway import Partition
from explorer.core.bisection.lineage import Birth
from explorer.core.bisection.split import bisect
from explorer.core.criteria import LEAST_SQUARE, fraction
from explorer.monitor import checkpoint

R = dict(extra=0.3, pre=1, pre2=2, rough=0.005, post=1, frac=0.3)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A partition, with the cuts that its clusters came from."""

    partition: Partition
    names: list[Hashable]  # per cluster: its name in `births`
    births: list[Birth]


def extra_count(count: int) -> int:
    """How many clusters to make beyond `count`, before merging back."""
    return int(np.ceil(R["extra"] * count))


def recut(candidate: Candidate, rng: np.random.Generator) -> Candidate:
    """Cut some clusters in two. They are drawn by how widely their rows are spread."""
    old = candidate.partition
    labels, names, births = old.labels.copy(), list(candidate.names), list(candidate.births)
    chances = old.spreads() + LEAST_SQUARE
    chances /= chances.sum()
    for cluster in np.argsort(rng.exponential(size=old.count) / chances)[
        : int(np.ceil(R["frac"] * old.count))
    ]:
        members = np.flatnonzero(old.labels == cluster)
        if split := bisect(old.rows.take(members), old.goal, int(rng.integers(2**62))):
            labels[members[split.sides()]] = len(names)
            names.append(object())
            births.append(Birth(names[cluster], names[-1], split.gain(old.code, old.parts)))
    return Candidate(Partition(old.rows, labels, old.code, old.rest), names, births)


def shrink(candidate: Candidate, count: int, annealing: int, rng: np.random.Generator) -> Candidate:
    """Settle a partition with too many clusters, merge it down to `count`, and settle again."""
    partition = candidate.partition
    if partition.count > count:
        _run(partition.settle(R["pre"], R["rough"]))
        kept, renumbered = np.unique(_merge(partition, count), return_inverse=True)
        labels = renumbered.take(partition.labels)
        partition = Partition(partition.rows, labels, partition.code, partition.rest)
        candidate = Candidate(partition, [candidate.names[i] for i in kept], candidate.births)
    if annealing and len(partition.rows) < count * partition.rows.width:
        partition.anneal(annealing, rng)
    _run(partition.settle(R["post"], R["rough"]))
    return candidate


def _run(passes: Iterator[None]) -> None:
    for _ in passes:
        pass


def _merge(partition: Partition, count: int) -> Ints:
    """Merge greedily until `count` are left. Gives each cluster the number of its group's largest."""
    code, sign, ratio = partition.goal
    gram, (sizes, _, overlaps) = partition.gram(), partition.figures

    def worth(size: Floats, square: Floats, overlap: Floats) -> Floats:
        if partition.rows.movable:
            return square / size
        above, below = fraction(code, np.array([size, square, overlap])[..., None])
        return sign * above - ratio * below

    groups = np.arange(partition.count)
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
    return groups
