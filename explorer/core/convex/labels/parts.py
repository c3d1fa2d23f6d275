"""From the kernel's groups to parts: pieces of clusters that are each about an ellipsoid.

A round kernel of one width cuts a large or long cluster into beads. Neighbouring beads are merged
for as long as one ellipsoid explains their rows as well as two.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.compiling import fastmath_kernel, fastmath_subroutine
from explorer.core.convex.labels.sample import Sample
from explorer.core.convex.labels.student_mixture import Shapes
from explorer.core.convex.selection import tuning
from explorer.core.groups import totals
from explorer.monitor import checkpoint

LEAST_VARIANCE = 1e-14
NEVER = 1e300
_MERGES_AT_ONCE = 100  # between checkpoints


@dataclass(frozen=True, eq=False)
class Parts:
    shapes: Shapes
    labels: Ints  # per sample row; no part is empty
    evidence: float  # the log-likelihood less a price for each part

    @property
    def count(self) -> int:
        return len(self.shapes.means)


def fit_parts(sample: Sample, groups: Ints) -> Parts:
    """`groups` holds the kernel's group for each row of the sample."""
    points, labels = sample.points, groups
    # The second round merges what the first round's EM has moved together.
    for _ in range(2 if groups.min() < groups.max() else 1):
        labels = _merged(sample, np.unique(labels, return_inverse=True)[1])
        shapes = improved(ellipsoids(*moments(points, labels)), points)
        verdict = shapes.judge(points)
        labels = verdict.labels.astype(np.int64)
    filled, labels = np.unique(labels, return_inverse=True)
    own = shapes.heights[verdict.labels] - shapes.power * np.log1p(
        verdict.distances / shapes.freedom
    )
    rows, columns = points.shape
    # BIC's price for a mean and a share. Scatters are many numbers, and get a lower one.
    price = (columns + 1) * (math.log(rows) + tuning.SCATTER_PRICE * columns) / 2
    evidence = (own - np.log(verdict.membership)).sum() - len(filled) * price
    return Parts(among(shapes, filled), labels, float(evidence))


def among(shapes: Shapes, chosen: Ints) -> Shapes:
    return replace(shapes, **{name: values[chosen] for name, values in vars(shapes).items()})


def moments(points: Floats, labels: Ints) -> tuple[Floats, Floats, Floats]:
    """Each label's size, mean and scatter: labels, labels × columns, labels × columns × columns."""
    sizes = np.bincount(labels).astype(float)
    if len(sizes) < points.shape[1] ** 2 / 2:  # then a loop over the labels is the shorter
        members = [points[labels == label] for label in range(len(sizes))]
        means = np.array([np.ones(len(rows)) @ rows / len(rows) for rows in members])
        members = [rows - mean for rows, mean in zip(members, means, strict=True)]
        return sizes, means, np.array([rows.T @ rows for rows in members])
    means = np.stack([totals(labels, column) / sizes for column in points.T], axis=1)
    offsets = (points - means[labels]).T.copy()
    scatters = np.empty((*means.shape, len(offsets)))
    for a, b in zip(*np.tril_indices(len(offsets)), strict=True):
        scatters[:, a, b] = scatters[:, b, a] = totals(labels, offsets[a] * offsets[b])
    return sizes, means, scatters


def ellipsoids(sizes: Floats, means: Floats, scatters: Floats) -> Shapes:
    """Each is drawn toward a ball, as by half a row for each column."""
    covariances = scatters / sizes[:, None, None]
    ridges = np.einsum("kii->k", covariances) / (2 * sizes) + LEAST_VARIANCE
    covariances += ridges[:, None, None] * np.eye(means.shape[1])
    whiteners = np.tril(np.linalg.inv(np.linalg.cholesky(covariances)))
    peaks = np.log(np.einsum("kii->ki", whiteners)).sum(axis=1)
    return Shapes(means, whiteners, np.log(sizes / sizes.sum()) + peaks)


def improved(shapes: Shapes, points: Floats, least: float = 0.5) -> Shapes:
    """After a few steps of EM. A shape that holds under `least` rows is dropped."""
    for _ in range(tuning.EM_STEPS):
        sums = shapes.weigh(points, np.ones(len(points)))[1]
        kept = sums.sizes > least
        pulls, squares = sums.pulls[kept, None], np.tril(sums.squares[kept])
        shifts = sums.sums[kept] / pulls
        squares += np.tril(squares, -1).mT - (pulls * shifts)[:, :, None] * shifts[:, None]
        shapes = ellipsoids(sums.sizes[kept], sums.origins[kept] + shifts, squares)
    return shapes


