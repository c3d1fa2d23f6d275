"""From a model of the clusters to every row's label."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.arrays import Bools, Floats, Ints
from explorer.core.convex.labels.model import ConvexModel, TreeModel
from explorer.core.convex.labels.outliers import Grouping
from explorer.core.convex.labels.sample import Sample
from explorer.core.convex.labels.student_mixture import row_work
from explorer.core.convex.labels.tree import Cut
from explorer.core.convex.problem import PREVIEW_ROWS, ConvexProblem
from explorer.core.groups import by_falling_size, central_rows, totals
from explorer.core.structure import Structure
from explorer.monitor import checkpoint

QUICK_WORK = 400_000_000  # in the units of `row_work`: what a frame or two has time for
TIE_ROWS = 100_000  # clusters of equal size are numbered by their first row among these


@dataclass(frozen=True, eq=False)
class Partition:
    labels: Ints  # from 0 by falling size
    membership: Floats
    outliers: Bools  # such a row carries the label of its nearest cluster
    centrals: Ints  # per cluster: the row that stands for it
    model: ConvexModel | TreeModel
    sampled: bool = False  # rows took the labels of their representatives
    structure: Structure = Structure.NONE
    stability: float | None = None  # the share of rows that keep their cluster in resamples
    # The tree, as nodes, gains and leaves: see `explorer.analysis.result.Splits`.
    splits: tuple[Ints, Floats, Ints] | None = None


def by_kernel(problem: ConvexProblem, grouping: Grouping, quick: bool, coarse: bool) -> Partition:
    """A cluster for each of the kernel's groups, led by its heaviest exemplar."""
    mixture, count = grouping.mixture, grouping.clusters
    sites = mixture.s, mixture.sites, mixture.weights
    model = ConvexModel(problem.centre, *sites, grouping.groups, np.arange(count))
    sampled = coarse or (quick and _is_slow(problem, 2500 + mixture.sites.size))
    groups, membership, outliers = _classified(problem, model, sampled)
    present, first = np.unique(grouping.groups, return_index=True)
    centrals = grouping.rows[first[present < count]]
    if sampled:  # a cluster too small to have a representative still shows, in its exemplar
        groups[centrals], outliers[centrals] = np.arange(count), False
    order, labels = _numbered(groups, count)
    # A group that won no row hands any new ones to the cluster that took its exemplar.
    labels = np.where(labels < 0, labels[groups[centrals]], labels)
    if (groups[centrals[order]] != order).any():
        surest = central_rows(labels[groups], membership, len(order))
        centrals[order] = np.where(groups[centrals[order]] == order, centrals[order], surest)
    model = replace(model, labels=labels)
    return Partition(labels[groups], membership, outliers, centrals[order], model, sampled)


def by_tree(problem: ConvexProblem, sample: Sample, cut: Cut, quick: bool) -> Partition:
    """A cluster for each branch of the cut, with the row nearest its mean to stand for it."""
    model, count = cut.model, len(cut.model.labels)
    work = row_work(*model.whiteners.shape) + 100 * len(model.planes)
    sampled = quick and _is_slow(problem, work)
    branches, membership, outliers = _classified(problem, model, sampled)
    order, labels = _numbered(branches, count)
    model, found = replace(model, labels=labels.clip(0)), labels[branches]

    rows = sample.rows if quick else sample.larger
    if not np.bincount(found[rows], minlength=len(order)).all():
        rows = np.arange(len(found))
    points, own = sample.exact(rows), found[rows]
    sizes = np.bincount(own).astype(float)
    sums = np.stack([totals(own, column) for column in points.T], axis=1)
    offsets = points - (sums / sizes[:, None])[own]
    closeness = -np.einsum("ij,ij->i", offsets, offsets)
    centrals = rows[central_rows(own, closeness, len(order))]
    splits = None
    if len(order) == count:
        nodes, gains, leaves = _splits(cut.parents, sizes[labels], sums[labels])
        splits = nodes, gains / (gains.sum() - closeness.sum() + 1e-300), leaves[order]
    return Partition(found, membership, outliers, centrals, model, sampled, splits=splits)


def _is_slow(problem: ConvexProblem, work: int) -> bool:
    rows, columns = problem.points.shape
    return rows * work > QUICK_WORK and work > 1000 + 100 * columns and rows > 2 * PREVIEW_ROWS


def _classified(
    problem: ConvexProblem, model: ConvexModel | TreeModel, sampled: bool
) -> tuple[Ints, Floats, Bools]:
    if not sampled:
        return model.classify(problem.points)
    few = problem.representatives(PREVIEW_ROWS)
    groups, membership, outliers = model.classify(problem.points[few.rows])
    return groups[few.owner], membership[few.owner], outliers[few.owner]


def _numbered(groups: Ints, count: int) -> tuple[Ints, Ints]:
    """The filled groups from the largest down, and each group's cluster, or -1."""
    checkpoint()
    firsts = np.full(count, len(groups))
    np.minimum.at(firsts, groups[:TIE_ROWS], np.arange(min(len(groups), TIE_ROWS)))
    order, numbers = by_falling_size(np.bincount(groups, minlength=count), firsts)
    return order, numbers[:-1]


def _splits(parents: Ints, sizes: Floats, sums: Floats) -> tuple[Ints, Floats, Ints]:
    """Each split's node and the squares that it explains, and each branch's leaf."""
    nodes, gains, leaves = np.zeros_like(parents), np.zeros(len(parents)), [0]
    for split, parent in enumerate(parents.tolist()):
        nodes[split], leaves[parent] = leaves[parent], 2 * split + 1
        leaves.append(2 * split + 2)
    for child in range(len(parents), 0, -1):
        parent = parents[child - 1]
        line = sums[parent] / sizes[parent] - sums[child] / sizes[child]
        gains[child - 1] = line @ line / (1 / sizes[parent] + 1 / sizes[child])
        sizes[parent] += sizes[child]
        sums[parent] += sums[child]
    return nodes, gains, np.array(leaves)
