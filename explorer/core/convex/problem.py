"""A set of rows, ready to be solved at any width."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from explorer.arrays import Floats, Ints, checked
from explorer.core.checks import LARGEST, measurable
from explorer.core.convex import representatives
from explorer.core.convex.kernel_sums.kdtree import NARROW, KDTree
from explorer.core.convex.solver.em import iterate_em
from explorer.core.convex.solver.newton import Newton
from explorer.core.convex.solver.step import ConvexStep, Iterate
from explorer.core.groups import totals
from explorer.errors import InputError
from explorer.language import _
from explorer.monitor import checkpoint, finish
from explorer.parallel import blocks, parallel_map

PREVIEW_ROWS = 1000
EM_ROW_LIMIT = 10_000
DEFAULT_ITERATIONS = {"newton": 200, "em": 1000}
LEAST_TOLERANCE = 1e-10  # for Newton; rounding allows no smaller gap to be proved
SAFE_EXTENT = 1e4  # in units of s; within it, the gap allows for what centring rounds away


def centred(points: Floats, centre: Floats) -> Floats:
    """The way in for rows: a copy, less `centre`, in the form that the kernels read."""
    if points.shape[1:] != centre.shape:
        raise ValueError(f"rows of shape {points.shape[1:]} in place of {centre.shape}")
    moved = np.empty(points.shape)
    parts = blocks(len(points), 1 + 1_000_000 // len(centre))
    parallel_map(lambda part: measurable(np.subtract(points[part], centre, out=moved[part])), parts)
    return moved


@dataclass(frozen=True, eq=False)
class Representatives:
    """Real rows that each stand for a cell of their neighbours."""

    rows: Ints  # ascending
    counts: Floats  # the weight of each cell
    problem: "ConvexProblem"  # on these rows and counts, with a centre of its own
    cells: Ints  # for each row, its cell: an index into `rows`
    _wide_points: Floats | None

    @cached_property
    def owner(self) -> Ints:
        """For each row, an index into `rows`: its cell's, or with many columns the nearest."""
        if self._wide_points is None:
            return self.cells
        return representatives.nearest(self._wide_points, self._wide_points[self.rows])


