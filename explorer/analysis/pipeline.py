"""Table + settings -> steps -> result. The window and the command both run this."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from explorer.analysis.history import COMPOSITE, History, Step
from explorer.analysis.methods.base import Solver, Steps, Survey, relay
from explorer.analysis.methods.registry import METHODS, default_method
from explorer.analysis.result import Fit, Result, Space
from explorer.analysis.settings import Settings
from explorer.analysis.space import build_space
from explorer.arrays import Floats, Ints, Matrix
from explorer.core.composites import composite_criterion
from explorer.data.features.build import Features, build_features
from explorer.data.table import Table
from explorer.errors import InputError
from explorer.language import _
from explorer.monitor import finish

# Finished runs are kept, so that going back is instant, until they take this many bytes.
KEPT_BYTES = 200_000_000
KEPT_RUNS = 200


@dataclass(eq=False)
class Run:
    """One clustering, from its first step to its result."""

    table: Table
    settings: Settings
    features: Features
    solver: Solver
    history: History = field(default_factory=History)
    fit: Fit | None = None  # once finished

    def steps(self, live: bool = False) -> Steps:
        """Cluster, recording each step, unless that is done already."""
        if self.fit is None:
            self.history = History()
            fit: Fit = yield from relay(self.solver.run(self.settings, live), self._record)
            if last := self.history.last:
                self.measure(last, fit)
            self.fit = fit
        return self.fit

    def _record(self, event: Step | Survey | Fit) -> Step | Survey | Fit:
        if isinstance(event, Step):
            self.history.add(event)
        return event

    def measure(self, step: Step, fit: Fit) -> None:
        """Add Σ‖D_r‖ to a step's figures. It needs the step's labels, so it is done on demand."""
        if COMPOSITE in step.figures:
            step.figures[COMPOSITE] = composite_criterion(self.solver.space.points, fit.labels)

    def measure_all(self) -> Iterator[Step]:
        for step in self.history.lacking(COMPOSITE):
            self.measure(step, step.fit())
            yield step

    def result(self, fit: Fit) -> Result:
        space, columns = self.solver.space, self.history.columns()
        return Result(self.table, self.settings, self.features, space, fit, columns)

    @property
    def size(self) -> int:
        return self.history.size + 16 * len(self.features.rows)


class Analysis:
    """The runs on one table. Each stage is redone only when its own settings change."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._features: tuple[object, Features] | None = None
        self._space: tuple[object, Space] | None = None
        self._solver: tuple[object, Solver] | None = None
        self._runs: dict[Settings, Run] = {}

    def features(self, settings: Settings) -> Features:
        key = (settings.features, settings.within)
        if self._features is None or self._features[0] != key:
            rows = settings.within.rows if settings.within else None
            self._features = key, build_features(self.table, settings.features, rows)
            self._space = self._solver = None
        return self._features[1]

    def adopt(self, result: Result) -> None:
        """Carry on from a pinned or saved result, without redoing its features."""
        if self._features is None or self._features[1] is not result.features:
            self._features = (result.settings.features, result.settings.within), result.features
            self._space = (result.space.metric, result.space.components), result.space
            self._solver = None

    def start(self, settings: Settings) -> Run:
        """The run for these settings, which is already finished if it was kept."""
        features = self.features(settings)
        settings = replace(settings, method=settings.method or default_method(features.of_terms))
        solver = self._solver_for(features, settings)
        run = self._runs.pop(settings, None) or Run(self.table, settings, features, solver)
        self._runs = {key: kept for key, kept in self._runs.items() if kept.fit is not None}
        while (
            len(self._runs) >= KEPT_RUNS
            or sum(kept.size for kept in self._runs.values()) > KEPT_BYTES
        ):
            del self._runs[next(iter(self._runs))]
        self._runs[settings] = run
        return run

    def _solver_for(self, features: Features, settings: Settings) -> Solver:
        kind = solver_type(settings)
        geometry = kind.geometry(features, settings)
        if self._space is None or self._space[0] != geometry:
            self._space = geometry, build_space(features, *geometry)
        key = (settings.method, geometry, *(getattr(settings, name) for name in kind.fixed))
        if self._solver is None or self._solver[0] != key:
            self._solver = key, kind(self._space[1], settings)
            self._runs.clear()
        return self._solver[1]


def solver_type(settings: Settings) -> type[Solver]:
    assert settings.method is not None
    return METHODS[settings.method].solver


def analyse(table: Table, settings: Settings, *, whole_history: bool = False) -> Result:
    """Run to the end. `whole_history` also measures Σ‖D_r‖ at the earlier iterations."""
    run = Analysis(table).start(settings)
    fit = finish(run.steps())
    if whole_history:
        list(run.measure_all())
    return run.result(fit)


def refit(result: Result, points: Matrix) -> Ints:
    """Cluster other points of the result's space as it was clustered: same s, or same k."""
    fit = result.fit
    settings = replace(result.settings, s=fit.s, k=max(1, result.cluster_count), min_gain=None)
    solver = solver_type(settings)(Space(points, result.space.metric), settings)
    return finish(solver.run(settings, live=False)).labels


def assign_rows(result: Result, table: Table) -> tuple[Features, Ints, Floats]:
    """Put another table's rows in the result's clusters, with its scaling and weighting."""
    if result.fit.model is None:
        raise InputError(_("This run did not finish, so it cannot assign rows. Run it again."))
    features = result.features.encoder.encode(table)
    points = result.space.embed(features.matrix)
    labels, membership = result.fit.model.assign(points)
    return features, labels, np.asarray(membership)
