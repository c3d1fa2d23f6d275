"""scikit-learn's second opinions in the pipeline."""

from collections.abc import Iterator

from explorer.analysis.methods.base import Solver, Steps, Survey, count_range, with_counts
from explorer.analysis.methods.registry import SecondOpinion
from explorer.analysis.result import Fit, Space
from explorer.analysis.space import dense_components
from explorer.core.rival_models import Centres
from explorer.core.rivals import RIVALS, fit_rival, score_counts
from explorer.data.features.encoded import Features
from explorer.language import _


class RivalSolver(Solver[SecondOpinion]):
    fixed = ("seed",)
    model = Centres

    def __init__(self, space: Space, spec: SecondOpinion) -> None:
        super().__init__(space, spec)
        self._rival = RIVALS[spec.key()]
        self._scores: dict[int, float] | None = None

    @staticmethod
    def geometry(features: Features, spec: SecondOpinion) -> tuple[str, int]:
        return "euclidean", dense_components(features, spec.reduce)

    def run(self, spec: SecondOpinion, live: bool) -> Steps:
        yield self._survey()
        k, between = getattr(spec, "k", None), getattr(spec, "between", None)
        found = fit_rival(spec.key(), self.space.points, k, spec.seed, between)
        if not (k or between):
            self._scores = found.scores
        return Fit(
            found.labels,
            found.membership,
            found.centrals,
            found.criterion,
            found.criterion_name,
            found.iterations,
            model=found.model,
            notes=found.notes,
        )

    def survey(self) -> Iterator[Survey]:
        yield self._survey()
        if self._scores is None and self._rival.takes_count:
            self._scores = score_counts(self.spec.key(), self.space.points, self.spec.seed)
            yield self._survey()

    def _survey(self) -> Survey:
        survey = Survey(*count_range(self.space))
        return with_counts(survey, self._scores, _(self._rival.quality)) if self._scores else survey


SOLVER = RivalSolver
