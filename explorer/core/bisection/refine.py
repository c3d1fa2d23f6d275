"""Improve the tree's clusters once their number is fixed."""

import math
from collections.abc import Generator, Hashable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.bisection.kway import KWayPartition
from explorer.core.bisection.lineage import Birth, leaf_order
from explorer.core.bisection.regroup import QUICK, Candidate, extra_count, shrink, wander
from explorer.core.bisection.rows import Rows
from explorer.core.bisection.tree import CutTree
from explorer.core.criteria import direction, value
from explorer.core.groups import order_by_label
from explorer.monitor import finish
from explorer.parallel import parallel_map

GROUP = 32
_EPOCHS = {1: 0, 2: 2, 3: 8}
_AGREED = 2e-5  # chains that end so close have found the same optimum
_FINE = 1e-4  # a pass that finds no more than this share of the rows to move is the last
_PASSES = 40
_GROUP_PASSES = 3


class Clusters(NamedTuple):
    labels: Ints
    parts: Floats  # the criterion's numerator and denominator
    names: list[Hashable]  # per cluster: its name in `births`
    births: list[Birth]


Progress: TypeAlias = Generator[Clusters, None, Clusters]


def fits_one_table(rows: Rows, count: int) -> bool:
    """Whether so many clusters are refined all at once, rather than in groups."""
    return count <= (8 if rows.width <= 64 else 2) * GROUP


def from_tree(tree: CutTree, count: int) -> Clusters:
    births = [Birth(cut.cluster, i + 1, cut.gain) for i, cut in enumerate(tree.cuts[: count - 1])]
    return Clusters(tree.labels(count), tree.parts(count), list(range(count)), births)


def refine_together(tree: CutTree, count: int, effort: int, seed: int) -> Progress:
    """Cut beyond `count` and merge back, then search further as `effort` allows."""
    more = count + extra_count(count)
    tree.reach(more)

    def candidate(size: int) -> Candidate:
        labels, _, names, births = from_tree(tree, size)
        return Candidate(KWayPartition(tree.rows, labels, tree.code, np.zeros(2)), names, births)

    rng = np.random.default_rng([seed, count])
    best = shrink(candidate(min(more, len(tree.cuts) + 1)), count, QUICK, rng)
    if _better(tree.code, tree.parts(count), best.partition.parts):
        best = candidate(count)
    else:
        yield _clusters(best)
    return (yield from _search(best, effort, rng, 2, _PASSES))


def refine_in_groups(
    rows: Rows, code: int, start: Clusters, effort: int, seed: int, shifted: bool
) -> Clusters:
    """Refine each run of neighbouring leaves by itself. `shifted` moves the runs' ends by half."""
    number_of = {name: number for number, name in enumerate(start.names)}
    order = np.array([number_of[name] for name in leaf_order(start.births) if name in number_of])
    groups = np.split(order, range(GROUP // 2 if shifted else GROUP, len(order), GROUP))
    places = np.argsort(order).take(start.labels)
    by_place = order_by_label(places)
    ends = np.cumsum(np.bincount(places))

    def refine(group: Ints) -> tuple[Ints, Clusters]:
        first = int(np.flatnonzero(order == group[0])[0])
        members = np.sort(by_place[ends[first - 1] if first else 0 : ends[first + len(group) - 1]])
        partition = KWayPartition(rows.take(members), places[members] - first, code, np.zeros(2))
        partition.rest = start.parts - partition.parts
        names = [start.names[number] for number in group]
        rng = np.random.default_rng([seed, first, shifted])
        return members, finish(
            _search(Candidate(partition, names, []), effort, rng, 1, _GROUP_PASSES)
        )

    labels, names, births = start.labels.copy(), list(start.names), list(start.births)
    parts = start.parts
    for group, (members, found) in zip(groups, parallel_map(refine, groups), strict=True):
        labels[members] = group[found.labels]
        parts = parts + (found.parts - start.parts)
        births += found.births
        for number, name in zip(group, found.names, strict=True):
            names[number] = name
    return Clusters(labels, parts, names, births)


def _search(
    best: Candidate, effort: int, rng: np.random.Generator, chains: int, passes: int
) -> Progress:
    """Regroup in independent chains, which each epoch start from the best so far. Then settle."""
    count = best.partition.count
    rounds = min(8, (count + 13) // 7)
    for _ in range(_EPOCHS[effort] if count > 1 else 0):
        found = parallel_map(partial(wander, best, rounds), rng.spawn(chains))
        winner = max(found, key=lambda pair: pair[0])[1]
        if winner is not best:
            best = winner
            yield _clusters(best)
        merits = [merit for merit, _ in found]
        if effort == 2 and chains > 1 and math.isclose(min(merits), max(merits), rel_tol=_AGREED):
            break
    for _ in range(passes):
        settled = best.partition.sweep(_FINE)
        yield _clusters(best)
        if settled:
            break
    return _clusters(best)


def _better(code: int, parts: Floats, other: Floats) -> bool:
    """Whether `parts` make the better criterion, beyond rounding."""
    first, second = value(code, parts), value(code, other)
    return bool(direction(code) * (first - second) > 1e-12 * abs(first))


def _clusters(candidate: Candidate) -> Clusters:
    partition = candidate.partition
    return Clusters(partition.labels.copy(), partition.parts, candidate.names, candidate.births)
