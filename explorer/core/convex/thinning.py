"""Picking rows that are well apart, the best first."""

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.convex.kernel import compiled
from explorer.core.convex.tree import Subset, Tree, in_batches, sizes

GROUP_ROWS = 512


def thin(tree: Tree, rows: Ints, scores: Floats, radius: float, quotas: Ints | None = None) -> Ints:
    """Keep rows by falling score, each taking over the rest within `radius`.

    Gives for each row the place in `rows` of its keeper. Rows are compared only within groups of
    neighbours, so a few keepers may be close. A group that is node j of the tree keeps at most
    quotas[j] rows, and the best of them takes over what is left.
    """
    subset = tree.subset(rows)
    nodes = tree.nodes_of(subset, GROUP_ROWS)
    groups, keepers = subset.spans[nodes], np.empty(len(rows), np.int64)
    limits = sizes(groups) if quotas is None else quotas[nodes]

    def work(part: slice) -> None:
        waiting = np.empty(GROUP_ROWS, np.int64)
        _thin(tree.points, rows, scores, groups[part], limits[part], radius**2, waiting, keepers)

    in_batches(work, sizes(groups) * 30.0 * tree.points.shape[1])
    if len(groups) > 1 and 3 * len(kept := kept_by(keepers)) < 2 * len(rows):
        keepers[kept] = kept[thin(tree, rows[kept], scores[kept], radius, quotas)]
        return keepers[keepers]
    return keepers


def kept_by(keepers: Ints) -> Ints:
    return (keepers == np.arange(len(keepers))).nonzero()[0]


@compiled
def _thin(
    points: Floats,
    rows: Ints,
    scores: Floats,
    groups: Ints,
    limits: Ints,
    reach: float,
    waiting: Ints,
    keepers: Ints,
) -> None:
    for group in range(len(groups)):
        best = first = groups[group, 0]
        count = groups[group, 1] - first
        for i in range(count):
            waiting[i] = first + i
            best = first + i if scores[first + i] > scores[best] else best
        for _ in range(limits[group]):
            keeper, centre, best, top, left = best, points[rows[best]], -1, -1.0, 0
            for member in waiting[:count]:
                point, square = points[np.uint64(rows[np.uint64(member)])], 0.0
                for k in range(len(point) if len(point) < 16 else 16):
                    square += (point[k] - centre[k]) * (point[k] - centre[k])
                if square <= reach:
                    for k in range(16, len(point)):
                        square += (point[k] - centre[k]) * (point[k] - centre[k])
                keepers[np.uint64(member)], waiting[np.uint64(left)] = keeper, member
                if square > reach:
                    left += 1
                    if scores[np.uint64(member)] > top:
                        best, top = member, scores[member]
            count = left
            if count == 0:
                break
