"""scikit-learn's second opinions in the pipeline."""

from collections.abc import Iterator

from explorer.analysis.methods.base import Solver, Steps, Survey, count_range
from explorer.analysis.methods.registry import SecondOpinion
from explorer.analysis.result import Fit
from explorer.analysis.space import dense_components
from explorer.core.rival_models import Centres
from explorer.core.rivals import fit_rival
from explorer.data.features.encoded import Features


class RivalSolver(Solver[SecondOpinion]):
    model = Centres

    @staticmethod
    def geometry(features: Features, spec: SecondOpinion) -> tuple[str, int]:
        return "euclidean", dense_components(features, spec.reduce)

    def run(self, spec: SecondOpinion, live: bool) -> Steps:
        yield from self.survey()
        found = fit_rival(spec.key(), self.space.points, getattr(spec, "k", None), spec.seed)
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
        yield Survey(*count_range(self.space))


SOLVER = RivalSolver
