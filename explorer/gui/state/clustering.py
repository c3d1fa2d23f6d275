"""The run in flight and its latest picture."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from explorer.analysis.history import Recording
from explorer.analysis.methods.base import Survey
from explorer.analysis.naming import NamedRows, with_names
from explorer.analysis.pipeline import Analysis, Run
from explorer.analysis.result import Result, Space
from explorer.analysis.settings import Settings
from explorer.data.features.encoded import Features
from explorer.gui.banner import explain
from explorer.gui.state.live import Picture, follow_up, watch_run
from explorer.gui.worker import Workers
from explorer.language import _
from explorer.monitor import Cancelled


class Clustering(QObject):
    changed = Signal()  # the points, the shown result, or whether it is settled
    recording_changed = Signal()
    survey_changed = Signal()
    started = Signal()
    stopped = Signal()  # by the user

    def __init__(self, workers: Workers) -> None:
        super().__init__(workers)
        self._workers = workers
        self._analysis: Analysis | None = None
        self._run: Run | None = None
        self._names: tuple[NamedRows, ...] = ()
        self._home: Result | None = None
        self.features: Features | None = None
        self.space: Space | None = None
        self.result: Result | None = None
        self.frame: Result | None = None  # an earlier iteration, while it is played back
        self.recording = Recording({})
        self.survey: Survey | None = None
        self.surveyed: str | None = None  # the method that the survey is of
        self.running = False
        self.answered = True  # whether `result` comes from the latest request
        self.final = False  # whether `result` ran to its end
        self.problem = ""

    @property
    def shown(self) -> Result | None:
        return self.frame or self.result

    @property
    def settled(self) -> Result | None:
        """The result, once it is finished and on show. The explaining views wait for it."""
        return self.result if self.final and not self.running and not self.frame else None

    def reset(self, analysis: Analysis) -> None:
        self._halt()
        self._analysis = analysis
        self._clear("")

    def request(self, settings: Settings, analysis: Analysis | None = None) -> None:
        """Cancel the run in flight and start another."""
        self._analysis = analysis or self._analysis
        assert self._analysis is not None
        self._halt()
        self.running, self.answered, self.problem = True, False, ""
        work = partial(watch_run, self._analysis, settings, self._home, self.result)
        self._workers.submit(
            self, "clustering", work, self._receive, fail=self._fail, title=_("Clustering")
        )
        self.changed.emit()

    def present(self, result: Result) -> None:
        """Show a pinned or saved result as it was, without clustering again."""
        analysis = self._analysis
        assert analysis is not None
        self._halt()
        self.features, self.space, self.problem = result.features, result.space, ""
        identities = result.identities or tuple(range(result.cluster_count))
        self._home, self.survey = replace(result, identities=identities), None
        self.surveyed = result.settings.method
        self.survey_changed.emit()
        self._show(Picture(self._home, Recording(dict(result.history)), final=True))

        def resume() -> object:
            analysis.adopt(result)
            return follow_up(analysis.start(result.settings))

        self._workers.submit(self, "clustering", resume, self._receive)

    def set_names(self, names: tuple[NamedRows, ...]) -> None:
        self._names = names
        if self.result:
            self.result = with_names(self.result, names)
            self.frame = self.frame and replace(self.frame, names=self.result.names)
            self.changed.emit()

    def show_frame(self, frame: Result | None) -> None:
        if frame is not self.frame:
            self.frame = frame
            self.changed.emit()

    def _halt(self) -> None:
        self._workers.drop(self)
        self._run, self.frame, self.running = None, None, False
        self.started.emit()

    def _receive(self, event: Run | Survey | Picture | Recording) -> None:
        if isinstance(event, Run):
            self._begin(event)
        elif isinstance(event, Survey):
            if event != self.survey:  # every run begins by sending it again
                self.survey = event
                self.survey_changed.emit()
        elif isinstance(event, Recording):
            assert self.result is not None
            self.recording, self.result = event, replace(self.result, history=event.columns)
            self.recording_changed.emit()
        else:
            self._show(event)
            if event.final and self._run:
                work = partial(follow_up, self._run)
                self._workers.submit(self, "clustering", work, self._receive)

    def _begin(self, run: Run) -> None:
        self._run, self.surveyed = run, run.settings.method
        same_method = self.result is not None and self.result.settings.method == run.settings.method
        if run.solver.space is self.space and same_method:
            return
        if run.features is not self.features:
            self._home = None
        # The last picture is of other points or another method: it must not stand for this run.
        self.features, self.space = run.features, run.solver.space
        self.result, self.survey, self.recording = None, None, Recording({})
        self._announce()

    def _show(self, picture: Picture) -> None:
        self.result, self.recording = with_names(picture.result, self._names), picture.recording
        self.answered, self.final, self.running = True, picture.final, not picture.final
        if picture.final and self._home is None:
            self._home = picture.result
        self.changed.emit()
        self.recording_changed.emit()

    def _fail(self, error: BaseException) -> None:
        self.running = False
        if isinstance(error, Cancelled):
            self.problem = "" if self.result else _("Cancelled. Press F5 to cluster again.")
            self.stopped.emit()
            self.answered = True
            self.changed.emit()
        else:
            self._halt()
            self._clear(explain(error))

    def _clear(self, problem: str) -> None:
        self.features = self.space = self.result = self.frame = self._home = self.survey = None
        self.recording, self.problem = Recording({}), problem
        self.answered, self.final = True, False
        self._announce()

    def _announce(self) -> None:
        self.changed.emit()
        self.recording_changed.emit()
        self.survey_changed.emit()
