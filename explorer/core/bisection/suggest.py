"""Suggest a number of clusters: the one after which the gains of further cuts fall off most."""

import numpy as np

from explorer.arrays import Floats
from explorer.core.bisection.kway import KWayPartition
from explorer.core.bisection.regroup import extra_count, merge
from explorer.core.bisection.tree import CutTree
from explorer.core.criteria import G1

_MOST = 75
_NEXT = 3  # a gain is compared with the mean of so many that follow it
_FEW = 10


def count_scores(tree: CutTree, most: int = 0) -> dict[int, float]:
    """How steeply the gains fall after each count, up to `most` or to what the rows warrant."""
    rows = len(tree.rows)
    most = most or int(np.clip(max(rows**0.5, min(rows / 3, _FEW)), 2, _MOST))
    more = most + max(_NEXT, extra_count(most))
    if not tree.reach(more):
        more = len(tree.cuts) + 1
        if more <= 2 or more <= min(_FEW, rows // 2):
            return {more: 1.0}  # a few distinct rows, each repeated
    if tree.rows.columns is None:
        # Early cuts through dense data slice whole groups, which blurs the fall. Merging the
        # settled pieces back gives the gains of a tree that does not.
        pieces = KWayPartition(tree.rows, tree.labels(more), tree.code, np.zeros(2))
        for _ in range(2):
            pieces.sweep(1e-3)
        gains = np.array(merge(pieces, 1)[1][::-1])
    else:
        gains = np.array([cut.gain for cut in tree.cuts[: more - 1]])
    # Every cut makes G1 worse, so its gains rise where the others' fall.
    return _falls(-1 / np.minimum(gains, -1e-9) if tree.code == G1 else gains, most)


def _falls(gains: Floats, most: int) -> dict[int, float]:
    """`gains[i]` leads to i + 2 clusters."""
    gains = np.maximum(gains, 1e-150)
    counts = np.arange(2, min(most, len(gains)) + 1)
    following = np.array([gains[count - 1 : count - 1 + _NEXT].mean() for count in counts])
    # Even without any structure, gains fall at least as 1 / count.
    falls = gains[counts - 2] / following * (counts - 1) / counts
    return dict(zip(counts.tolist(), falls.tolist(), strict=True))
