"""A result's splits as linked branches, and as many of them as there is room to draw."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass

from explorer.analysis.result import Result


@dataclass(eq=False)
class Branch:
    clusters: tuple[int, ...]
    size: int
    children: tuple["Branch", ...] = ()  # the larger first
    split: int = -1  # which one divided it; the first is 0
    parent: "Branch | None" = None

    def unfolded(self, rows: int) -> list["Branch"]:
        """The branches that the earliest splits divide, until there are so many tips."""
        found: list[Branch] = []
        waiting = [(self.split, self)] if self.children else []
        while waiting and len(found) + 1 < rows:
            found.append(branch := heapq.heappop(waiting)[1])
            for child in branch.children:
                if child.children:
                    heapq.heappush(waiting, (child.split, child))
        return found

    def tips(self, forks: list["Branch"]) -> Iterator["Branch"]:
        if self in forks:
            for child in self.children:
                yield from child.tips(forks)
        else:
            yield self


def grow(result: Result) -> Branch:
    """The root. A split that left one side without a cluster is passed over."""
    splits = result.fit.splits
    assert splits is not None
    leaves = enumerate(zip(splits.leaves.tolist(), result.sizes.tolist(), strict=True))
    branches = {node: Branch((cluster,), size) for cluster, (node, size) in leaves}
    for split, node in reversed(list(enumerate(splits.nodes.tolist()))):
        sides = [branches[side] for side in (2 * split + 1, 2 * split + 2) if side in branches]
        if len(sides) == 2:
            large, small = sorted(sides, key=lambda side: -side.size)
            fork = Branch(
                large.clusters + small.clusters, large.size + small.size, (large, small), split
            )
            branches[node] = large.parent = small.parent = fork
        elif sides:
            branches[node] = sides[0]
    return branches[0]
