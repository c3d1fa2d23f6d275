"""One column's figures in each cluster and in the rest. NaN values and label -1 are left out."""

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.groups import order_by_label


def ratio(sums: Floats | Ints, counts: Ints) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.divide(sums, counts, out=np.full(len(sums), np.nan), where=counts > 0)


def means(values: Floats, labels: Ints, count: int) -> tuple[Floats, Floats, Ints]:
    """Per cluster: the mean inside, the mean of the rest, and the number of values inside."""
    values, labels = _known(values, labels)
    sizes = np.bincount(labels, minlength=count)
    sums = np.bincount(labels, values, count)
    # Adding up the others, not subtracting from the total, survives a huge value inside.
    before = np.concatenate([[0], np.cumsum(sums[:-1])])
    after = np.concatenate([np.cumsum(sums[:0:-1])[::-1], [0]])
    return ratio(sums, sizes), ratio(before + after, len(values) - sizes), sizes


def medians(values: Floats, labels: Ints, count: int) -> tuple[Floats, Floats]:
    """Per cluster: the median inside and the median of the rest, from one sort."""
    values, labels = _known(values, labels)
    if not len(values):
        return np.full(count, np.nan), np.full(count, np.nan)
    order = np.argsort(values)
    values, labels = values[order], labels[order]
    places = order_by_label(labels)  # each cluster's ranks, ascending
    owners = labels[places]
    sizes = np.bincount(labels, minlength=count)
    starts, rest = np.cumsum(sizes) - sizes, len(values) - sizes
    others_below = places - (np.arange(len(places)) - starts[owners])
    inside, outside = np.zeros(count), np.zeros(count)
    for lower in (1, 0):  # the two middle values, which are one if the count is odd
        inside += values[places.take(starts + (sizes - lower) // 2, mode="clip")] / 2
        rank = (rest - lower) // 2
        passed = np.bincount(owners[others_below <= rank[owners]], minlength=count)
        outside += values.take(rank + passed, mode="clip") / 2
    return np.where(sizes > 0, inside, np.nan), np.where(rest > 0, outside, np.nan)


def _known(values: Floats, labels: Ints) -> tuple[Floats, Ints]:
    known = (labels >= 0) & ~np.isnan(values)
    return (values, labels) if known.all() else (values[known], labels[known])
