"""Convex clustering from rows to clusters. The estimator and the pipeline both run this."""

from collections.abc import Generator
from dataclasses import replace
from functools import cached_property
from typing import Any

from explorer.arrays import Floats
from explorer.core.convex.labels.outliers import Grouping, group_exemplars
from explorer.core.convex.labels.partition import Partition, by_kernel, by_tree
from explorer.core.convex.labels.reliability import calibrated
from explorer.core.convex.labels.sample import Columns, Sample
from explorer.core.convex.problem import PREVIEW_ROWS, ConvexProblem
from explorer.core.convex.selection import tuning
from explorer.core.convex.selection.width_search import Width, WidthSearch
from explorer.core.convex.solver.step import ConvexStep
from explorer.core.structure import Structure
from explorer.monitor import relay

# An automatic width is certified on all rows up to here, and in a narrow table up to this many
# rows × exemplars. Past that, the certificate would cost more than the rest of the job.
CERTIFIED_ROWS, CERTIFIED_PAIRS = 5000, 50_000_000
COLD_CELLS = 40_000  # up to this many values, a solve from cold is quick
QUICK_CELLS = 5_000


class ConvexClusterer:
    """It keeps whatever makes the next width or count quicker."""

    def __init__(self, points: Floats, source: Columns | None = None, refine: bool = True) -> None:
        self.problem, self._source, self._refine = ConvexProblem(points), source, refine
        self._last: Width | None = None

    @cached_property
    def sample(self) -> Sample:
        return Sample(self.problem.points, self._source)

    @cached_property
    def search(self) -> WidthSearch:
        return WidthSearch(self.problem, self.sample, self._refine)

    def solve_chosen(
        self, chosen: Width, certify: bool, **options: Any
    ) -> Generator[ConvexStep, None, ConvexStep]:
        """The iterations at an automatic width: on all rows if that is cheap, or is asked for."""
        s, rows = chosen.step.s, len(self.problem.points)
        narrow = self.problem.points.shape[1] <= tuning.NARROW
        cheap = narrow and rows * len(chosen.step.exemplars) <= CERTIFIED_PAIRS
        if certify or cheap or rows <= CERTIFIED_ROWS or options["solver"] == "em":
            # From cold where that is cheap, so that there is a convergence to watch.
            warm = self.problem.points.size > COLD_CELLS
            start = self.search.in_table(chosen.step) if warm else None
            return (yield from self.problem.solve(s, start=start, **options))
        last = yield from relay(self.search.problem.solve(s, **options), self.search.in_table)
        return self.search.in_table(last)

    def partition(
        self,
        step: ConvexStep,
        k: int | None = None,
        bounds: tuple[int, int] | None = None,
        *,
        chosen: Width | None = None,
        quick: bool = False,
    ) -> Partition:
        """Label every row, by the tree of the `chosen` width or else by that of the step.

        `quick` gives up some exactness to answer within a frame or two.
        """
        problem = self.problem
        coarse = quick and len(step.exemplars) > PREVIEW_ROWS and problem.points.size > QUICK_CELLS
        grouping = None
        if not (chosen or k or bounds) and 2 * len(step.exemplars) > len(problem.points) > 100:
            # Groups of a row or two need no sample to tell that they are dust.
            grouping = group_exemplars(problem, step, coarse)
            if 3 * grouping.clusters > len(problem.points):
                found = by_kernel(problem, grouping, quick, coarse)
                return replace(found, structure=Structure.SEGMENTS)
        width = (
            chosen if chosen and (self._refine or k) else self._width(step, quick, coarse, grouping)
        )
        if width is not chosen and not k and (not self._refine or width.is_dust):
            least, most = bounds or (1, width.grouping.clusters)
            if least <= width.grouping.clusters <= most:
                found = by_kernel(problem, width.grouping, quick, coarse)
                return replace(found, structure=width.structure_of_groups(quick))
        counts = width.counts
        if not k:
            k = counts.suggestion.count if width is chosen else width.count
            if bounds and not bounds[0] <= k <= bounds[1]:
                nearest = min(max(k, bounds[0]), bounds[1])
                k = counts.within(*bounds) if width is chosen else nearest
        cut = counts.cut(min(k, len(problem.points)), settle=self._refine)
        k, stability = len(cut.model.labels), None
        # Across valleys that can be seen, the shapes' own probabilities are right.
        deep = (counts.tree.borders.depths[cut.edges] >= tuning.DEEP).all() and not chosen
        plain = len(cut.edges) + 1 == k and (self.sample.narrow or deep)
        if not (quick or plain) and 1 < k <= 4 * tuning.HANDFUL:
            cut, stability = calibrated(counts, width.groups, cut)
        found = by_tree(problem, self.sample, cut, quick)
        return replace(found, structure=counts.structure(k, cut.edges), stability=stability)

    def _width(
        self, step: ConvexStep, quick: bool, coarse: bool, grouping: Grouping | None
    ) -> Width:
        if not (self._last and self._last.step is step and self._last.quick == quick):
            sample, problem = self.sample, self.problem
            copies = len(problem.points) / len(sample.order)
            grouping = grouping or group_exemplars(problem, step, coarse, copies)
            self._last = Width(step, grouping, sample, problem, sample.rows, problem.centre, quick)
        return self._last
