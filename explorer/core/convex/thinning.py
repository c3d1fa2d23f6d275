"""Picking rows that are well apart, the best first."""

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.convex.kernel import compiled
from explorer.core.convex.tree import Tree, in_batches, sizes

GROUP_ROWS = 512


def thin(tree: Tree, rows: Ints, scores: Floats, radius: float) -> tuple[Ints, Ints]:
    """Keep rows by falling score, each taking over the rest within `radius`.

    Gives the places in `rows` of those kept, and for every row the number of its keeper. Rows are
    compared only within groups of neighbours, so a few of those kept may be close.
    """
    groups = tree.groups(tree.subset(rows), GROUP_ROWS)
    keepers = np.empty(len(rows), np.int64)

    def work(part: slice) -> None:
        _thin(
            tree.points,
            rows,
            scores,
            groups[part],
            radius * radius,
            np.empty(GROUP_ROWS, np.int64),
            keepers,
        )

    in_batches(work, sizes(groups) * 30.0 * tree.points.shape[1])
    is_kept = keepers == np.arange(len(rows))
    kept = is_kept.nonzero()[0]
    numbers = np.empty(len(rows), np.int64)
    numbers[kept] = np.arange(len(kept))
    if len(groups) > 1 and 3 * len(kept) < 2 * len(rows):
        again, their_numbers = thin(tree, rows[kept], scores[kept], radius)
        numbers[kept] = their_numbers
        kept = kept[again]
    return kept, numbers[keepers]


@compiled
def _thin(
    points: Floats,
    rows: Ints,
    scores: Floats,
    groups: Ints,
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
        while count:
            keeper, centre, best, top, left = best, points[rows[best]], -1, 0.0, 0
            for i in range(count):
                member, square = waiting[i], 0.0
                point = points[rows[member]]
                for k in range(len(point)):
                    square += (point[k] - centre[k]) * (point[k] - centre[k])
                    if square > reach:
                        waiting[left] = member
                        left += 1
                        if best < 0 or scores[member] > top:
                            best, top = member, scores[member]
                        break
                keepers[member] = keeper
            count = left
