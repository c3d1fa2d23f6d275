"""The path of widths: the cluster count and a score at each s, and the searches along it.

Widths are the rungs of one geometric ladder down from the widest. Each is solved from a cold
start, so a rung's answer never depends on which others were solved before it.
"""

import math
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise
from typing import TypeAlias

from explorer.core.convex.labels.outliers import group_exemplars
from explorer.core.convex.labels.partition import shape_groups
from explorer.core.convex.problem import NARROW, PREVIEW_ROWS, ConvexProblem
from explorer.core.convex.solver.step import ConvexStep
from explorer.monitor import finish

OCTAVE = 256  # rungs to a halving of s
COARSE, FINE = OCTAVE // 2, OCTAVE // 8
CLOSER_LOOKS = (4, 3, 1)  # how many gaps are halved in each round
ROUGH_GAP = 1e-3
TIED = 0.01  # a difference in score that says nothing between widths of one count
PATIENCE = 40  # the widths that a search for a count may add
THRIFT, THRIFT_PER_COLUMN = 0.2, 0.03
CONFIRMATIONS = 3
CONFIRMED_ROWS = (25_000, 5_000)  # narrow and wide tables whose choice is checked on all rows
SEARCHED_ROWS = 50_000  # a wide table with more takes too long to search for a count on


@dataclass(frozen=True, eq=False)
class PathPoint:
    s: float
    clusters: int
    score: float  # per row, higher is better; -inf where there are too many clusters to score
    step: ConvexStep
    entropy: float  # of the clusters' shares
    joined: bool  # refining joined some modes
    crowded: bool  # so many modes that no smaller width is worth choosing


Rungs: TypeAlias = dict[int, PathPoint]


