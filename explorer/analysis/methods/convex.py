"""Convex clustering in the pipeline."""

import math
from collections.abc import Generator, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from explorer.analysis import history
from explorer.analysis.history import Step
from explorer.analysis.methods.base import Solver, Steps, Survey, relay
from explorer.analysis.methods.registry import Convex
from explorer.analysis.result import ConvexSolution, Fit, Space
from explorer.analysis.space import dense_components
from explorer.core.convex.labels.model import ConvexModel
from explorer.core.convex.labels.partition import partition
from explorer.core.convex.problem import PREVIEW_ROWS, ConvexProblem
from explorer.core.convex.selection.reduction import suggested_components
from explorer.core.convex.selection.width_search import WidthPath
from explorer.core.convex.solver.step import ConvexStep
from explorer.data.features.encoded import Features
from explorer.language import N_, _
from explorer.notes.clustering import Clustering

COLD_CELLS = 40_000  # up to this many values, a solve from cold is quick


class ConvexSolver(Solver[Convex]):
    fixed = ("refine",)
    model = ConvexModel

    def __init__(self, space: Space, spec: Convex) -> None:
        super().__init__(space, spec)
        self._problem = ConvexProblem(space.points)
        self._refine = spec.refine
        self._path = WidthPath(self._problem, refine=spec.refine)
        self._last: ConvexStep | None = None

    @staticmethod
    def geometry(features: Features, spec: Convex) -> tuple[str, int]:
        asked = spec.reduce
        # A given s is a width in the given columns, so only an automatic one may reduce them.
        if asked is None and spec.s is None and not features.sparse:
            asked = suggested_components(features.matrix)
        return "euclidean", dense_components(features, asked)

    def run(self, spec: Convex, live: bool) -> Steps:
        s, start, note = yield from self._starting_point(spec)
        if live and spec.solver == "newton" and (look := self._problem.preview(s, start)):
            self._last = start = look
            yield self._fit(look, quick=True)
            # Found once, now, rather than under the hand when a small s first needs it.
            _owner = self._problem.representatives(PREVIEW_ROWS).owner
        for step in self._problem.solve(
            s, solver=spec.solver, tol=spec.tol, max_iter=spec.max_iter, start=start
        ):
            yield self._step(step)
        if spec.solver == "newton":
            self._last = step
        fit = self._fit(step, quick=False)
        notes = [Clustering.VERBATIM(text=note)] if note else []
        if step.gap > spec.tol > 0:
            notes.append(Clustering.STOPPED_SHORT(count=int(step.iteration), gap=float(step.gap)))
        if fit.outliers is not None and (strays := int(fit.outliers.sum())):
            notes.append(Clustering.OUTLIERS(count=strays))
        return replace(fit, notes=tuple(notes))

    def survey(self) -> Iterator[Survey]:
        # The automatic choice first, so that the best mark is where "Auto" leads.
        yield from self._surveying(self._path.choose())
        yield from self._surveying(self._path.explore())

    def _starting_point(
        self, spec: Convex
    ) -> Generator[Survey, None, tuple[float, ConvexStep | None, str]]:
        yield self._survey()
        if (s := spec.s) is not None:
            starts = [step for step in (self._last, self._path.nearest(s)) if step]
            return s, min(starts, key=lambda step: abs(math.log(step.s / s)), default=None), ""
        if spec.k is None:
            point = yield from self._surveying(self._path.choose())
            # From cold where that is cheap, so that there is a convergence to watch.
            return point.s, point.step if self.space.points.size > COLD_CELLS else None, ""
        point, note = yield from self._surveying(self._path.for_count(spec.k))
        return point.s, point.step, note

    def _surveying(self, search: Iterator[None]) -> Generator[Survey, None, Any]:
        """The survey after each step of a search along the path. Returns what the search found."""
        found = yield from relay(search, lambda _step: self._survey())
        yield self._survey()
        return found

    @cached_property
    def _range(self) -> tuple[float, float]:
        return self._problem.width_range()

    def _survey(self) -> Survey:
        return Survey(
            *self._range,
            positions=tuple(point.s for point in self._path.points),
            heights=tuple(point.clusters for point in self._path.points),
            height_name=_("clusters"),
            best=tuple((point.s, point.clusters) for point in self._path.best()),
            sampled=self._path.sampled,
        )

    def _step(self, step: ConvexStep) -> Step:
        figures = {
            history.CRITERION: step.criterion,
            history.COMPOSITE: np.nan,
            history.GAP: step.gap,
            history.CHANGE: step.change,
            "exemplars": len(step.exemplars),
            "largest_weight": float(step.weights.max()),
            history.PREVIEW: step.preview,
        }
        return Step(figures, lambda: self._fit(step, quick=True), step.exemplars, step.weights)

    def _fit(self, step: ConvexStep, quick: bool) -> Fit:
        found = partition(self._problem, step, refine=self._refine, quick=quick)
        preview = step.preview or (quick and found.sampled)
        return Fit(
            found.labels,
            found.membership,
            found.centrals,
            step.criterion,
            N_("log-likelihood"),
            step.iteration,
            found.outliers,
            found.model,
            convex=ConvexSolution(step.s, step.gap, step.exemplars, step.weights, preview),
        )


SOLVER = ConvexSolver
