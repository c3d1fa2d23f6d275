"""Convex clustering in the pipeline."""

import math
from collections.abc import Generator, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from explorer.analysis import history
from explorer.analysis.history import Step
from explorer.analysis.methods.base import Solver, Steps, Survey
from explorer.analysis.methods.registry import Convex
from explorer.analysis.result import ConvexSolution, Fit, Space, Splits
from explorer.analysis.space import dense_components
from explorer.core.convex.clusterer import ConvexClusterer
from explorer.core.convex.labels.model import ConvexModel
from explorer.core.convex.labels.sample import Columns
from explorer.core.convex.problem import PREVIEW_ROWS
from explorer.core.convex.selection.reduction import suggested_components
from explorer.core.convex.selection.width_search import Width
from explorer.core.convex.solver.step import ConvexStep
from explorer.core.structure import Structure
from explorer.data.features.encoded import Features
from explorer.language import N_, _
from explorer.monitor import relay
from explorer.notes import Note
from explorer.notes.clustering import Clustering

CHARTED_COUNTS = 12


class ConvexSolver(Solver[Convex]):
    fixed = ("refine",)
    model = ConvexModel

    def __init__(self, space: Space, spec: Convex) -> None:
        super().__init__(space, spec)
        source = None
        if space.axes and space.unreduced is not None:
            source = Columns(space.unreduced, space.axes.components)
        self._clusterer = ConvexClusterer(space.points, source, spec.refine)
        self._problem = self._clusterer.problem
        self._last: ConvexStep | None = None
        self._finished: tuple[object, list[ConvexStep]] | None = None
        self._suggested: list[int] = []
        self._silhouettes: dict[int, float] = {}

    @staticmethod
    def geometry(features: Features, spec: Convex) -> tuple[str, int]:
        asked = spec.reduce
        # A given s is a width in the given columns, so only an automatic one may reduce them.
        if asked is None and spec.s is None and not features.sparse:
            asked = suggested_components(features.matrix)
        return "euclidean", dense_components(features, asked)

    def run(self, spec: Convex, live: bool) -> Steps:
        chosen = None
        if live:
            yield self._survey()
        if spec.s is None:
            chosen = yield from relay(self._clusterer.search.choose(), lambda _step: self._survey())
        # Another count needs no new weights.
        key = spec.changed(k=None, between=None)
        if self._finished and self._finished[0] == key:
            steps = self._finished[1]
            yield from (self._step(step, spec, chosen) for step in steps)
            if live:  # the clusters need not wait for their test of stability
                yield self._fit(steps[-1], spec, chosen, quick=True)
        else:
            steps = yield from self._solve(spec, chosen, live)
            self._finished = (key, steps) if spec.solver == "newton" else None
        fit = self._fit(steps[-1], spec, chosen, quick=False)
        return replace(fit, notes=tuple(self._notes(fit, steps[-1], spec)))

    def _solve(
        self, spec: Convex, chosen: Width | None, live: bool
    ) -> Generator[Step | Fit, None, list[ConvexStep]]:
        """Returns the iterations; of EM's, which are large, only the last."""
        options: dict[str, Any] = {
            "solver": spec.solver,
            "tol": spec.tol,
            "max_iter": spec.max_iter,
        }
        if chosen:
            iterations = self._clusterer.solve_chosen(chosen, spec.certify, **options)
            if live and len(self.space.points) > len(chosen.sample.drawn):
                sampled = self._clusterer.search.in_table(chosen.step)
                yield self._fit(sampled, spec, chosen, quick=True)
        else:
            s = spec.s
            assert s is not None
            starts = [step for step in (self._last, self._clusterer.search.nearest(s)) if step]
            start = min(starts, key=lambda step: abs(math.log(step.s / s)), default=None)
            if live and spec.solver == "newton" and (look := self._problem.preview(s, start)):
                self._last = start = look
                yield self._fit(look, spec, None, quick=True)
                # Found once, now, rather than under the hand when a small s first needs it.
                _owner = self._problem.representatives(PREVIEW_ROWS).owner
            iterations = self._problem.solve(s, start=start, **options)
        steps: list[ConvexStep] = []
        for step in iterations:
            steps = [*steps, step] if spec.solver == "newton" else [step]
            yield self._step(step, spec, chosen)
        if spec.solver == "newton":
            self._last = step
        return steps

    def _notes(self, fit: Fit, step: ConvexStep, spec: Convex) -> Iterator[Note]:
        sample, count = self._clusterer.sample, len(fit.centrals)
        if count < (least := spec.k or (spec.between or (1,))[0]):
            yield Clustering.FEW_DISTINCT(asked=least, count=count)
        if fit.structure is Structure.NONE and not (spec.s or spec.k) and count == 1:
            yield Clustering.NO_STRUCTURE()
        if step.preview:
            yield Clustering.FITTED_ON_SAMPLE(rows=len(sample.drawn))
        elif fit.structure and not sample.complete:
            yield Clustering.SOUGHT_ON_SAMPLE(rows=len(sample.drawn))
        if step.gap > spec.tol > 0:
            yield Clustering.STOPPED_SHORT(count=int(step.iteration), gap=float(step.gap))
        if fit.outliers is not None and (strays := int(fit.outliers.sum())):
            yield Clustering.OUTLIERS(count=strays)

    def survey(self) -> Iterator[Survey]:
        search = self._clusterer.search
        chosen = yield from relay(search.choose(), lambda _step: self._survey())
        self._suggested = self._suggested or chosen.counts.alternatives()
        yield self._survey()
        most = min(CHARTED_COUNTS, len(chosen.sample.rows) - 1)
        near = {count + step for count in self._suggested for step in (-2, -1, 0, 1, 2)}
        for count in sorted({*range(most + 1), *near} - {*self._silhouettes}):
            if 1 < count < len(chosen.sample.rows):
                self._silhouettes[count] = chosen.counts.silhouette(count)
        yield self._survey()
        yield from relay(search.explore(*self._range), lambda _step: self._survey())

    @cached_property
    def _range(self) -> tuple[float, float]:
        return self._problem.width_range()

    def _survey(self) -> Survey:
        search, (low, high) = self._clusterer.search, self._range
        widths = sorted(search.counted)
        best: list[tuple[float, int]] = []
        if chosen := search.chosen:
            first, *others = self._suggested or [chosen.counts.suggestion.count]
            best = [(chosen.step.s, first)] + [
                (min(widths, key=lambda s: abs(math.log(search.counted[s] / count))), count)
                for count in others
            ]
            low, high = min(low, chosen.step.s), max(high, chosen.step.s)
        counts = sorted(self._silhouettes)
        return Survey(
            low,
            high,
            positions=tuple(widths),
            heights=tuple(search.counted[s] for s in widths),
            height_name=_("clusters"),
            best=tuple(best),
            sampled=not self._clusterer.sample.complete,
            counts=tuple(counts),
            qualities=tuple(self._silhouettes[count] for count in counts),
            quality_name=_("silhouette"),
        )

    def _step(self, step: ConvexStep, spec: Convex, chosen: Width | None) -> Step:
        figures = {
            history.CRITERION: step.criterion,
            history.COMPOSITE: np.nan,
            history.GAP: step.gap,
            history.CHANGE: step.change,
            "exemplars": len(step.exemplars),
            "largest_weight": float(step.weights.max()),
            history.PREVIEW: step.preview,
        }
        glimpse = partial(self._fit, step, spec, chosen, quick=True)
        return Step(figures, glimpse, step.exemplars, step.weights)

    def _fit(self, step: ConvexStep, spec: Convex, chosen: Width | None, quick: bool) -> Fit:
        found = self._clusterer.partition(step, spec.k, spec.between, chosen=chosen, quick=quick)
        preview = step.preview or found.sampled
        return Fit(
            found.labels,
            found.membership,
            found.centrals,
            step.criterion,
            N_("log-likelihood"),
            step.iteration,
            found.outliers,
            found.model,
            structure=found.structure,
            stability=found.stability,
            convex=ConvexSolution(step.s, step.gap, step.exemplars, step.weights, preview),
            splits=found.splits and Splits(*found.splits),
        )


SOLVER = ConvexSolver
