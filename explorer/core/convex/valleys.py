"""Whether the rows really thin out between neighbouring clusters.

Two shapes fit two touching clusters about as well as they fit the halves of one flat or skewed
cluster. Only the first has a valley between them.
"""

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.convex.sample import Sample

NEIGHBOURS = 3
# The line from one mean to the other has ten bins, and a window is four.
BINS, WINDOW = 10, 4
DEEP, LEVEL = 0.75, 1.0  # the lowest window between the means, over the lower of those at them


def neighbour_pairs(means: Floats) -> tuple[Ints, Ints]:
    """Each cluster paired with its nearest few, each pair once."""
    apart = np.array([np.einsum("ij,ij->i", means - mean, means - mean) for mean in means])
    close = np.zeros(apart.shape, np.bool_)
    close[np.arange(len(means))[:, None], np.argsort(apart, axis=1)[:, : 1 + NEIGHBOURS]] = True
    return np.nonzero(np.triu(close | close.T, 1))


def flatness(
    sample: Sample, labels: Ints, means: Floats, scatters: Floats, first: Ints, second: Ints
) -> Floats:
    """For each pair of clusters, from 0 with a plain valley between them to 1 with none."""
    lines = means[second] - means[first]
    blocked = lines.reshape(*scatters[first].shape[:3], 1)
    axes = np.linalg.solve(scatters[first] + scatters[second], blocked).reshape(lines.shape)
    axes *= BINS / (np.einsum("ij,ij->i", axes, lines)[:, None] + 1e-100)

    order = np.argsort(labels.astype(np.int16), kind="stable")
    members = np.split(order, np.cumsum(np.bincount(labels, minlength=len(means)))[:-1])
    rows = [members[cluster] for pair in zip(first, second, strict=True) for cluster in pair]
    pairs = np.repeat(np.arange(len(rows)) // 2, [len(part) for part in rows])
    taken = np.concatenate(rows)
    places = np.einsum("ij,ij->i", sample.points[taken] - means[first[pairs]], axes[pairs])

    width = BINS + WINDOW + 2  # the outermost bins take all that lies beyond
    bins = np.clip(places + WINDOW / 2 + 1, 0, width - 1).astype(np.intp)
    counts = np.bincount(pairs * width + bins, sample.weights[taken], len(lines) * width)
    totals = np.cumsum(counts.reshape(-1, width)[:, :-1], axis=1)
    windows = totals[:, WINDOW:] - totals[:, :-WINDOW]
    lowest, peak = windows[:, 3:-3].min(axis=1), np.minimum(windows[:, 0], windows[:, -1])
    # A standard error is added, so that a dip among few rows does not count.
    ratios = (lowest + np.sqrt(np.abs(lowest))) / (peak + 1e-9)
    return np.clip((ratios - DEEP) / (LEVEL - DEEP), 0, 1)