def _merged(sample: Sample, labels: Ints) -> Ints:
    if not labels.any():
        return labels
    (rows, columns), (pairs, links) = sample.points.shape, sample.contacts(labels)
    sizes, means, scatters = moments(sample.points, labels)
    fewest = float(min(tuning.FEWEST_ROWS, rows / 10))  # an int would compile the kernel again
    rule = fewest, tuning.MERGE_PENALTY * columns, tuning.OWN_SCATTER
    owners, costs = np.arange(len(sizes)), np.full(len(pairs), -1.0)
    slots, scratch = np.empty_like(owners), np.empty((columns, columns))
    parts = sizes, means, scatters, scratch
    while _merge(parts, pairs, links, costs, owners, slots, rule, _MERGES_AT_ONCE):
        checkpoint()
        live = pairs[:, 0] >= 0
        pairs, links, costs = pairs[live], links[live], costs[live]
    return np.unique(owners, return_inverse=True)[1][labels]


@fastmath_subroutine
def _log_volume(parts: tuple, a: int, b: int, between: float) -> float:
    """Half the log determinant of the covariance in two parts, or in one if a is b.

    `between` is 1 to count the spread between their means too.
    """
    sizes, means, scatters, work = parts
    columns, size, trace = len(work), sizes[a] + sizes[b], 0.0
    between *= sizes[a] * sizes[b] / size
    for i in range(columns):
        for j in range(i + 1):
            line = (means[a, i] - means[b, i]) * (means[a, j] - means[b, j])
            work[i, j] = (scatters[a, i, j] + scatters[b, i, j] + between * line) / size
        trace += work[i, i]
    ridge, volume = trace / (size if a == b else 2 * size) + LEAST_VARIANCE, 0.0
    for i in range(columns):
        pivot = work[i, i] + ridge
        volume += math.log(pivot) / 2
        for j in range(i + 1, columns):
            for m in range(i + 1, j + 1):
                work[j, m] -= work[j, i] * work[m, i] / pivot
    return volume


@fastmath_subroutine
def _cost(parts: tuple, a: int, b: int, links: float, rule: tuple) -> float:
    """Ward's cost for each link between two parts, or NEVER if they are two ellipsoids."""
    (sizes, means, _, _), (fewest, penalty, own) = parts, rule
    size, distance = sizes[a] + sizes[b], 0.0
    p, q = sizes[a] / size, sizes[b] / size
    if sizes[a] >= fewest and sizes[b] >= fewest:
        apart = p * _log_volume(parts, a, a, 0.0) + q * _log_volume(parts, b, b, 0.0)
        apart = own * apart + (1 - own) * _log_volume(parts, a, b, 0.0)
        gain = _log_volume(parts, a, b, 1.0) - apart + p * math.log(p) + q * math.log(q)
        if gain * size > penalty * math.log(size):
            return NEVER
    for column in range(means.shape[1]):
        distance += (means[a, column] - means[b, column]) ** 2
    return distance * size * p * q / links


@fastmath_kernel
def _merge(
    parts: tuple,
    pairs: Ints,
    links: Floats,
    costs: Floats,
    owners: Ints,
    slots: Ints,
    rule: tuple,
    merges: int,
) -> bool:
    """Merge the cheapest pairs, in place, and say whether more may be left.

    `pairs` is pairs × 2, and -1 once dead; `links` and `costs` are per pair, and a cost of -1 is
    not yet known; `owners` and `slots` are per part.
    """
    sizes, means, scatters, _ = parts
    for _ in range(merges):
        a, b, least = 0, 0, NEVER
        for pair in range(len(pairs)):
            if costs[pair] < 0:
                costs[pair] = _cost(parts, pairs[pair, 0], pairs[pair, 1], links[pair], rule)
            if costs[pair] < least:
                a, b, least = pairs[pair, 0], pairs[pair, 1], costs[pair]
        if least == NEVER:
            return False
        share = sizes[b] / (sizes[a] + sizes[b])
        for i in range(means.shape[1]):
            for j in range(i + 1):
                line = (means[a, i] - means[b, i]) * (means[a, j] - means[b, j])
                scatters[a, i, j] += scatters[b, i, j] + line * sizes[a] * share
        for i in range(means.shape[1]):
            means[a, i] += share * (means[b, i] - means[a, i])
        sizes[a] += sizes[b]
        for part in range(len(owners)):
            owners[part], slots[part] = a if owners[part] == b else owners[part], -1
        for pair in range(len(pairs)):
            first, second = pairs[pair, 0], pairs[pair, 1]
            first_in, second_in = (first == a) | (first == b), (second == a) | (second == b)
            if first_in | second_in:
                other = second if first_in else first
                pairs[pair, 0], pairs[pair, 1], costs[pair] = -1, -1, NEVER
                if first_in & second_in:
                    continue
                if slots[other] < 0:
                    slots[other], pairs[pair, 0], pairs[pair, 1], costs[pair] = pair, a, other, -1
                else:
                    links[slots[other]] += links[pair]
    return True