class ConvexProblem:
    """Rows with positive weights, and whatever can be kept from one width to the next."""

    def __init__(
        self, points: Floats, counts: Floats | None = None, centre: Floats | None = None
    ) -> None:
        if centre is None:
            centre = np.median(np.asarray(points[:: 1 + len(points) // 1000], float), axis=0)
        self.centre, self.points, self._given = centre, centred(points, centre), points
        self.counts: Floats = np.ones(len(points))
        if counts is not None:
            self.counts = checked(counts, float, (len(points),), (1 / LARGEST, LARGEST))
        self._representatives: dict[int, Representatives] = {}

    def width_range(self) -> tuple[float, float]:
        """Widths that give very many clusters and one."""
        return self._width_range

    def representatives(self, count: int) -> Representatives:
        """`count` rows that stand for all, or every distinct row if there are no more."""
        if count not in self._representatives:
            (rows, owner), wide_points = self._distinct, None
            if len(rows) > count:
                weights = totals(owner, self.counts)
                chosen, cells = representatives.cells(self._essential, weights, count)
                checkpoint()
                rows, owner = rows[chosen], cells[owner]
                wide_points = self.points if self._essential.shape[1] > NARROW else None
            counts = totals(owner, self.counts)
            problem = ConvexProblem(self.points[rows], counts)
            self._representatives[count] = Representatives(
                rows, counts, problem, owner, wide_points
            )
        return self._representatives[count]

    def preview(self, s: float, start: ConvexStep | None = None) -> ConvexStep | None:
        """A quick, rough answer on representatives. None if the full one is about as quick."""
        if len(self._distinct[0]) <= 2 * self._quick_count():
            return None
        return self._rough(s, PREVIEW_ROWS)

    def solve(
        self,
        s: float,
        *,
        solver: str = "newton",
        tol: float = 1e-6,
        max_iter: int | None = None,
        start: ConvexStep | None = None,
    ) -> Generator[ConvexStep, None, ConvexStep]:
        """Yield each iteration until the gap is under `tol`, and return the last.

        A slow problem yields previews first. `start` is an answer for a nearby width, or an
        unfinished one; EM ignores it.
        """
        if not 1 / LARGEST < s < LARGEST:
            raise InputError(_("The width s cannot be {s:g}. Give a positive number.").format(s=s))
        if solver not in DEFAULT_ITERATIONS:
            raise InputError(
                _("There is no solver called {name!r}. Choose newton or em.").format(name=solver)
            )
        limit = DEFAULT_ITERATIONS[solver] if max_iter is None else max_iter
        exact = self._unrounded if self._extent > SAFE_EXTENT * s else self
        if solver == "em":
            if len(self.points) > EM_ROW_LIMIT:
                raise InputError(
                    _(
                        "Classic EM takes up to {limit:,} rows, and there are {rows:,}. "
                        "Use the Newton solver, which has no limit."
                    ).format(limit=EM_ROW_LIMIT, rows=len(self.points))
                )
            iterates = iterate_em(exact.points, self.counts / self.counts.sum(), s)
            return (yield from self._steps(iterates, np.arange(len(self.points)), s, tol, limit))

        tol = max(tol, LEAST_TOLERANCE)
        if start is not None and not 0.75 < s / start.s < 1.5:
            start = None  # a fresh start is quicker
        for count in self._preview_counts():
            yield (rough := self._rough(s, count))
            if self._essential.shape[1] <= NARROW and count > PREVIEW_ROWS:
                start = start if start and start.s == s and not start.preview else rough
        tree, rows, places, masses = exact._arranged
        warm = None
        # With many columns, representatives are too far apart to share exemplars as all rows do.
        if start and not (start.preview and self._essential.shape[1] > NARROW):
            exemplars, merged = np.unique(places[start.exemplars], return_inverse=True)
            warm = exemplars, totals(merged, start.weights)
        iterates = Newton(tree, masses, float(s), tol).iterate(warm)
        return (yield from self._steps(iterates, rows, s, tol, limit))

    def _steps(
        self, iterates: Iterator[Iterate], rows: Ints, s: float, tol: float, limit: int
    ) -> Generator[ConvexStep, None, ConvexStep]:
        constant = self.points.shape[1] * (math.log(s) + math.log(2 * math.pi) / 2)
        previous = None
        for iteration, now in enumerate(iterates):
            checkpoint()
            change, previous = _change(previous or now, now), now
            order = rows[now.rows].argsort(kind="stable")
            exemplars, criterion = rows[now.rows[order]], now.mean_log - constant
            step = ConvexStep(
                s, iteration, exemplars, now.weights[order], criterion, now.gap, change
            )
            yield step
            if now.gap < tol or iteration >= limit:
                break
        return step

    def _preview_counts(self) -> list[int]:
        """The sizes to solve on first, each far quicker than the next.

        In few columns the second is a start that saves up to 40%. In many, where a step on 100,000
        rows can take 12 s, each gives a better answer in a tenth of that or less.
        """
        rows, columns = self._essential.shape
        if columns <= NARROW:
            return [count for count in (PREVIEW_ROWS, 16 * PREVIEW_ROWS) if rows > 20 * count]
        counts = (PREVIEW_ROWS, 8 * PREVIEW_ROWS, 64 * PREVIEW_ROWS)
        return [count for count in counts if rows > 8 * count]

    def _quick_count(self) -> int:
        """The rows that a preview has time for. In 100 columns, it then takes 5 ms, not 12."""
        columns = self._essential.shape[1]
        return (
            PREVIEW_ROWS if columns <= NARROW else int(PREVIEW_ROWS * (50 / (columns + 100)) ** 0.5)
        )

    def _rough(self, s: float, count: int) -> ConvexStep:
        few = self.representatives(count)
        rows, tol, limit = few.rows, 1e-3, 10
        if count == PREVIEW_ROWS:
            few = few.problem.representatives(self._quick_count())
            rows, tol, limit = rows[few.rows], 1e-2, 4
        step = finish(few.problem.solve(s, tol=tol, max_iter=limit))
        return replace(step, iteration=0, exemplars=rows[step.exemplars], preview=True)

    @cached_property
    def _width_range(self) -> tuple[float, float]:
        return representatives.width_range(self.points)

    @cached_property
    def _extent(self) -> float:
        return measurable(self.points)

    @cached_property
    def _unrounded(self) -> "ConvexProblem":
        """These rows, centred only in the columns where that is exact (Sterbenz's lemma)."""
        extents = np.maximum(self.points.max(axis=0), -self.points.min(axis=0))
        centre = np.where(2 * extents < np.abs(self.centre), self.centre, 0)
        return ConvexProblem(self._given, self.counts, centre)

    @cached_property
    def _distinct(self) -> tuple[Ints, Ints]:
        return representatives.distinct_rows(self.points)

    @cached_property
    def _essential(self) -> Floats:
        """The distinct rows, in the columns that vary (or in one, if none does)."""
        rows, points = self._distinct[0], self.points
        varies = np.count_nonzero(points[:: 1 + len(points) // 100], axis=0) > 0
        if not varies.all():
            varies = np.count_nonzero(points, axis=0) > 0
            varies[0] |= not varies.any()
        points = points if len(rows) == len(points) else points[rows]
        return points if varies.all() else np.ascontiguousarray(points[:, varies])

    @cached_property
    def _arranged(self) -> tuple[KDTree, Ints, Ints, Floats]:
        """The tree, the row at each of its places, the place of each row, and each place's mass."""
        rows, owner = self._distinct
        tree = KDTree(self._essential, 64 if len(rows) <= 10_000 else 128)
        checkpoint()
        places = np.empty_like(rows)
        places[tree.order] = tree.everything.rows
        places = places[owner]
        return tree, rows[tree.order], places, totals(places, self.counts) / self.counts.sum()


def _change(before: Iterate, after: Iterate) -> float:
    """Σ |Δπ|, which is twice the weight that the two do not share."""
    places = np.minimum(before.rows.searchsorted(after.rows), len(before.rows) - 1)
    kept = np.where(before.rows[places] == after.rows, before.weights[places], 0)
    return 2 * float(np.maximum(after.weights - kept, 0).sum())
