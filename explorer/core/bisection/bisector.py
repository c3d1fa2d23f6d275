"""Repeated bisection, step by step."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from explorer.arrays import Floats, Ints, Matrix
from explorer.core.bisection.fit import BisectionFit, Finisher
from explorer.core.bisection.prepare import count_distinct, working_rows
from explorer.core.bisection.refine import (
    Clusters,
    fits_one_table,
    from_tree,
    refine_in_groups,
    refine_together,
)
from explorer.core.bisection.regroup import extra_count
from explorer.core.bisection.suggest import count_scores
from explorer.core.bisection.tree import CutTree
from explorer.core.checks import measurable
from explorer.core.counting import best_count, tried_counts
from explorer.core.criteria import CRITERIA, I1, value
from explorer.core.matrices import as_rows, flat, unit_rows
from explorer.errors import InputError
from explorer.language import _
from explorer.notes.clustering import Clustering

METRICS = ("cosine", "euclidean")
EFFORTS = (1, 2, 3)


@dataclass(frozen=True, eq=False)
class BisectionStep:
    stage: str  # "pass" within a cut, the finished "split", or "refine"
    clusters: int
    criterion: float  # of the whole partition
    moved: int
    labels: Callable[[], Ints]  # stays valid; a cluster keeps its number while cuts are made


class Bisector:
    """Clusters one matrix, for any number of clusters, and keeps the cuts that it has made."""

    def __init__(
        self,
        matrix: Matrix,
        *,
        metric: str,
        criterion: str | None = None,
        effort: int = 1,
        seed: int = 0,
    ) -> None:
        self._cosine = metric == "cosine"
        self.criterion = criterion or ("i2" if self._cosine else "i1")
        if metric not in METRICS:
            raise InputError(
                _("There is no metric {name!r}. Choose cosine or euclidean.").format(name=metric)
            )
        if self.criterion not in CRITERIA:
            problem = _("There is no criterion {name!r}. Choose from {names}.")
            raise InputError(problem.format(name=criterion, names=", ".join(CRITERIA)))
        if not self._cosine and self.criterion != "i1":
            problem = _("The criterion {name} compares directions. Use the cosine metric, or i1.")
            raise InputError(problem.format(name=criterion))
        if effort not in EFFORTS:
            raise InputError(
                _("There is no effort {effort!r}. Choose 1, 2 or 3.").format(effort=effort)
            )
        self.points = unit_rows(matrix) if self._cosine else as_rows(matrix)
        # The kernels take squares under LEAST_SQUARE for zero, so tiny values are scaled up.
        size, self._unit = measurable(flat(self.points)[1]), 1.0
        if 1e-150 < size < 1e-6:
            self._unit = 2.0 ** round(np.log2(size))
            self.points = self.points / self._unit
        self._code = list(CRITERIA).index(self.criterion)
        self._effort, self._seed = int(effort), seed % 2**64
        self._grown: CutTree | None = None
        self.scores: dict[int, float] = {}  # of the counts, once one has been suggested

    @property
    def _tree(self) -> CutTree:
        # Not a `cached_property`: Python 3.11 would make other threads wait, deaf to Cancel.
        self._grown = self._grown or self._prepare()
        return self._grown

    def _prepare(self) -> CutTree:
        rows, order = working_rows(self.points, self._cosine, np.random.default_rng(self._seed))
        total = rows.total()
        if self._code > I1:
            rows.overlaps[:] = rows.times(total, len(rows))
        tree = CutTree(rows, total, self._code, self._seed)
        self._finisher = Finisher(self.points, self._cosine, self._code, tree.parts(1), order)
        return tree

    @property
    def gains(self) -> Floats:
        """The gain of each cut made so far. Entry i leads from i + 1 clusters to i + 2."""
        return np.array([cut.gain for cut in self._tree.cuts]) * self._unit**2

    def suggest(self, between: tuple[int, int] | None = None) -> int:
        """The count after which the gains fall off most."""
        scores = self.scores = self.scores or count_scores(self._tree)
        if between and not between[0] <= best_count(scores) <= between[1]:
            most = tried_counts(between)[-1]
            scores = count_scores(self._tree, most) if most > max(scores) else scores
        return best_count(scores, between)

    def run(
        self,
        k: int | None = None,
        min_gain: float | None = None,
        between: tuple[int, int] | None = None,
    ) -> Generator[BisectionStep, None, BisectionFit]:
        """Cut until there are `k` clusters or the next cut gains less than `min_gain`.

        With neither, the count is suggested, within any bounds. The answer does not depend on
        earlier runs.
        """
        if k is not None and k < 1:
            raise InputError(_("{k} clusters were asked for. Ask for 1 or more.").format(k=k))
        if min_gain is not None and np.isnan(min_gain):
            raise InputError(_("The minimum gain is not a number. Give one such as 1.5."))
        tree = self._tree
        notes = []
        if k is None and min_gain is None:
            k = self.suggest(between)
            notes.append(Clustering.COUNT_SUGGESTED(count=k))
        limit = count_distinct(tree.rows, k or len(tree.rows))
        expected = limit + (extra_count(limit) if fits_one_table(tree.rows, limit) else 0)
        count, steps, exhausted = 1, 0, True
        while count < limit and tree.reach(count + 1, expected):
            if min_gain is not None and tree.cuts[count - 1].gain * self._unit**2 < min_gain:
                exhausted = False
                break
            count += 1
            for step in self._cut_steps(count):
                steps += 1
                yield step
        if k and count < k and exhausted:
            too_few = Clustering.FEW_DIRECTIONS if self._cosine else Clustering.FEW_DISTINCT
            notes.append(too_few(asked=int(k), count=count))

        clusters = from_tree(tree, count)
        trail = _Trail(partial(tree.labels, count), clusters.labels)
        for clusters in self._refinements(count):
            moved, labels = trail.record(clusters.labels)
            steps += 1
            criterion = float(self._value(clusters.parts))
            yield BisectionStep("refine", count, criterion, moved, partial(self._spread, labels))
        return self._finisher.fit(clusters, steps, notes, self._unit)

    def _refinements(self, count: int) -> Iterator[Clusters]:
        tree = self._tree
        clusters = from_tree(tree, count)
        if count == 1:
            yield clusters
        elif fits_one_table(tree.rows, count):
            yield from refine_together(tree, count, self._effort, self._seed)
        else:
            for shifted in (False, True):
                if shifted:
                    # Rows that an early cut sent astray have their cluster in another group.
                    clusters = self._finisher.reassign(clusters)
                    yield clusters
                clusters = refine_in_groups(
                    tree.rows, self._code, clusters, self._effort, self._seed, shifted
                )
                yield clusters

    def _cut_steps(self, count: int) -> Iterator[BisectionStep]:
        """The passes of the best trial at the cut that made `count` clusters."""
        tree = self._tree
        cut = tree.cuts[count - 2]
        criteria = self._value(cut.before[:, None] + cut.split.changes).tolist()
        for number, (criterion, moved) in enumerate(zip(criteria, cut.split.moved, strict=True)):
            stage = "pass" if number + 1 < len(criteria) else "split"
            labels = partial(self._spread, partial(tree.labels_in_pass, count, number))
            yield BisectionStep(stage, count, criterion, moved, labels)

    def _value(self, parts: Floats) -> Floats:
        """The criterion as it is reported: under Euclidean distance, I1 is taken from the mean."""
        start = 0 if self._cosine else self._tree.parts(1)[0]
        return (value(self._code, parts) - start) * self._unit**2

    def _spread(self, working_labels: Callable[[], Ints]) -> Ints:
        return self._finisher.spread(working_labels())


class _Trail:
    """Successive labels, kept as their changes."""

    def __init__(self, start: Callable[[], Ints], labels: Ints) -> None:
        self._start, self._last = start, labels
        self._changes: list[tuple[Ints, Ints]] = []

    def record(self, labels: Ints) -> tuple[int, Callable[[], Ints]]:
        """How many rows changed, and a way to get these labels again."""
        rows = np.flatnonzero(labels != self._last).astype(np.int32)
        self._changes.append((rows, labels[rows]))
        self._last = labels
        return len(rows), partial(_replay, self._start, self._changes[:])


def _replay(start: Callable[[], Ints], changes: list[tuple[Ints, Ints]]) -> Ints:
    labels = start()
    for rows, changed in changes:
        labels[rows] = changed
    return labels
