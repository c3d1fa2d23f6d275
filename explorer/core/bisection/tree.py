"""The growing tree of cuts: always the leaf with the largest gain next."""

import heapq
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.bisection.moves import goal_of
from explorer.core.bisection.rows import Rows
from explorer.core.bisection.split import Split, bisect
from explorer.core.criteria import H1, figures_of, fraction
from explorer.parallel import THREADS, parallel_map


def _next_seed(seed: int, side: int) -> int:
    # A step of Knuth's MMIX generator. Making a NumPy generator would cost as much as a small cut.
    return (6364136223846793005 * (seed + side) + 1442695040888963407) % 2**64


@dataclass(eq=False)
class _Leaf:
    seed: int  # follows from the path to the leaf, so that the order of the work does not matter
    members: Ints  # ascending
    tried: bool = False
    split: Split | None = None
    halves: list["_Leaf"] = field(default_factory=list)  # the rows that stay, and those that leave


class Cut(NamedTuple):
    """Cut i moves some rows of `cluster` to the new cluster i + 1."""

    cluster: int
    split: Split
    before: Floats  # the criterion's numerator and denominator
    gain: float


class CutTree:
    """Cuts are only ever added, so any earlier partition can still be read, from any thread."""

    def __init__(self, rows: Rows, total: Floats, code: int, seed: int) -> None:
        self.rows, self.code = rows, code
        self.cuts: list[Cut] = []
        self._root = fraction(code, figures_of(total[None], np.array([len(rows)])))
        self._owners = np.zeros(len(rows), np.int32)
        self._fresh = {0: _Leaf(_next_seed(seed, 0), np.arange(len(rows)))}  # by cluster
        self._ready: list[tuple[float, int, _Leaf]] = []

    def parts(self, count: int) -> Floats:
        """The criterion's numerator and denominator with `count` clusters."""
        if count == 1:
            return self._root
        cut = self.cuts[count - 2]
        return cut.before + cut.split.changes[:, -1]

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

    def reach(self, count: int, expected: int = 0) -> bool:
        """Cut until there have been `count` clusters. False if the leaves run out first.

        If the caller expects to go on to more, the threads work ahead on the likeliest leaves.
        """
        while len(self.cuts) + 1 < count:
            before = self.parts(len(self.cuts) + 1)
            self._try_leaves(before, max(count, expected) - len(self.cuts) - 1)
            # There is no checkpoint from here on, so that being cancelled does no harm.
            for cluster, leaf in self._fresh.items():
                if leaf.split:
                    heapq.heappush(
                        self._ready, (-leaf.split.gain(self.code, before), cluster, leaf)
                    )
            self._fresh = {}
            if not self._ready:
                return False
            _, cluster, leaf = heapq.heappop(self._ready)
            assert leaf.split
            self.cuts.append(Cut(cluster, leaf.split, before, leaf.split.gain(self.code, before)))
            self._fresh = {cluster: leaf.halves[0], len(self.cuts): leaf.halves[1]}
            self._owners[leaf.halves[1].members] = len(self.cuts)
        return True

    def _try_leaves(self, parts: Floats, cuts_left: int) -> None:
        leaves = [leaf for leaf in self._fresh.values() if not leaf.tried]
        if not leaves:
            return
        # H1 and H2 tie a cut to the state of the other clusters, so they cannot work ahead.
        if self.code < H1:
            ahead = min((cuts_left - 1) // 2, 4 * (THREADS - 1))
            for _, _, likely in heapq.nsmallest(ahead, self._ready[: 16 * ahead]):
                leaves += [half for half in likely.halves if not half.tried]
        goal = goal_of(self.code, parts)

        def attempt(leaf: _Leaf) -> None:
            members = leaf.members
            if len(members) > 1:
                rows = self.rows if len(members) == len(self.rows) else self.rows.take(members)
                leaf.split = bisect(rows, goal, leaf.seed)
            if leaf.split:
                leaving = leaf.split.sides()
                leaf.halves = [
                    _Leaf(_next_seed(leaf.seed, 0), members.compress(~leaving)),
                    _Leaf(_next_seed(leaf.seed, 1), members.compress(leaving)),
                ]
            leaf.tried = True

        parallel_map(attempt, sorted(leaves, key=lambda leaf: -len(leaf.members)))
