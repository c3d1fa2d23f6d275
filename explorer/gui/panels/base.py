"""The base of the views that explain a finished result."""

from collections.abc import Callable
from typing import Any, TypeAlias
from weakref import WeakKeyDictionary

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QStackedLayout, QWidget

from explorer.analysis.explain.profiles import Profiles, profiles
from explorer.analysis.result import Fit, Result
from explorer.gui.banner import explain
from explorer.gui.plots.base import Plot
from explorer.gui.state.session import Session
from explorer.gui.widgets import holding, label
from explorer.language import _

# While the hand is on the slider, these views wait for it to rest.
REST_MILLISECONDS = 120

Work: TypeAlias = Callable[[], Any] | str

_profiles: WeakKeyDictionary[Fit, Profiles] = WeakKeyDictionary()


def shared_profiles(result: Result) -> Profiles:
    if result.fit not in _profiles:
        _profiles[result.fit] = profiles(result)
    return _profiles[result.fit]


class ResultPanel(QWidget):
    """Works in the background, only while visible, and never shows another result's answer."""

    activity = ""  # the progress line while it works
    lane = "slow"

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.notice = label(style="muted", wrap=True)
        self.notice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.notice.setMargin(12)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(self.notice)
        self._stamp: object = None
        self._rest = QTimer(self, singleShot=True, interval=REST_MILLISECONDS)
        self._rest.timeout.connect(self._start)
        session.clustering.changed.connect(self._result_changed)
        session.table_changed.connect(self.forget)

    @property
    def ready(self) -> bool:
        return self._pages.currentIndex() == 1

    @property
    def plot(self) -> Plot | None:
        """What "Save plot" saves."""
        return None

    def set_content(self, layout: QLayout) -> None:
        self._pages.addWidget(holding(layout))

    def inputs(self) -> object:
        """Whatever else, besides the result, the answer depends on."""
        return None

    def work(self, result: Result) -> Work:
        """The job for the worker, or the reason that there is nothing to show."""
        raise NotImplementedError

    def present(self, result: Result, answer: Any) -> None:
        raise NotImplementedError

    def forget(self) -> None:
        """Let go of the last file, which a hidden view would otherwise keep in memory."""

    def refresh(self) -> None:
        if self._outdated():
            self._start()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh()

    def _current_stamp(self) -> object:
        result = self.session.clustering.settled
        return result and (result.fit, result.identities, result.names, self.inputs())

    def _outdated(self) -> bool:
        return self._stamp is None or self._stamp != self._current_stamp()

    def _result_changed(self) -> None:
        if self._outdated():
            self._stamp = None
            self.session.workers.drop(self)
            clustering = self.session.clustering
            if clustering.frame:
                self.say(_("This waits for the last iteration."))
            elif clustering.running or clustering.settled:
                self.say(_("Working…"))
            else:
                self.say(_("There is no finished result."))
            self._rest.start()

    def _start(self) -> None:
        result = self.session.clustering.settled
        if not (result and self.isVisible() and self._outdated()):
            return
        self._stamp = self._current_stamp()
        work = self.work(result)
        if isinstance(work, str):
            self.session.workers.drop(self)
            self.say(work)
            return

        def show(answer: Any) -> None:
            self._pages.setCurrentIndex(1)
            self.present(result, answer)

        def fail(error: BaseException) -> None:
            self._stamp = None
            self.say(explain(error))

        self.session.workers.submit(
            self, self.lane, work, show, fail=fail, title=self.activity and _(self.activity)
        )

    def say(self, text: str) -> None:
        self.notice.setText(text)
        self._pages.setCurrentIndex(0)
