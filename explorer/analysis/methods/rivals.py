"""scikit-learn's second opinions in the pipeline."""

from collections.abc import Iterator

from explorer.analysis.methods.base import Solver, Steps, Survey, count_range
from explorer.analysis.result import Fit
from explorer.analysis.settings import Settings
from explorer.analysis.space import dense_components
from explorer.core.rival_models import Centres
from explorer.core.rivals import fit_rival
from explorer.data.features.encoded import Features


class RivalSolver(Solver):
    model = Centres

    @staticmethod
    def geometry(features: Features, settings: Settings) -> tuple[str, int]:
        return "euclidean", dense_components(features, settings.reduce)

    def run(self, settings: Settings, live: bool) -> Steps:
        assert settings.method is not None
        yield from self.survey()
        found = fit_rival(settings.method, self.space.points, settings.k, settings.seed)
        return Fit(
            found.labels,
            found.membership,
            found.centrals,
            found.criterion,
            found.criterion_name,
            found.iterations,
            model=found.model,
            notes=tuple(found.notes),
        )

    def survey(self) -> Iterator[Survey]:
        yield Survey(*count_range(self.space))


SOLVER = RivalSolver
