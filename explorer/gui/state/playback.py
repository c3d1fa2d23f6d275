"""The playhead over a run's iterations."""

from dataclasses import replace

from PySide6.QtCore import QObject, QTimer, Signal

from explorer.analysis.explain.compare import inherit_identities
from explorer.analysis.history import Frame
from explorer.analysis.result import Result
from explorer.gui.state.clustering import Clustering
from explorer.gui.worker import Workers

# A run plays in about this long, within these times a frame.
RUN_MILLISECONDS = 6000
FRAME_MILLISECONDS = (33, 400)


class Playback(QObject):
    moved = Signal()

    def __init__(self, workers: Workers, clustering: Clustering) -> None:
        super().__init__(workers)
        self._workers, self._clustering = workers, clustering
        self.iteration: int | None = None  # None follows the run to its end
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._advance)
        self._waiting = False
        clustering.started.connect(self.to_end)

    @property
    def frames(self) -> tuple[Frame, ...]:
        return self._clustering.recording.frames

    @property
    def position(self) -> int:
        """The playhead's index among the frames, which thin out as a long run grows."""
        if self.iteration is None:
            return len(self.frames) - 1
        return sum(frame.iteration <= self.iteration for frame in self.frames) - 1

    @property
    def playing(self) -> bool:
        """Replaying, or following a run in flight."""
        return self._timer.isActive() or (self._clustering.running and self.iteration is None)

    def toggle(self) -> None:
        if self.playing:
            self.seek(self.position)
        elif len(self.frames) > 1:
            quickest, slowest = FRAME_MILLISECONDS
            self._timer.start(max(quickest, min(slowest, RUN_MILLISECONDS // len(self.frames))))
            self._go(0 if self.iteration is None else self.position)

    def seek(self, position: int) -> None:
        self._timer.stop()
        self._go(position)

    def step(self, distance: int) -> None:
        self.seek(self.position + distance)

    def to_end(self) -> None:
        self._timer.stop()
        self._workers.drop(self)
        self.iteration, self._waiting = None, False
        self._clustering.show_frame(None)
        self.moved.emit()

    def _advance(self) -> None:
        if not self._waiting:
            self._go(self.position + 1)

    def _go(self, position: int) -> None:
        last = len(self.frames) - 1
        outgoing = last < 0 or not self._clustering.answered
        if outgoing or (position >= last and not self._clustering.running):
            self.to_end()
            return
        self.iteration = self.frames[max(0, min(position, last))].iteration
        self.moved.emit()
        if not self._waiting:  # or a quick hand would cancel every frame before it shows
            self._fetch()

    def _fetch(self) -> None:
        frame, latest = self.frames[self.position], self._clustering.result
        assert latest is not None

        def picture() -> Result:
            result = replace(latest, fit=frame.step.fit(), identities=())
            return replace(result, identities=inherit_identities(latest, result, latest.identities))

        def show(result: Result) -> None:
            self._waiting = False
            self._clustering.show_frame(result)
            if self.frames[self.position].iteration != frame.iteration:
                self._fetch()

        def fail(error: BaseException) -> None:
            self.to_end()
            self._workers.failed.emit(error)

        self._waiting = True
        self._workers.submit(self, "views", picture, show, fail=fail)
