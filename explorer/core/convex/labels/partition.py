"""From a solver's exemplars to the clusters that people see."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.arrays import Bools, Floats, Ints
from explorer.core.convex.labels.model import ConvexModel
from explorer.core.convex.labels.outliers import Grouping, group_exemplars
from explorer.core.convex.labels.refinement import refine_shapes
from explorer.core.convex.labels.sample import sample_of
from explorer.core.convex.labels.student_em import ShapeFit, improved_shapes
from explorer.core.convex.labels.student_mixture import row_work
from explorer.core.convex.problem import PREVIEW_ROWS, ConvexProblem
from explorer.core.convex.solver.step import ConvexStep
from explorer.core.groups import by_falling_size
from explorer.monitor import checkpoint

SHAPE_ROWS = 3000
POLISH_ROWS = 40_000  # the last EM step of a large table sees this many
MOST_SHAPES = 400
MOST_PASSES = 36
# Budgets in the units of `row_work`. They bound the time, yet give every machine one answer.
FULL_WORK, QUICK_WORK = 400_000_000, 40_000_000
PASS_OVERHEAD = 1_500_000
QUICK_CELLS = 5_000
TIE_ROWS = 100_000  # clusters of equal size are numbered by their first row among these


@dataclass(frozen=True, eq=False)
class Partition:
    labels: Ints  # from 0 by falling size
    membership: Floats
    outliers: Bools  # such a row carries the label of its nearest cluster
    centrals: Ints  # per cluster: the row of its leading exemplar
    model: ConvexModel
    sampled: bool = False  # rows took the labels of their representatives


def partition(
    problem: ConvexProblem, step: ConvexStep, *, refine: bool = True, quick: bool = False
) -> Partition:
    """Label every row. `quick` gives up some exactness to answer within a frame or two."""
    total, columns = problem.points.shape
    coarse = quick and len(step.exemplars) > PREVIEW_ROWS and total * columns > QUICK_CELLS
    grouping = group_exemplars(problem, step, coarse)
    fit = shape_groups(problem, grouping, quick=quick) if refine else None
    model = _model(problem, grouping, fit, polish=not quick)

    work = row_work(*fit.shapes.whiteners.shape) if fit else 2500 + grouping.mixture.sites.size
    slow = total * work > 10 * QUICK_WORK and work > 2000 + 100 * columns
    sampled = coarse or (quick and slow and total > 2 * PREVIEW_ROWS)
    few = problem.representatives(PREVIEW_ROWS) if sampled else None
    points = problem.points[few.rows] if few else problem.points
    groups, membership, outliers = model.classify(points)
    count = len(model.labels)
    sizes = np.bincount(groups, few.counts if few else problem.counts, count)
    if few:
        groups, membership, outliers = groups[few.owner], membership[few.owner], outliers[few.owner]
        # A cluster too small to have a representative still shows, in its exemplar.
        present, leading = _leading_sites(model.groups, count)
        rows = grouping.rows[leading]
        groups[rows], outliers[rows] = present, False
        sizes = np.bincount(groups, problem.counts, count)
    checkpoint()

    centrals = _centrals(grouping.rows, groups, membership, outliers, sizes > 0)
    firsts = np.full(count, total)
    np.minimum.at(firsts, groups[:TIE_ROWS], np.arange(min(total, TIE_ROWS)))
    order, numbers = by_falling_size(sizes, firsts)
    labels = numbers[:-1].clip(0)
    # A group that won no row hands any new ones to the cluster that took its exemplar.
    present, leading = _leading_sites(model.groups, count)
    lost = sizes[present] == 0
    labels[present[lost]] = labels[groups[grouping.rows[leading[lost]]]]
    model = replace(model, labels=labels)
    return Partition(labels[groups], membership, outliers, centrals[order], model, sampled)


def shape_groups(
    problem: ConvexProblem, grouping: Grouping, *, refine: bool = True, quick: bool = False
) -> ShapeFit | None:
    """The clusters' shapes, or None if there are too many clusters for the rows or the time.

    Without `refine` the shapes only describe the clusters as they stand.
    """
    sample, count = sample_of(problem, SHAPE_ROWS), grouping.clusters
    if count > max(1, min(MOST_SHAPES, round(sample.weights.sum()) / 2)):
        return None
    work = len(sample.rows) * row_work(count, sample.points.shape[1], sample.floor.shape[2])
    work += PASS_OVERHEAD
    passes = QUICK_WORK // work if quick else int(np.clip(FULL_WORK // work, 6, MOST_PASSES))
    if passes < 2:
        return None
    labels, _, strays = grouping.mixture.vote(sample.points, grouping.groups, count)
    unseen = np.bincount(labels[~strays], minlength=count) == 0
    if unseen.any():
        # A cluster that the sample missed is stood in for by its leading exemplar.
        sites = _leading_sites(grouping.groups, count)[1][unseen]
        masses = np.bincount(grouping.groups, grouping.mixture.weights)[:count][unseen]
        sample = replace(
            sample,
            rows=np.r_[sample.rows, grouping.rows[sites]],
            points=np.vstack([sample.points, grouping.mixture.sites[sites]]),
            weights=np.r_[sample.weights, masses * sample.weights.sum()],
        )
        labels = np.r_[labels, np.flatnonzero(unseen)]
        strays = np.r_[strays, np.zeros(len(sites), np.bool_)]
    return refine_shapes(sample, labels, ~strays, grouping.mixture.s, passes if refine else 1)


def _model(
    problem: ConvexProblem, grouping: Grouping, fit: ShapeFit | None, polish: bool
) -> ConvexModel:
    mixture, labels = grouping.mixture, np.arange(grouping.clusters)
    model = ConvexModel(
        problem.centre, mixture.s, mixture.sites, mixture.weights, grouping.groups, labels
    )
    if fit is None:
        return model
    shapes, count = fit.shapes, len(fit.scatters)
    if polish and count > 1 and len(problem.points) > len(fit.verdict.labels):
        shapes = improved_shapes(sample_of(problem, POLISH_ROWS), fit)
    strays = grouping.groups == grouping.clusters
    groups = np.where(strays, count, shapes.judge(mixture.sites).labels)
    return replace(model, groups=groups, labels=np.arange(count), shapes=shapes)


def _leading_sites(groups: Ints, count: int) -> tuple[Ints, Ints]:
    """The groups that have a site, strays aside, and the heaviest site of each."""
    present, first = np.unique(groups, return_index=True)
    return present[present < count], first[present < count]


def _centrals(
    exemplars: Ints, groups: Ints, membership: Floats, outliers: Bools, filled: Bools
) -> Ints:
    """Each group's heaviest exemplar or, where refining left it none, its surest row."""
    centrals = np.full(len(filled), -1)
    exemplars = exemplars[np.argsort(outliers[exemplars], kind="stable")]
    present, first = np.unique(groups[exemplars], return_index=True)
    centrals[present] = exemplars[first]
    for group in np.flatnonzero((centrals < 0) & filled):
        checkpoint()
        members = np.flatnonzero(groups == group)
        centrals[group] = members[np.argmax(membership[members])]
    return centrals
