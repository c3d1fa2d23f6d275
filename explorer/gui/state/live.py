"""A run as the window watches it: the worker's side, which thins steps to the frame rate."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest
from time import monotonic

from explorer.analysis.history import Recording, Step
from explorer.analysis.identities import steady_identities
from explorer.analysis.methods.base import Survey
from explorer.analysis.pipeline import Analysis, Run
from explorer.analysis.result import Fit, Result
from explorer.analysis.settings import Settings

FRAME = 0.033
# The most of the worker's time that goes to pictures of unfinished work.
PICTURE_SHARE = 0.3
BACKGROUND_FRAME = 0.2


@dataclass(frozen=True, eq=False)
class Picture:
    result: Result
    recording: Recording
    final: bool


def watch_run(
    analysis: Analysis, settings: Settings, home: Result | None, previous: Result | None
) -> Iterator[Run | Survey | Picture]:
    run = analysis.start(settings)
    yield run

    def picture(fit: Fit, final: bool) -> Picture:
        result = run.result(fit)
        result = replace(result, identities=steady_identities(result, home, previous))
        _ = result.sizes  # counted here, not on the GUI thread
        return Picture(result, run.history.recording(), final)

    due, survey_due = monotonic() + FRAME, 0.0
    for event in run.steps(live=True):
        now = monotonic()
        if isinstance(event, Survey):
            if now >= survey_due:
                survey_due = now + 3 * FRAME
                yield event
        elif isinstance(event, Fit) or now >= due:
            fit = event if isinstance(event, Fit) else event.fit()
            if isinstance(event, Step):
                run.measure(event, fit)
            yield picture(fit, final=False)
            due = now + max(3 * FRAME, (monotonic() - now) / PICTURE_SHARE)
    assert run.fit is not None
    yield picture(run.fit, final=True)


def follow_up(run: Run) -> Iterator[Survey | Recording]:
    """What can wait until the answer is shown: the slider's survey, and Σ‖D_r‖ per iteration."""
    survey: Survey | None = None
    measured, due = False, 0.0
    work = zip_longest(run.solver.survey(), run.measure_all())
    while True:
        latest = next(work, None)
        if latest:
            survey, measured = latest[0] or survey, measured or latest[1] is not None
        if latest is None or monotonic() >= due:
            if survey:
                yield survey
            if measured:
                yield run.history.recording()
            survey, measured, due = None, False, monotonic() + BACKGROUND_FRAME
        if latest is None:
            return
