"""Smaller descriptions of a table: its distinct rows, cells of neighbours, and its scales."""

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.convex.kernel_sums.kdtree import NARROW, cut, halves, sizes
from explorer.core.distances import squared_distances
from explorer.monitor import checkpoint
from explorer.parallel import blocks, parallel_map

SCALE_ROWS = 2000


def distinct_rows(points: Floats) -> tuple[Ints, Ints]:
    """The first row of each set of identical rows, ascending, and each row's index among them."""
    multipliers = np.random.default_rng(0).integers(2**63, size=points.shape[1], dtype=np.uint64)

    def hashes(part: slice) -> Ints:
        bits = (points[part] + 0.0).view(np.uint64)  # adding zero removes negative zeros
        return (bits ^ (bits >> np.uint64(32))) @ (2 * multipliers + 1)

    parts, rows = blocks(len(points), 1 + 200_000 // points.shape[1]), np.arange(len(points))
    keys = np.concatenate(parallel_map(hashes, parts))
    if np.diff(np.sort(keys)).all():
        return rows, rows
    checkpoint()
    order = keys.argsort()
    checkpoint()
    starts = np.concatenate(([0], np.diff(keys[order]).nonzero()[0] + 1))
    checkpoint()
    leaders = np.empty_like(rows)
    leaders[order] = np.minimum.reduceat(order, starts).repeat(np.diff(starts, append=len(rows)))
    # A row that shares only its hash with the leader stays apart.
    same = parallel_map(lambda part: (points[part] == points[leaders[part]]).all(axis=1), parts)
    leaders = np.where(np.concatenate(same), leaders, rows)
    checkpoint()
    leads = leaders == rows
    return leads.nonzero()[0], (leads.cumsum() - 1)[leaders]


def cells(points: Floats, counts: Floats, wanted: int) -> tuple[Ints, Ints]:
    """Cut distinct rows into cells. Gives a row of each cell, ascending, and each row's cell.

    The cells with the most weight × squared size are cut first, so small far groups get their own.
    """
    points, order = points.copy(), np.arange(len(points))
    spans, middles, urgency = np.empty((0, 2), np.int64), np.empty(0, np.int64), np.empty(0)
    fresh, weighted = np.array([[0, len(points)]]), np.ptp(counts) > 0
    while True:
        checkpoint()
        boxes, fresh_middles = cut(points, order, fresh, 1)
        weights = [counts[order[a:b]].sum() for a, b in fresh] if weighted else sizes(fresh)
        fresh_urgency = ((boxes[:, 1] - boxes[:, 0]) ** 2).sum(axis=1) * weights
        spans, middles = np.concatenate((spans, fresh)), np.concatenate((middles, fresh_middles))
        urgency = np.concatenate((urgency, fresh_urgency))
        next_cuts = (urgency > urgency.max() / 4).nonzero()[0]
        next_cuts = next_cuts[urgency[next_cuts].argsort()[::-1][: wanted - len(spans)]]
        if not len(next_cuts):
            break
        fresh = halves(spans[next_cuts], middles[next_cuts])
        spans, middles = np.delete(spans, next_cuts, axis=0), np.delete(middles, next_cuts)
        urgency = np.delete(urgency, next_cuts)

    checkpoint()
    spans = spans[spans[:, 0].argsort()]
    chosen = order[_typical(points, spans)]
    checkpoint()
    owner = np.empty_like(order)
    owner[order] = chosen.argsort().argsort().repeat(sizes(spans))
    return np.sort(chosen), owner


def _typical(points: Floats, spans: Ints) -> Ints:
    """A row of each span: of a few drawn at random, the nearest to their mean."""
    # With many columns the most central rows would have much less spread than the table.
    draws = 16 if points.shape[1] <= NARROW else 1
    shares = (np.arange(draws) + np.random.default_rng(0).random((len(spans), draws))) / draws
    drawn = spans[:, :1] + (shares * sizes(spans)[:, None]).astype(np.int64)
    offsets = points[drawn] - points[drawn].mean(axis=1, keepdims=True)
    return drawn[np.arange(len(spans)), (offsets**2).sum(axis=2).argmin(axis=1)]


def nearest(points: Floats, others: Floats) -> Ints:
    """For each centred row, the index of the nearest of the others."""
    half_squares, found = (others**2).sum(axis=1) / 2, []
    for part in blocks(len(points), 1 + 200_000 // len(others)):
        checkpoint()
        products = points[part] @ others.T
        found.append(np.subtract(products, half_squares, out=products).argmax(axis=1))
    return np.concatenate(found)


def width_range(points: Floats) -> tuple[float, float]:
    """Widths that give very many clusters and one, for rows centred on their median."""
    radii = np.sqrt(np.einsum("ij,ij->i", points, points))
    away = np.sort(radii[radii > 0])
    if not len(away):
        return 0.01, 1.0
    bulk = away[int(0.9 * (len(away) - 1))]
    # Up to one row in 200 may be a stray, if it lies far beyond the rest.
    strays = min(1 + len(away) // 200, len(away) - int(away.searchsorted(8 * bulk)))
    high = max(1.2 * bulk, away[-1 - strays] / 2)

    drawn = np.random.default_rng(0).choice(
        len(points), min(len(points), SCALE_ROWS), replace=False
    )
    sample = points[drawn][distinct_rows(points[drawn])[0]]
    if len(sample) == 1:
        return float(high / 100), float(high)
    probes = sample[:200]
    squares = squared_distances(probes, sample)
    np.fill_diagonal(squares, np.inf)
    spacing = np.median(np.linalg.norm(probes - sample[squares.argmin(axis=1)], axis=1))
    # Neighbours stop sharing exemplars at about 3 widths apart, and at 5 with many columns.
    # A large table stops earlier, at some thousands of exemplars.
    apart = np.clip(points.shape[1] / 2, 1 if len(sample) > SCALE_ROWS / 2 else 3, 5)
    return float(np.clip(spacing / apart, high * 1e-12, high / 10)), float(high)
