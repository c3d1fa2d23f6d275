"""Sizes, orders and samples of labelled rows. Needs no Numba, so the child process starts quickly.

Labels run from 0, and -1 marks a row in no cluster. An array that is indexed by labels has one
spare entry at its end, which is where -1 lands.
"""

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.monitor import checkpoint


def cluster_sizes(labels: Ints, count: int = 0) -> Ints:
    """The number of rows in each cluster, for `count` clusters at least."""
    return np.bincount(labels + 1, minlength=count + 1)[1:]


def totals(groups: Ints, weights: Floats, count: int = 0) -> Floats:
    """The weight in each group. NumPy's own types say that these are whole numbers."""
    return np.asarray(np.bincount(groups, weights, count), float)


def by_falling_size(sizes: Ints, ties: Ints | None = None) -> tuple[Ints, Ints]:
    """The filled clusters from the largest down, and the new number for each label.

    Of equal clusters, the one with the lower `ties`, or else the lower label, comes first.
    """
    keys = (-sizes,) if ties is None else (ties, -sizes)
    order = np.lexsort(keys)[: np.count_nonzero(sizes)]
    numbers = np.full(len(sizes) + 1, -1, np.int32)
    numbers[order] = np.arange(len(order))
    return order, numbers


def central_rows(labels: Ints, closeness: Floats, count: int) -> Ints:
    """Per cluster: the first of its rows with the greatest closeness. None may be empty."""
    best = np.full(count + 1, -np.inf)
    np.maximum.at(best, labels, closeness)
    # The two rows of a pair are equally near, and rounding should not choose between them.
    rows = np.flatnonzero(closeness >= (best - 1e-9 * np.abs(best)).take(labels))
    centrals = np.full(count + 1, len(labels))
    np.minimum.at(centrals, labels[rows], rows)
    return centrals[:-1]


def sample_rows(count: int, wanted: int, seed: int = 0) -> Ints:
    """At most `wanted` of `range(count)`, ascending."""
    if count <= wanted:
        return np.arange(count)
    return np.sort(np.random.default_rng(seed).choice(count, wanted, replace=False, shuffle=False))


def order_by_label(labels: Ints) -> Ints:
    """A stable order that brings each label's rows together."""
    # NumPy sorts 16-bit keys by radix, in linear time.
    short = labels.size == 0 or labels.max() <= np.iinfo(np.int16).max
    return np.argsort(labels.astype(np.int16) if short else labels, kind="stable")


def members_of(labels: Ints, count: int) -> list[Ints]:
    """Each cluster's rows, ascending, after the rows labelled -1."""
    return np.split(
        order_by_label(labels), np.cumsum(np.bincount(labels + 1, minlength=count))[:count]
    )


def sample_clusters(labels: Ints, wanted: int, least: int, seed: int = 0) -> Ints:
    """About `wanted` labelled rows in order of label, with `least` or more from each cluster."""
    order = order_by_label(labels)
    checkpoint()
    order, sizes = order[np.count_nonzero(labels < 0) :], cluster_sizes(labels)
    if len(order) <= wanted:
        return order
    quotas = np.minimum(sizes, np.maximum(least, sizes * wanted // len(order)))
    # One row from each of `quota` equal runs of a cluster's members.
    cluster = np.repeat(np.arange(len(sizes)), quotas)
    run = np.arange(len(cluster)) - (np.cumsum(quotas) - quotas)[cluster]
    low, high = ((run + end) * sizes[cluster] // quotas[cluster] for end in (0, 1))
    return order[
        (np.cumsum(sizes) - sizes)[cluster] + np.random.default_rng(seed).integers(low, high)
    ]
