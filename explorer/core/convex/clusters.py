"""From a solver's exemplars to the clusters that people see."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from explorer.arrays import Bools, Floats, Ints
from explorer.core.convex.mixture import Mixture, join
from explorer.core.convex.problem import PREVIEW_ROWS, ConvexProblem
from explorer.core.convex.step import ConvexStep

DENSE_EXEMPLARS = 500  # above this, as under classic EM, close exemplars are pooled
POOLING_RADIUS = 0.25  # in units of s
NEGLIGIBLE_ROWS = 1e-3  # an exemplar whose weight is under this many rows is passed over
LARGEST_STRAY = 25  # rows; a group this large is always a cluster
STRAY_SHARE = 0.25  # outliers are the exception: never more of the rows than this


@dataclass(frozen=True, eq=False)
class Partition:
    labels: Ints  # from 0 by falling size
    membership: Floats
    outliers: Bools  # such a row carries the label of its nearest cluster
    centrals: Ints  # per cluster: the row of its leading exemplar
    model: dict[str, np.ndarray]
    sampled: bool = False  # rows took the labels of their representatives


@dataclass(frozen=True, eq=False)
class Grouping:
    """Exemplars, heaviest first, grouped by mode. Strays have the group `clusters`."""

    mixture: Mixture
    rows: Ints
    groups: Ints
    clusters: int


def partition(
    problem: ConvexProblem, step: ConvexStep, *, refine: bool = True, quick: bool = False
) -> Partition:
    grouping = group_exemplars(problem, step)
    model = {
        "centre": problem.centre,
        "s": np.array(step.s),
        "sites": grouping.mixture.sites,
        "weights": grouping.mixture.weights,
        "groups": grouping.groups,
        "labels": np.arange(grouping.clusters, dtype=np.int32),
    }
    sampled = quick and len(problem.points) > 4 * PREVIEW_ROWS
    if sampled:
        few = problem.representatives(PREVIEW_ROWS)
        labels, membership, outliers = _classify(model, problem.points[few.rows])
        labels, membership, outliers = labels[few.owner], membership[few.owner], outliers[few.owner]
    else:
        labels, membership, outliers = _classify(model, problem.points)
    centrals = grouping.rows[np.unique(grouping.groups, return_index=True)[1][: grouping.clusters]]
    order = np.argsort(-np.bincount(labels, problem.counts, grouping.clusters), kind="stable")
    model["labels"] = np.argsort(order).astype(np.int32)
    return Partition(model["labels"][labels], membership, outliers, centrals[order], model, sampled)


def assign(model: Mapping[str, np.ndarray], points: Floats) -> tuple[Ints, Floats]:
    """The labels and membership of rows in the columns and units that were fitted."""
    centred = np.ascontiguousarray(np.asarray(points, np.float64) - model["centre"])
    return _classify(model, centred)[:2]


def _classify(model: Mapping[str, np.ndarray], points: Floats) -> tuple[Ints, Floats, Bools]:
    mixture = Mixture(model["sites"], model["weights"], float(model["s"]))
    labels, membership, outliers = mixture.vote(points, model["groups"], len(model["labels"]))
    return model["labels"][labels], membership, outliers


def group_exemplars(problem: ConvexProblem, step: ConvexStep) -> Grouping:
    total = float(problem.counts.sum())
    order = np.argsort(-step.weights, kind="stable")
    order = order[: max(1, np.count_nonzero(step.weights * total > NEGLIGIBLE_ROWS))]
    rows, weights = step.exemplars[order], step.weights[order]
    if len(rows) > DENSE_EXEMPLARS:
        leaders, led_by = join(problem.points[rows], POOLING_RADIUS * step.s)
        weights = np.bincount(led_by, weights)
        order = np.argsort(-weights, kind="stable")
        rows, weights = rows[leaders][order], weights[order]
    mixture = Mixture(problem.points[rows], weights, step.s)
    modes = mixture.modes()
    sizes = np.bincount(modes, weights * total)
    kept = ~_strays(sizes)
    clusters = int(kept.sum())
    groups = np.where(kept, np.cumsum(kept) - 1, clusters)[modes]
    return Grouping(mixture, rows, groups, clusters)


def _strays(sizes: Floats) -> Bools:
    """Which groups are too small beside the typical one to be called clusters."""
    ordered = np.sort(sizes)
    shares = np.cumsum(ordered) / ordered.sum()
    typical, crowding = ordered[np.searchsorted(shares, [0.5, STRAY_SHARE])]
    least = min(max(1.5, np.sqrt(typical) / 2), typical / 3, LARGEST_STRAY - 0.5, 0.8 * crowding)
    return sizes < least
