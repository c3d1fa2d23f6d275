"""Table + settings -> steps -> result. The window and the command both run this."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from explorer.analysis.history import COMPOSITE, History, Step
from explorer.analysis.judging import judged
from explorer.analysis.memory import array_bytes
from explorer.analysis.methods.base import Solver, Steps, Survey
from explorer.analysis.methods.registry import Method, default_method
from explorer.analysis.result import Fit, Result, Space
from explorer.analysis.settings import Settings
from explorer.analysis.space import build_space
from explorer.arrays import Floats, Ints, Matrix
from explorer.core.composites import composite_criterion
from explorer.data.features.build import Features, build_features
from explorer.data.table import Table
from explorer.errors import InputError
from explorer.language import _
from explorer.monitor import finish, relay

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
            fit: Fit = yield from relay(self.solver.run(self.settings.spec(), live), self._record)
            if last := self.history.last:
                self.measure(last, fit)
            self.fit = judged(fit, self.solver.space)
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

    def finished(self, whole_history: bool = False) -> Result:
        """Run to the end. `whole_history` also measures Σ‖D_r‖ at the earlier iterations."""
        fit = finish(self.steps())
        if whole_history:
            list(self.measure_all())
        return self.result(fit)

    @property
    def size(self) -> int:
        return self.history.size + 16 * len(self.features.rows)


class Analysis:
    """The runs on one table. Each stage is redone only when its own settings change."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._features: tuple[object, Features] | None = None
        self._space: tuple[object, Space] | None = None
        self._runs: dict[object, Run] = {}  # the latest last
        # The arrays of the solvers that only kept runs still hold, with their points.
        self._idle: dict[Solver, dict[int, int]] = {}

    def features(self, settings: Settings) -> Features:
        key = _preparation(settings)
        if self._features is None or self._features[0] != key:
            kept = [
                run.features for run in self._runs.values() if _preparation(run.settings) == key
            ]
            rows = settings.within.rows if settings.within else None
            found = kept[-1] if kept else build_features(self.table, settings.features, rows)
            self._features = key, found
        return self._features[1]

    def adopt(self, result: Result) -> None:
        """Carry on from a pinned or saved result, without redoing its features."""
        self._features = _preparation(result.settings), result.features
        self._space = (result.features, result.space.metric, result.space.components), result.space

    def start(self, settings: Settings) -> Run:
        """The run for these settings, which is already finished if it was kept."""
        features = self.features(settings)
        settings = settings.changed(method=settings.method or default_method(features.of_terms))
        key = features, settings.spec()
        if kept := self._runs.get(key):
            run = replace(kept, settings=settings)  # another method's settings may have changed
        else:
            run = Run(self.table, settings, features, self._solver(features, settings.spec()))
        last = next(reversed(self._runs.values()), run)
        if last.solver is not run.solver:
            self._idle[last.solver] = array_bytes(last.solver, last.features.matrix)
        self._runs = {k: old for k, old in self._runs.items() if old.fit and k != key}
        self._forget_oldest(run)
        self._runs[key] = run
        return run

    def _solver(self, features: Features, spec: Method) -> Solver:
        kind = spec.solver_type()
        geometry = kind.geometry(features, spec)
        alike = [
            run
            for run in self._runs.values()
            if run.features is features
            and (run.solver.space.metric, run.solver.space.components) == geometry
        ]
        if alike:
            self._space = (features, *geometry), alike[-1].solver.space
        elif self._space is None or self._space[0] != (features, *geometry):
            self._space = (features, *geometry), build_space(features, *geometry)
        solvers = (run.solver for run in alike if run.solver.serves(spec))
        return next(solvers, None) or kind(self._space[1], spec)

    def _forget_oldest(self, run: Run) -> None:
        in_use = array_bytes(run.solver.space.points, run.features.matrix)
        while True:
            solvers = {kept.solver for kept in self._runs.values()} - {run.solver}
            self._idle = {solver: self._idle[solver] for solver in solvers}
            held = {at: size for arrays in self._idle.values() for at, size in arrays.items()}
            size = sum(held[at] for at in held.keys() - in_use.keys())
            size += sum(kept.size for kept in self._runs.values())
            if len(self._runs) < KEPT_RUNS and size <= KEPT_BYTES:
                return
            del self._runs[next(iter(self._runs))]


def _preparation(settings: Settings) -> object:
    return settings.features, settings.within


def analyse(table: Table, settings: Settings, *, whole_history: bool = False) -> Result:
    return Analysis(table).start(settings).finished(whole_history)


def refit(result: Result, points: Matrix) -> Ints:
    """Cluster other points of the result's space as it was clustered, into as many clusters."""
    spec = result.settings.spec()
    if result.fit.splits or not result.fit.convex:  # the kernel's own groups follow from s alone
        spec = result.settings.changed(k=max(1, result.cluster_count), certify=False).spec()
    solver = spec.solver_type()(Space(points, result.space.metric), spec)
    return finish(solver.run(spec, live=False)).labels


def survey_counts(result: Result) -> Survey | None:
    """Quality against the number of clusters, if the result is one of a series that has it."""
    if result.fit.convex and not result.fit.splits:
        return None
    spec = result.settings.spec()
    surveys = spec.solver_type()(result.space, spec).survey()
    return next((survey for survey in surveys if survey.counts), None)


def assign_rows(result: Result, table: Table) -> tuple[Features, Ints, Floats]:
    """Put another table's rows in the result's clusters, with its scaling and weighting."""
    if result.fit.model is None:
        raise InputError(_("This run did not finish, so it cannot assign rows. Run it again."))
    features = result.features.encoder.encode(table)
    points = result.space.embed(features.matrix)
    labels, membership = result.fit.model.assign(points)
    return features, labels, np.asarray(membership)
