"""The tree at a width, and the search for the width whose parts explain the sample best.

Each width is solved from a cold start, so its answer never depends on which came before.
"""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from explorer.arrays import Ints
from explorer.core.convex.labels.outliers import Grouping, group_exemplars
from explorer.core.convex.labels.parts import Parts, fit_parts
from explorer.core.convex.labels.sample import Sample
from explorer.core.convex.labels.tree import ClusterTree
from explorer.core.convex.problem import ConvexProblem
from explorer.core.convex.selection import tuning
from explorer.core.convex.selection.count import Counts
from explorer.core.convex.solver.step import ConvexStep
from explorer.core.structure import Structure
from explorer.monitor import finish

ROUGH_GAP = 1e-3
TIED = 0.005  # in evidence for each row; of widths that tie, the widest is quickest to certify
CLOSER_LOOKS = 3
SURVEYED_WIDTHS = 40
NARROWEST, WIDEST = 1e-149, 1e149  # that the solver takes
FINEST_RATIO = 1.03  # between surveyed widths


@dataclass(frozen=True, eq=False)
class Width:
    """A convex fit, and what the sample makes of it."""

    step: ConvexStep
    grouping: Grouping
    sample: Sample
    problem: ConvexProblem  # which the step is of
    places: Ints  # of the sample's rows in that problem
    centre: np.ndarray
    quick: bool = False
    tree_of: "Width | None" = None  # another width, whose groups and tree this one shows

    @cached_property
    def groups(self) -> Ints:
        if self.tree_of:
            return self.tree_of.groups
        modes, points = self.grouping.modes, self.problem.points[self.places]
        return self.grouping.mixture.vote(points, modes, modes.max() + 1)[0]

    @cached_property
    def parts(self) -> Parts:
        return self.tree_of.parts if self.tree_of else fit_parts(self.sample, self.groups)

    @cached_property
    def counts(self) -> Counts:
        if self.tree_of:
            return self.tree_of.counts
        tree = ClusterTree(self.sample, self.parts, self.centre, quick=self.quick)
        return Counts(tree, quick=self.quick)

    @property
    def is_dust(self) -> bool:
        """The kernel is narrower than the gaps between rows, so its groups say nothing of shape."""
        narrower = self.step.s < self.sample.finest_width / 2
        return narrower and self.grouping.clusters > len(self.sample.rows) / 14

    def structure_of_groups(self, quick: bool) -> Structure:
        """The kernel's own groups are natural only if the valleys give as many."""
        if (groups := self.grouping.clusters) == 1:
            return Structure.NONE
        if quick or self.is_dust or groups != self.counts.natural_count:
            return Structure.SEGMENTS
        return Structure.NATURAL

    @cached_property
    def grain(self) -> int:
        """How finely the kernel divides rows that have no gaps.

        In many directions its groups leap from one to dozens, but π spreads out smoothly.
        """
        spread = math.exp(-np.dot(self.step.weights, np.log(self.step.weights + 1e-300)) / 2)
        smooth = 1 if self.sample.narrow else min(round(spread), 2 * tuning.HANDFUL)
        return max(self.grouping.clusters, smooth)

    @cached_property
    def count(self) -> int:
        """The clusters that this width shows when it is given."""
        groups = self.grouping.clusters
        if self.is_dust or self.grain == 1:
            return groups
        if not self.counts.has_groups:
            if self.sample.has_gaps:
                return 1  # the kernel reaches across them, and its groups are mere patches
            return self.grain if self.grain > groups and self.counts.related else groups
        # Each shape's least deviation. Under a fraction of the least of all, s begins to cut.
        shapes = self.parts.shapes
        thinnest = self.sample.unit / np.linalg.norm(shapes.whiteners, 2, axis=(1, 2)).max()
        excess = max(1.0, min(thinnest / tuning.THIN / self.step.s, 1e6)) ** 2
        count = self.counts.suggestion.count
        if self.grain > max(groups, 2 * count) and self.counts.related:
            count = self.grain // 2  # a few broad groups, each with segments inside it
        return max(count, min(groups, int(count * excess)))


