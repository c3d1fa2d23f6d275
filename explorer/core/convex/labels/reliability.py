"""How often rows keep their cluster when the tree is grown again on most of them."""

from dataclasses import replace

import numpy as np

from explorer.arrays import Ints
from explorer.core.convex.labels.parts import fit_parts
from explorer.core.convex.labels.tree import ClusterTree, Cut
from explorer.core.convex.selection.count import Counts
from explorer.core.scores import overlaps

RESAMPLES = 3


def calibrated(counts: Counts, groups: Ints, cut: Cut) -> tuple[Cut, float]:
    """The cut with no cluster surer of its rows than resamples bear out, and their mean agreement.

    `groups` are the kernel's, for each row of the sample.
    """
    sample, model, k = counts.tree.sample, cut.model, len(cut.model.labels)
    points = sample.table[sample.rows]
    labels, membership, _ = model.classify(points)
    kept = np.zeros(len(labels))
    for seed in range(RESAMPLES):
        few, chosen = sample.resampled(seed)
        parts = fit_parts(few, groups[chosen] * bool(len(cut.edges)))
        tree = ClusterTree(few, parts, model.centre)
        again = Counts(tree).like(cut).model.classify(points)[0]
        kept += overlaps(labels, again, k, k).matching()[labels] == again
    kept /= RESAMPLES
    claimed = np.bincount(labels, membership, k) + 1e-9
    reliability = np.minimum(1, (np.bincount(labels, kept, k) + 1e-9) / claimed)
    return replace(cut, model=replace(model, reliability=reliability)), float(kept.mean())
