"""Improve the tree's clusters once their number is fixed."""

from collections.abc import Generator, Hashable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.bisection.kway import Partition
from explorer.core.bisection.lineage import Birth, leaf_order
from explorer.core.bisection.regroup import Candidate, extra_count, recut, shrink
from explorer.core.bisection.rows import Rows
from explorer.core.bisection.tree import Tree, map_jobs
from explorer.core.criteria import direction, value
from explorer.core.groups import order_by_label
from explorer.monitor import finish

F = dict(anneal=8, anneal2=16, rounds=0.4, base=1)
GROUP = 32
_FINE = 5e-5  # a pass that moves no more than this share of the rows is the last
_PASSES = 30


class Clusters(NamedTuple):
    labels: Ints
    parts: Floats  # the criterion's numerator and denominator
    names: list[Hashable]  # per cluster: its name in `births`
    births: list[Birth]


Progress: TypeAlias = Generator[Clusters, None, Clusters]


def fits_one_table(rows: Rows, count: int) -> bool:
    """Whether so many clusters are refined all at once, rather than in groups."""
    return count <= (8 if rows.width <= 64 else 2) * GROUP


def from_tree(tree: Tree, count: int) -> Clusters:
    births = [Birth(cut.cluster, i + 1, cut.gain) for i, cut in enumerate(tree.cuts[: count - 1])]
    return Clusters(tree.labels(count), tree.parts(count), list(range(count)), births)


def refine_together(tree: Tree, count: int, effort: int, seed: int) -> Progress:
    """Cut beyond `count` and merge back, then search further as `effort` allows."""
    more = count + extra_count(count)
    tree.reach(more)

    def candidate(size: int) -> Candidate:
        labels, _, names, births = from_tree(tree, size)
        return Candidate(Partition(tree.rows, labels, tree.code, np.zeros(2)), names, births)

    rng = np.random.default_rng([seed, count])
    best = shrink(candidate(min(more, len(tree.cuts) + 1)), count, F["anneal"], rng)
    if _better(tree.code, tree.parts(count), best.partition.parts):
        best = candidate(count)
    else:
        yield _clusters(best)
    return (yield from _search(best, effort, rng, 2))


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
        partition = Partition(rows.take(members), places[members] - first, code, np.zeros(2))
        partition.rest = start.parts - partition.parts
        names = [start.names[number] for number in group]
        rng = np.random.default_rng([seed, first, shifted])
        return members, finish(_search(Candidate(partition, names, []), effort, rng, 1, 3))

    labels, names, births = start.labels.copy(), list(start.names), list(start.births)
    parts = start.parts
    for group, (members, found) in zip(groups, map_jobs(refine, groups), strict=True):
        labels[members] = group[found.labels]
        parts = parts + (found.parts - start.parts)
        births += found.births
        for number, name in zip(group, found.names, strict=True):
            names[number] = name
    return Clusters(labels, parts, names, births)


def _search(
    best: Candidate, effort: int, rng: np.random.Generator, breadth: int, passes: int = _PASSES
) -> Progress:
    """Try `breadth` regroupings at a time and keep the best, then settle it fully."""
    count = best.partition.count
    rounds = (0, 1, 5)[effort - 1] * int(F["base"] + F["rounds"] * count) * breadth // 2

    def attempt(start: Candidate, stream: np.random.Generator) -> tuple[float, Candidate]:
        found = shrink(recut(start, stream), count, F["anneal2"], stream)
        return found.partition.merit(), found

    merit = best.partition.merit() if rounds else 0.0
    for _ in range(rounds if count > 1 else 0):
        attempts = map_jobs(partial(attempt, best), rng.spawn(breadth))
        found_merit, found = max(attempts, key=lambda pair: pair[0])
        if found_merit > merit:
            merit, best = found_merit, found
            yield _clusters(best)
    for _ in best.partition.settle(passes, _FINE):
        yield _clusters(best)
    return _clusters(best)


def _better(code: int, parts: Floats, other: Floats) -> bool:
    """Whether `parts` make the better criterion, beyond rounding."""
    first, second = value(code, parts), value(code, other)
    return bool(direction(code) * (first - second) > 1e-12 * abs(first))


def _clusters(candidate: Candidate) -> Clusters:
    partition = candidate.partition
    return Clusters(partition.labels.copy(), partition.parts, candidate.names, candidate.births)
