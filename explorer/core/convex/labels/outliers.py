"""Grouping exemplars by the mode that they climb to, and telling clusters from strays."""

from dataclasses import dataclass

import numpy as np

from explorer.arrays import Bools, Floats, Ints
from explorer.core.convex.labels.coincident import join
from explorer.core.convex.labels.mean_shift import Mixture
from explorer.core.convex.problem import PREVIEW_ROWS, ConvexProblem
from explorer.core.convex.solver.step import ConvexStep

DENSE_EXEMPLARS = 500  # above this, as under classic EM, close exemplars are pooled
POOLING_RADIUS = 0.25  # in units of s
NEGLIGIBLE_ROWS = 1e-3  # an exemplar whose weight is under this many rows is passed over
STRAY_SHARE = 0.25  # outliers are the exception: never more of the rows than this
ISLAND_ROWS = 8  # a group this large is a cluster beside any other, if it stands well apart
ISLAND_OVERLAP = 1e-5  # the most responsibility that others may have for an island's centre


@dataclass(frozen=True, eq=False)
class Grouping:
    mixture: Mixture  # heaviest site first
    rows: Ints  # of the sites
    groups: Ints  # per site: its cluster, or the number `clusters` for a stray
    clusters: int
    modes: Ints  # per site: the mode that it climbs to


def group_exemplars(
    problem: ConvexProblem, step: ConvexStep, coarse: bool = False, copies: float = 1
) -> Grouping:
    """`coarse` first moves the weights to the representatives, to bound the work.

    `copies` is how many times over the table holds its rows.
    """
    total = float(problem.counts.sum())
    rows, weights = step.exemplars, step.weights
    if coarse:
        few = problem.representatives(PREVIEW_ROWS)
        rows, weights = few.rows, np.bincount(few.owner[rows], weights, len(few.rows)).astype(float)
    rows, weights = _heaviest_first(rows, weights, total)
    if len(rows) > DENSE_EXEMPLARS:
        leaders, led_by = join(problem.points[rows], POOLING_RADIUS * step.s)
        rows, weights = _heaviest_first(
            rows[leaders], np.bincount(led_by, weights).astype(float), total
        )
    mixture = Mixture(problem.points[rows], weights, step.s)
    modes = mixture.modes()

    sizes = np.bincount(modes, weights) * (total / copies)
    # A representative stands for many rows, but is the evidence of only one.
    grain = max(1.0, sizes.sum() / PREVIEW_ROWS) if step.preview or coarse else 1.0
    kept = ~_strays(sizes / grain)
    if len(hopeful := np.flatnonzero(~kept & (sizes > ISLAND_ROWS - 0.5))):
        centres = mixture.sites[np.unique(modes, return_index=True)[1][hopeful]]
        kept[hopeful] = mixture.vote(centres, np.where(kept, 0, 1)[modes], 1)[1] < ISLAND_OVERLAP
    clusters = int(kept.sum())
    groups = np.where(kept, np.cumsum(kept) - 1, clusters)[modes]
    return Grouping(mixture, rows, groups, clusters, modes)


def _heaviest_first(rows: Ints, weights: Floats, total: float) -> tuple[Ints, Floats]:
    order = np.argsort(-weights, kind="stable")
    order = order[: max(1, np.count_nonzero(weights * total > NEGLIGIBLE_ROWS))]
    return rows[order], weights[order]


def _strays(sizes: Floats) -> Bools:
    """Which groups are within the sampling noise of the group that a typical row is in."""
    ordered = np.sort(sizes)
    shares = np.cumsum(ordered) / ordered.sum()
    typical, crowding = ordered[np.searchsorted(shares, [0.5, STRAY_SHARE])]
    return sizes < min(max(1.5, np.sqrt(typical) / 2), typical / 3, 0.8 * crowding)