class WidthPath:
    """Solves widths on demand and keeps them. A large table is solved on representatives."""

    def __init__(self, problem: ConvexProblem, *, refine: bool = True) -> None:
        self._problem, self._refine = problem, refine
        self._columns = problem.points.shape[1]
        self._solved: Rungs = {}
        self._solved_in_full: Rungs = {}
        self._chosen: PathPoint | None = None
        self._rows = PREVIEW_ROWS * (2 if self._columns <= NARROW else 1)
        self.sampled = len(problem.points) > 1.25 * self._rows

    @property
    def points(self) -> tuple[PathPoint, ...]:
        """The widths solved so far, ascending."""
        rungs = self._solved | self._solved_in_full
        return tuple(rungs[rung] for rung in sorted(rungs, reverse=True))

    def explore(self) -> Iterator[None]:
        """Solve the whole range of widths, coarse first."""
        for stride in (OCTAVE, COARSE, 2 * FINE, FINE):
            for rung in range(0, self._last_rung + 1, stride):
                # Between two crowded widths the count only climbs, so a coarse line will do.
                above = self._solved.get(rung - stride)
                if stride >= COARSE or not (above and above.crowded):
                    yield from self._visit([rung], {})

    def choose(self) -> Generator[None, None, PathPoint]:
        """Find the width whose clusters score best."""
        seen = yield from self._descend()
        for looks in CLOSER_LOOKS:
            yield from self._visit(_unsettled(seen, self._columns)[:looks], seen)
        rung = _ranked(seen, self._columns)[0]
        rows, columns = self._problem.points.shape
        if rows <= CONFIRMED_ROWS[columns > NARROW]:
            # All rows may gain or lose a mode at this width. If so, a neighbour may serve better.
            wanted, seen = seen[rung].clusters, {}
            yield from self._visit([rung], seen, in_full=True)
            for _ in range(CONFIRMATIONS):
                if (found := seen[rung].clusters) == wanted:
                    break
                rung += FINE if found < wanted else -FINE
                if rung < 0 or rung in seen:
                    break
                yield from self._visit([rung], seen, in_full=True)
        self._chosen = seen[_ranked(seen, self._columns)[0]]
        return self._chosen

    def best(self, count: int = 3) -> list[PathPoint]:
        """The best widths so far, one for each cluster count, led by the chosen one."""
        ranked = [self._solved[rung] for rung in _ranked(self._solved, self._columns)]
        ranked = [point for point in ranked if point.score > -math.inf]
        if chosen := self._chosen:
            ranked = [chosen, *(point for point in ranked if point.clusters != chosen.clusters)]
        return ranked[:count]

    def for_count(self, k: int) -> Generator[None, None, tuple[PathPoint, str]]:
        """A width that gives k clusters, or the nearest with a note."""
        seen = yield from self._descend(beyond=k)
        rung = yield from self._bracket(k, seen, in_full=False)
        rows, columns = self._problem.points.shape
        if columns > NARROW and rows > SEARCHED_ROWS:
            note = f"The width for {k:,} clusters was sought on a sample; all rows may differ."
            return seen[rung], _shortfall(k, seen) or note
        if self.sampled or seen[rung].clusters == k:
            seen = {}
            yield from self._visit([rung], seen, in_full=True)
            rung = yield from self._bracket(k, seen, in_full=True)
        return seen[rung], _shortfall(k, seen)

    def nearest(self, s: float) -> ConvexStep | None:
        """The solved step closest to s, as a warm start."""
        steps = [point.step for point in self.points]
        return min(steps, key=lambda step: abs(math.log(step.s) - math.log(s)), default=None)

    @cached_property
    def _range(self) -> tuple[float, float]:
        return self._problem.width_range()

    @property
    def _last_rung(self) -> int:
        low, high = self._range
        return int(OCTAVE * math.log2(high / low))

    def _descend(self, beyond: float = math.inf) -> Generator[None, None, Rungs]:
        """Coarse widths from the widest, until they are crowded or well `beyond` a count."""
        seen: Rungs = {}
        for rung in range(0, self._last_rung + 1, COARSE):
            # While a few exemplars make one cluster, whole octaves will do.
            above = seen.get(rung - COARSE)
            early = above and above.clusters == 1 and len(above.step.exemplars) < 5
            if early and rung % OCTAVE and rung + COARSE <= self._last_rung:
                continue
            yield from self._visit([rung], seen)
            if seen[rung].crowded or seen[rung].clusters > 2 * beyond + 4:
                break
        return seen

    def _bracket(self, k: int, seen: Rungs, in_full: bool) -> Generator[None, None, int]:
        """Add widths to `seen` until one gives k. Gives the best of the nearest count."""
        reach = FINE if in_full else COARSE
        for _ in range(PATIENCE // 3 if in_full else PATIENCE):
            counts = {rung: seen[rung].clusters for rung in sorted(seen)}
            if k in counts.values():
                break
            if k < min(counts.values()):
                rung, reach = min(counts) - reach, min(2 * reach, 2 * OCTAVE)
            elif k > max(counts.values()):
                if max(counts) > self._last_rung + 4 * OCTAVE:
                    break
                rung, reach = max(counts) + reach, min(2 * reach, OCTAVE)
            elif (rung := _between(k, counts)) in counts:
                break
            yield from self._visit([rung], seen, in_full)
        return min(_ranked(seen, self._columns), key=lambda rung: abs(seen[rung].clusters - k))

    def _visit(self, rungs: Iterable[int], seen: Rungs, in_full: bool = False) -> Iterator[None]:
        known = self._solved_in_full if in_full else self._solved
        for rung in rungs:
            if rung not in known:
                known[rung] = self._solve(rung, in_full)
                yield
            seen[rung] = known[rung]

    def _solve(self, rung: int, in_full: bool) -> PathPoint:
        problem, s = self._problem, self._range[1] * 2 ** (-rung / OCTAVE)
        rows = len(problem.points)
        if self.sampled and not in_full:
            few = problem.representatives(self._rows)
            step, rows = finish(few.problem.solve(s, tol=ROUGH_GAP)), len(few.rows)
            step = replace(step, exemplars=few.rows[step.exemplars], preview=True)
        else:
            step = finish(problem.solve(s) if in_full else problem.solve(s, tol=ROUGH_GAP))
        grouping = group_exemplars(problem, step)
        fit = shape_groups(problem, grouping, refine=self._refine)
        crowded = grouping.clusters > 12 + rows / 14 or grouping.modes > 2 + 0.4 * rows
        if fit is None:
            return PathPoint(s, grouping.clusters, -math.inf, step, 0.0, False, True)
        clusters = len(fit.scatters) if self._refine else grouping.clusters
        joined = clusters < grouping.clusters
        return PathPoint(s, clusters, fit.score, step, fit.entropy, joined, crowded)


def _merits(rungs: Rungs, columns: int) -> dict[int, float]:
    """The scores, less a update on detail where the main structure is strong.

    Real clusters are never quite ellipsoids, so cutting them up always gains a little. A cut must
    gain a fair share of what the best partition gains for each nat of its labels.
    """
    top, widest = max(rungs.values(), key=lambda point: point.score), rungs[min(rungs)]
    update = 0.0
    if top.entropy > widest.entropy and widest.score > -math.inf:
        rate = (top.score - widest.score) / (top.entropy - widest.entropy)
        update = min(THRIFT * rate, THRIFT_PER_COLUMN * (columns - 1))
    return {rung: point.score - update * point.entropy for rung, point in rungs.items()}


def _ranked(rungs: Rungs, columns: int) -> list[int]:
    """A width for each cluster count, best first.

    Where widths of one count tie, one well inside the widest run is likeliest to hold on all rows.
    """
    merits = _merits(rungs, columns) if rungs else {}
    tops: dict[int, float] = {}
    for rung, point in rungs.items():
        tops[point.clusters] = max(merits[rung], tops.get(point.clusters, -math.inf))
    leaders: dict[int, int] = {}
    for count, run in groupby(sorted(rungs), key=lambda rung: rungs[rung].clusters):
        tied = [rung for rung in run if merits[rung] >= tops[count] - TIED]
        tied = [rung for rung in tied if not rungs[rung].joined] or tied
        if tied and count not in leaders:
            middle = max((tied[0] + tied[-1]) / 2, tied[-1] - OCTAVE)
            leaders[count] = min(tied, key=lambda rung: abs(rung - middle))
    return sorted(leaders.values(), key=lambda rung: -tops[rungs[rung].clusters])


def _unsettled(seen: Rungs, columns: int) -> list[int]:
    """The midpoints of the gaps in which a better partition may hide, the likeliest first."""
    merits = _merits(seen, columns)
    top = max(merits.values())
    hopeless = top - TIED - (top - merits[0]) / 5
    gaps = []
    for upper, lower in pairwise(sorted(seen)):
        worse, better = sorted((merits[upper], merits[lower]))
        jump = abs(seen[upper].clusters - seen[lower].clusters)
        if jump and better > hopeless and lower - upper > (FINE if jump == 1 else FINE // 2):
            gaps.append((round((top - better) / TIED), -worse, (upper + lower) // 2))
    return [rung for _, _, rung in sorted(gaps)]


def _between(k: int, counts: dict[int, int]) -> int:
    """The next rung to try for k: where the counts pass it, then in the gaps close by."""
    gaps = []
    for upper, lower in pairwise(counts):
        miss = max(min(counts[upper], counts[lower]) - k, k - max(counts[upper], counts[lower]), 0)
        # The count can waver, so k may hide between two counts on the same side of it.
        if lower - upper > (FINE / 8 if miss else 1) and miss <= 1 + k / 4:
            gaps.append((miss / (lower - upper), upper, (upper + lower) // 2))
    return min(gaps)[2] if gaps else min(counts)


def _shortfall(k: int, seen: Rungs) -> str:
    counts = {point.clusters for point in seen.values()}
    if k in counts:
        return ""
    fewer, more = sorted(c for c in counts if c < k), sorted(c for c in counts if c > k)
    nearest = " and ".join(f"{count:,}" for count in fewer[-1:] + more[:1])
    verb = "counts are" if fewer and more else "count is"
    return f"No width was found that gives {k:,} clusters. The nearest {verb} {nearest}."
