"""The valleys between parts, and the tree that joins the parts across the shallowest first."""

from dataclasses import dataclass

import numpy as np

from explorer.arrays import Bools, Floats, Ints
from explorer.compiling import fastmath_kernel
from explorer.core.convex.labels.parts import LEAST_VARIANCE, Parts, moments
from explorer.core.convex.labels.sample import Sample
from explorer.core.convex.selection import tuning
from explorer.core.groups import members_of
from explorer.monitor import checkpoint
from explorer.parallel import blocks

# The line between two means has twelve bins, and a slab is four. Two more lie beyond each end.
BINS, SLAB = 12, 4
TUBE = 3.0  # rows of other parts count if their squared distance from the line is within this
ROUNDING = 0.1  # draws Fisher's direction toward the line between the means


@dataclass(frozen=True, eq=False)
class Borders:
    """A spanning tree of the parts. Each array has an entry for each of its edges."""

    pairs: Ints  # × 2
    depths: Floats  # 1 for an empty valley and 0 or less for none, after the doubt is taken off
    clarity: Floats  # the root of the rows beside the valley, less the root of those in it
    lengths: Floats  # between the two means
    real: Bools  # whether it parts two clusters


def spanning_borders(sample: Sample, parts: Parts) -> Borders:
    if parts.count == 1:
        none = np.empty(0)
        return Borders(np.empty((0, 2), np.int64), none, none, none, np.empty(0, np.bool_))
    sizes, means, scatters = moments(sample.points, parts.labels)
    pairs, links = sample.contacts(parts.labels)
    # Parts that hardly touch get less of the benefit of the doubt.
    doubt = tuning.DOUBT * np.minimum(1, links / tuning.NEIGHBOURS)
    floors, rims = _slab_counts(sample.points, parts.labels, pairs, sizes, means, scatters)
    members = members_of(parts.labels, parts.count)[1:]
    levels = np.array([np.median(sample.log_density[rows]) for rows in members])
    # On the scale of roots, a count's deviation is a half whatever its size.
    cautious = ((np.sqrt(floors + 0.25) + 2 * doubt) / np.sqrt(rims + 0.25)) ** 2
    chosen, dips, owners = _join_shallowest(pairs, cautious, levels, sizes)
    heights = np.minimum((floors + 1) / (rims + 1), 1)[chosen] * dips
    clarity = np.sqrt(rims[chosen] + 0.25) * (1 - np.sqrt(heights))

    gaps = _join_nearest(means, owners)
    pairs = np.concatenate((pairs[chosen], gaps))
    depths = np.concatenate((1 - cautious[chosen] * dips, np.ones(len(gaps))))
    clarity = np.concatenate((clarity, np.full(len(gaps), np.inf)))
    lengths = np.linalg.norm(means[pairs[:, 0]] - means[pairs[:, 1]], axis=1)
    return Borders(pairs, depths, clarity, lengths, _real(pairs, depths, clarity, sizes))


def _connected(count: int, pairs: Ints) -> Ints:
    """Label the things that pairs connect."""
    labels = np.arange(count)
    for first, second in pairs.tolist():
        labels[labels == labels[second]] = labels[first]
    return labels


def _real(pairs: Ints, depths: Floats, clarity: Floats, sizes: Floats) -> Bools:
    """Deep valleys part islands. A shallow one may be chance, or a ring's thin stretch.

    So an island is judged as a whole: it is several touching clusters if most of its borders are
    clear valleys, and otherwise one cluster of any shape.
    """
    deep = depths >= tuning.DEEP
    islands = _connected(len(sizes), pairs[~deep])[pairs[:, 0]]
    weights = sizes[pairs].min(axis=1)
    clear = np.bincount(islands, weights * (clarity > tuning.CLEAR))
    bumpy = clear >= tuning.BUMPY * np.bincount(islands, weights)
    return deep | (bumpy[islands] & (clarity > tuning.FAINT))


