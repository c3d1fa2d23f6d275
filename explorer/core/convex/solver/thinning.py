"""Picking rows that are well apart, the best first."""

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.compiling import fastmath_kernel
from explorer.core.convex.kernel_sums.kdtree import KDTree, in_batches, sizes
from explorer.core.simd import at

GROUP_ROWS = 512


def thin(
    tree: KDTree, rows: Ints, scores: Floats, radius: float, quotas: Ints | None = None
) -> Ints:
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


@fastmath_kernel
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
    """rows, scores, keepers: (candidates,); groups: (groups, 2); waiting: (GROUP_ROWS,)."""
    columns, queue, score = points.shape[1], at(waiting, 0), at(scores, 0)
    for group in range(len(groups)):
        best = first = at(groups, group)[0]
        count = at(groups, group)[1] - first
        for i in range(count):
            queue[i] = first + i
            best = first + i if score[first + i] > score[best] else best
        for _ in range(at(limits, 0)[group]):
            keeper, centre, top, left = best, at(points, at(rows, 0)[best]), -1.0, 0
            for i in range(count):
                member, square = queue[i], 0.0
                point = at(points, at(rows, 0)[member])
                # The first columns usually settle it.
                for k in range(columns if columns < 12 else 12):
                    square += (point[k] - centre[k]) * (point[k] - centre[k])
                for k in range(12, columns if square <= reach else 0):
                    square += (point[k] - centre[k]) * (point[k] - centre[k])
                at(keepers, 0)[member], queue[left] = keeper, member
                left += square > reach
                if square > reach and score[member] > top:
                    best, top = member, score[member]
            count = left
            if count == 0:
                break
