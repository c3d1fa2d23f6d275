"""Samples, blocks and orders of rows. Needs only NumPy, so the child process starts quickly."""

from collections.abc import Iterator

import numpy as np

from explorer.arrays import Floats, Ints, Matrix
from explorer.monitor import checkpoint
from explorer.parallel import blocks


def row_blocks(matrix: Matrix, outputs: int = 1) -> Iterator[slice]:
    """Slices, with checkpoints, that take some milliseconds to turn into `outputs` columns."""
    rows = matrix.shape[0]
    if isinstance(matrix, np.ndarray):
        cost = matrix.shape[1] * (1 + outputs / 100) + outputs
    else:
        cost = matrix.nnz / max(rows, 1) * (1 + outputs / 25) + outputs
    for block in blocks(rows, max(1, int(500_000 / cost))):
        checkpoint()
        yield block


def group_sums(points: Floats, labels: Ints, count: int, centre: Floats | float = 0.0) -> Floats:
    """The sum of each group's dense rows, less `centre`. Labels run from 0 to `count - 1`."""
    width = points.shape[1]
    sums = np.zeros(count * width)
    for rows in row_blocks(points):
        cells = labels[rows, None].astype(np.intp) * width + np.arange(width)
        np.add.at(sums, cells.ravel(), (points[rows] - centre).ravel())
    return sums.reshape(count, width)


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
    sizes = np.bincount(labels + 1)
    order, sizes = order[sizes[0] :], sizes[1:]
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