class WidthSearch:
    """Solves widths on the sample, and keeps them."""

    def __init__(self, problem: ConvexProblem, sample: Sample, refine: bool = True) -> None:
        self._whole, self._sample, self._refine = problem, sample, refine
        self._solved: dict[float, Width] = {}
        self.counted: dict[float, int] = {}  # the widths whose count is known
        self.chosen: Width | None = None

    @cached_property
    def problem(self) -> ConvexProblem:
        """Of the sample's rows, on axes that do not depend on the order of the columns."""
        sample, points = self._sample, self._whole.points[self._sample.drawn]
        if points.shape[1] == sample.axes.shape[1] > 1:
            points = points @ (sample.axes * sample.unit)
        elif points.shape[1] > len(points) == len(self._whole.points):
            # The same distances in fewer columns. No criterion of a whole table's search is shown.
            points = np.transpose(np.linalg.qr(points.T, mode="r"))
        return ConvexProblem(points)

    def in_table(self, step: ConvexStep) -> ConvexStep:
        """A step of the sample's problem, with the table's row numbers."""
        rows = self._sample.drawn[step.exemplars]
        order = rows.argsort()
        return replace(step, exemplars=rows[order], weights=step.weights[order], preview=True)

    def choose(self) -> Generator[None, None, Width]:
        if self.chosen is None:
            ladder = yield from self._ladder()
            best = self._best(ladder)
            if self._sample.narrow and best.parts.count > 1:
                best = self._best([*ladder, self._at(best.step.s * math.sqrt(2))])
            if not (self._refine and best.counts.has_groups):
                best = yield from self._showing(best, ladder)
            self.counted[best.step.s], self.chosen = best.counts.suggestion.count, best
        return self.chosen

    def explore(self, low: float, high: float) -> Iterator[int]:
        """Count the clusters along a range of widths, most closely where the count changes."""
        s = high
        while s > low:
            yield self._count(s)
            s /= 2
        yield self._count(low)
        while len(self.counted) < SURVEYED_WIDTHS:
            gaps = [
                (math.log(b / a) ** 2 * abs(m**-0.5 - n**-0.5), a, b)
                for (a, m), (b, n) in pairwise(sorted(self.counted.items()))
                if m != n and min(m, n) < 5 * tuning.HANDFUL and b > FINEST_RATIO * a
            ]
            if not gaps:
                break
            _, a, b = max(gaps)
            yield self._count(math.sqrt(a) * math.sqrt(b))

    def nearest(self, s: float) -> ConvexStep | None:
        """The solved step closest to s, as a warm start."""
        near = min(self._solved, key=lambda own: abs(math.log(own) - math.log(s)), default=None)
        return None if near is None else self.in_table(self._solved[near].step)

    def _ladder(self) -> Generator[None, None, list[Width]]:
        """From the finest width up, until one group is left."""
        ladder, s = [], self._sample.finest_width
        while True:
            ladder.append(width := self._at(s))
            _ = width.parts
            yield
            whole = width.grouping.clusters == 1 and width.grouping.modes.max() < tuning.HANDFUL
            if whole or s >= WIDEST:
                return ladder
            # The groups are as many as would fit the space, so they thin out faster in a wide one.
            s *= 2 if self._sample.narrow else math.sqrt(2)

    def _best(self, widths: list[Width]) -> Width:
        enough = max(width.parts.evidence for width in widths) - TIED * len(self._sample.rows)
        return max((w for w in widths if w.parts.evidence >= enough), key=lambda w: w.step.s)

    def _showing(self, best: Width, ladder: list[Width]) -> Generator[None, None, Width]:
        """Segments need no valleys, so they are shown at a width that divides about as finely."""

        def count(width: Width) -> int:
            return width.grain if self._refine else width.grouping.clusters

        wanted, seen = best.counts.suggestion.count, list(ladder)
        while count(seen[-1]) > wanted and seen[-1].step.s < WIDEST:
            seen.append(self._at(seen[-1].step.s * math.sqrt(2)))
            yield
        for _ in range(CLOSER_LOOKS):
            more = max((width.step.s for width in seen if count(width) > wanted), default=None)
            if more is None or more == WIDEST or any(count(width) == wanted for width in seen):
                break
            fewer = min(width.step.s for width in seen if width.step.s > more)
            seen.append(self._at(math.sqrt(more) * math.sqrt(fewer)))
            yield
        near = min(seen, key=lambda width: (abs(math.log(count(width) / wanted)), width.step.s))
        return replace(near, tree_of=best)

    def _count(self, s: float) -> int:
        width = self._at(s)
        if width.step.s not in self.counted:
            quick = replace(width, quick=True)
            self.counted[width.step.s] = quick.count if self._refine else width.grouping.clusters
        return self.counted[width.step.s]

    def _at(self, s: float) -> Width:
        s = float(f"{min(max(s, NARROWEST), WIDEST):.3g}")  # as it will be shown
        if s not in self._solved:
            limit = None if self._sample.narrow else tuning.WIDE_STEPS
            step = finish(self.problem.solve(s, tol=ROUGH_GAP, max_iter=limit))
            grouping, sample = group_exemplars(self.problem, step), self._sample
            places = np.flatnonzero(np.isin(sample.drawn, sample.rows))
            self._solved[s] = Width(
                step, grouping, sample, self.problem, places, self._whole.centre
            )
        return self._solved[s]
