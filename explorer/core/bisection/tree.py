"""The growing tree of cuts: always the leaf with the largest gain next."""

import heapq
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.bisection.moves import Goal, goal_of
from explorer.core.bisection.rows import Rows
from explorer.core.bisection.split import Split, bisect
from explorer.core.criteria import direction, fraction, value
from explorer.parallel import parallel_map

T = TypeVar("T")
R = TypeVar("R")


def map_jobs(job: Callable[[T], R], items: list[T]) -> list[R]:
    """`parallel_map` for long jobs, whose own checkpoints must work in every thread."""
    context = copy_context()
    return parallel_map(lambda item: context.copy().run(job, item), items)


@dataclass(eq=False)
class _Leaf:
    node: int
    cluster: int
    members: Ints  # ascending
    split: Split | None = None


@dataclass(frozen=True, eq=False)
class Cut:
    """Cut i moves some rows of `cluster` to the new cluster i + 1."""

    node: int
    cluster: int
    split: Split
    before: Floats  # the criterion's numerator and denominator
    gain: float

    @property
    def after(self) -> Floats:
        return self.before + self.split.changes[:, -1]


class Tree:
    """Cuts are only ever added, so any earlier partition can still be read, from any thread."""

    def __init__(self, rows: Rows, code: int, seed: int) -> None:
        self.cuts: list[Cut] = []
        self.rows, self.code, self._seed = rows, code, seed
        self._root = fraction(code, rows.figures)
        self._owners = np.zeros(len(rows), np.int32)
        self._fresh = [_Leaf(0, 0, np.arange(len(rows)))]
        self._ready: list[tuple[float, int, _Leaf]] = []

    def parts(self, count: int) -> Floats:
        """The criterion's numerator and denominator with `count` clusters."""
        return self.cuts[count - 2].after if count > 1 else self._root

    def labels(self, count: int) -> Ints:
        """The rows' clusters when there were `count`."""
        owners = self._owners.copy()
        ancestors = list(range(count))
        for cut in self.cuts[count - 1 :]:
            ancestors.append(ancestors[cut.cluster])
        return np.array(ancestors, np.int32).take(owners)

    def labels_in_pass(self, count: int, number: int) -> Ints:
        """The rows' clusters after pass `number` of the cut that made `count`."""
        cut, labels = self.cuts[count - 2], self.labels(count - 1)
        labels[np.flatnonzero(labels == cut.cluster)[cut.split.sides(number)]] = count - 1
        return labels

    def better(self, parts: Floats, other: Floats) -> bool:
        """Whether `parts` make the better criterion, beyond rounding."""
        first, second = value(self.code, parts), value(self.code, other)
        return bool(direction(self.code) * (first - second) > 1e-12 * abs(first))

    def reach(self, count: int) -> bool:
        """Cut until there have been `count` clusters. False if the leaves run out first."""
        while len(self.cuts) + 1 < count:
            if not self._grow():
                return False
        return True

    def _grow(self) -> bool:
        # Nothing is changed before the last checkpoint, so being cancelled does no harm.
        before = self.parts(len(self.cuts) + 1)
        goal = goal_of(self.code, before)
        splits = map_jobs(lambda leaf: self._bisect(leaf, goal), self._fresh)
        for leaf, split in zip(self._fresh, splits, strict=True):
            if split:
                leaf.split = split
                heapq.heappush(self._ready, (-split.gain(self.code, before), leaf.node, leaf))
        self._fresh = []
        if not self._ready:
            return False
        leaf = heapq.heappop(self._ready)[2]
        assert leaf.split
        leaving = leaf.split.sides()
        gain = leaf.split.gain(self.code, before)
        self.cuts.append(Cut(leaf.node, leaf.cluster, leaf.split, before, gain))
        number = len(self.cuts)
        self._fresh = [
            _Leaf(2 * number - 1, leaf.cluster, leaf.members.compress(~leaving)),
            _Leaf(2 * number, number, leaf.members.compress(leaving)),
        ]
        self._owners[self._fresh[1].members] = number
        return True

    def _bisect(self, leaf: _Leaf, goal: Goal) -> Split | None:
        if len(leaf.members) < 2:
            return None
        rows = self.rows.take(leaf.members) if leaf.node else self.rows
        return bisect(rows, goal, np.random.default_rng([self._seed, leaf.node]), 1)