def _join_shallowest(
    pairs: Ints, heights: Floats, levels: Floats, sizes: Floats
) -> tuple[Ints, Floats, Ints]:
    """Kruskal's tree: its pairs, the further dip of each, and each part's component.

    Sparse background shows no valley against any cluster, and would bridge them all. So the
    densest borders are joined first, and a border dips by how far it lies under both its clusters.
    """
    owners, sizes, masses = np.arange(len(sizes)), sizes.copy(), sizes * levels
    lows, heights = levels[pairs].min(axis=1), np.minimum(heights, 2.25)
    urgency = -1e6 - lows - np.log(heights)
    waiting, chosen, dips = np.arange(len(pairs)), [], []
    while len(waiting):
        ends = owners[pairs[waiting]]
        drops = (masses / sizes)[ends].min(axis=1) - lows[waiting] - tuning.UNEVEN
        dip = np.exp(-drops.clip(0))
        depths = 1 - heights[waiting] * dip
        best = np.where(depths < 0, urgency[waiting], depths).argmin()
        chosen.append(waiting[best])
        dips.append(dip[best])
        kept, joined = ends[best]
        sizes[kept] += sizes[joined]
        masses[kept] += masses[joined]
        owners[owners == joined] = kept
        ends[ends == joined] = kept
        waiting = waiting[ends[:, 0] != ends[:, 1]]
    checkpoint()
    return np.array(chosen, np.int64), np.array(dips), owners


def _join_nearest(means: Floats, owners: Ints) -> Ints:
    """Prim's tree over components that do not touch, as pairs of their nearest parts."""
    reached, fresh, pairs = owners == owners[0], np.flatnonzero(owners == owners[0]), []
    nearest, distances = np.zeros(len(means), np.int64), np.full(len(means), np.inf)
    while not reached.all():
        squares = ((means[fresh, None] - means) ** 2).sum(axis=2)
        closer = squares.min(axis=0) < distances
        nearest[closer] = fresh[squares.argmin(axis=0)[closer]]
        distances[closer] = squares.min(axis=0)[closer]
        part = np.where(reached, np.inf, distances).argmin()
        pairs.append((nearest[part], part))
        fresh = np.flatnonzero(owners == owners[part])
        reached[fresh] = True
    return np.array(pairs, np.int64).reshape(-1, 2)


def _slab_counts(
    points: Floats, labels: Ints, pairs: Ints, sizes: Floats, means: Floats, scatters: Floats
) -> tuple[Floats, Floats]:
    """The rows in the emptiest slab between each pair's means, and in those at its ends."""
    columns, starts = points.shape[1], means[pairs[:, 0]]
    pooled = scatters[pairs].sum(axis=1) / sizes[pairs].sum(axis=1)[:, None, None]
    ridges = ROUNDING * np.einsum("kii->k", pooled) / columns + LEAST_VARIANCE
    precisions = np.linalg.inv(pooled + ridges[:, None, None] * np.eye(columns))
    lines = means[pairs[:, 1]] - starts
    directions = np.einsum("kij,kj->ki", precisions, lines)
    spans = np.einsum("ki,ki->k", directions, lines) + 1e-300
    counts = np.zeros((len(pairs), BINS + SLAB))
    for part in blocks(len(pairs), 200):
        checkpoint()
        tubes = pairs[part], starts[part], directions[part], precisions[part], spans[part]
        _count(points, labels, *tubes, counts[part])
    slabs = np.lib.stride_tricks.sliding_window_view(counts, SLAB, axis=1).sum(axis=2)
    thinner, denser = np.sort(slabs[:, [0, -1]], axis=1).T
    rims = thinner ** (1 - tuning.DENSER_SIDE) * denser**tuning.DENSER_SIDE
    return slabs[:, BINS // 4 : -(BINS // 4)].min(axis=1), rims


@fastmath_kernel
def _count(
    points: Floats,
    labels: Ints,
    pairs: Ints,
    starts: Floats,
    directions: Floats,
    precisions: Floats,
    spans: Floats,
    counts: Floats,
) -> None:
    """`points` is rows × columns. The arrays after `labels` have an entry for each pair."""
    rows, columns = points.shape
    for pair in range(len(pairs)):
        for row in range(rows):
            along = 0.0
            for i in range(columns):
                along += (points[row, i] - starts[pair, i]) * directions[pair, i]
            place = BINS * along / spans[pair] + SLAB / 2
            if not 0 <= place < BINS + SLAB:
                continue
            aside = -along * along / spans[pair]
            if labels[row] != pairs[pair, 0] and labels[row] != pairs[pair, 1]:
                for i in range(columns):
                    offset = points[row, i] - starts[pair, i]
                    for j in range(columns):
                        aside += (
                            offset * precisions[pair, i, j] * (points[row, j] - starts[pair, j])
                        )
            if aside < TUBE:
                counts[pair, int(place)] += 1
