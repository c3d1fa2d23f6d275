"""Repeated bisection in the pipeline."""

from collections.abc import Iterator

import numpy as np

from explorer.analysis import history
from explorer.analysis.history import Step
from explorer.analysis.methods.base import Solver, Steps, Survey, count_range, with_counts
from explorer.analysis.methods.registry import Bisection
from explorer.analysis.result import Fit, Space, Splits
from explorer.core.bisection.assign import CentroidModel
from explorer.core.bisection.bisector import BisectionStep, Bisector
from explorer.core.groups import by_falling_size, cluster_sizes
from explorer.data.features.encoded import Features
from explorer.language import _
from explorer.monitor import relay


class BisectionSolver(Solver[Bisection]):
    fixed = ("criterion", "effort", "seed")
    model = CentroidModel

    def __init__(self, space: Space, spec: Bisection) -> None:
        super().__init__(space, spec)
        self._bisector = Bisector(
            space.points,
            metric=space.metric,
            criterion=spec.criterion,
            effort=spec.effort,
            seed=spec.seed,
        )
        self._name = self._bisector.criterion.upper().replace("P", "′")

    @staticmethod
    def geometry(features: Features, spec: Bisection) -> tuple[str, int]:
        return spec.metric or ("cosine" if features.of_terms else "euclidean"), 0

    def run(self, spec: Bisection, live: bool) -> Steps:
        yield self._survey()
        steps = self._bisector.run(spec.k, spec.min_gain, spec.between)
        found = yield from relay(steps, self._step)
        return Fit(
            found.labels,
            found.membership,
            found.centrals,
            found.criterion,
            self._name,
            found.iterations,
            model=found.model,
            notes=found.notes,
            splits=Splits(found.split_nodes, found.split_gains, found.cluster_nodes),
        )

    def survey(self) -> Iterator[Survey]:
        yield self._survey()
        self._bisector.suggest()
        yield self._survey()

    def _survey(self) -> Survey:
        gains = tuple(self._bisector.gains)
        counts = tuple(range(2, len(gains) + 2))
        survey = Survey(*count_range(self.space), counts, gains, _("gain of each split"))
        return with_counts(survey, self._bisector.scores, _("fall in gain"))

    def _step(self, step: BisectionStep) -> Step:
        figures = {
            history.CRITERION: step.criterion,
            history.CLUSTERS: step.clusters,
            history.MOVED: step.moved,
            history.SPLIT: step.stage == "split",
        }
        return Step(figures, lambda: self._sketch(step))

    def _sketch(self, step: BisectionStep) -> Fit:
        """The clusters in mid-run: labels alone, with any member standing for its cluster."""
        labels = step.labels()
        order, numbers = by_falling_size(cluster_sizes(labels))
        labels = numbers[labels]
        members = np.zeros(len(order) + 1, np.int64)
        members[labels] = np.arange(len(labels))
        return Fit(labels, np.full(len(labels), np.nan), members[:-1], step.criterion, self._name)


SOLVER = BisectionSolver
