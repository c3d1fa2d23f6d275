"""The real window, with a heartbeat that measures how long its event loop stalls."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtWidgets import QApplication

from benchmarks.generated import FOLDER
from explorer.gui.app import share_interpreter
from explorer.gui.window import MainWindow


class Driver:
    def __init__(self) -> None:
        os.environ["CLUSTER_EXPLORER_STATE"] = str(FOLDER)
        if not QApplication.instance():
            QApplication.setStyle("Fusion")
            share_interpreter(QApplication([]))
        self.window = MainWindow()
        self.window.resize(1280, 720)
        self.window.show()
        self._beat, self._stall = time.perf_counter(), 0.0
        self._heart = QTimer(self.window, interval=2, timerType=Qt.TimerType.PreciseTimer)
        self._heart.timeout.connect(self._beaten)
        self._heart.start()
        self.until(lambda: self.window.workspace)
        self.space = self.window.workspace
        self.session, self.workers = self.space.session, self.window.workers
        self.clustering = self.session.clustering

    def _beaten(self) -> None:
        now = time.perf_counter()
        self._beat, self._stall = now, max(self._stall, now - self._beat)

    def longest_stall(self) -> float:
        """In milliseconds, since this was last asked."""
        stall, self._stall, self._beat = self._stall, 0.0, time.perf_counter()
        return 1000 * stall

    def until(self, done: Callable[[], object], limit: float = 300) -> float:
        """Run the event loop until `done`, or for `limit` seconds, and give the time taken."""
        start, loop, poll = time.perf_counter(), QEventLoop(), QTimer(interval=2)
        poll.timeout.connect(
            lambda: (done() or time.perf_counter() > start + limit) and loop.quit()
        )
        poll.start()
        loop.exec()
        poll.stop()
        return time.perf_counter() - start

    def pause(self, seconds: float) -> None:
        self.until(lambda: False, seconds)

    def timed(
        self, act: Callable[[], object], done: Callable[[], object], limit: float = 300
    ) -> float:
        """Seconds from an action until it is done and painted."""
        start = time.perf_counter()
        act()
        self.until(done, limit)
        QApplication.processEvents()
        return time.perf_counter() - start

    def drawn(self) -> bool:
        """Whether the map shows clusters from the latest request."""
        scene = self.space.map.plot.content
        return bool(self.clustering.answered and scene and scene.result)

    def rested(self) -> bool:
        return not self.workers.shown() and not self.workers.busy("views")

    def open(self, path: Path) -> float:
        return self.timed(
            lambda: self.window.open(path),
            lambda: not self.workers.busy("reading") and self.drawn(),
        )

    def do(self, name: str) -> None:
        self.window.commands[name].trigger()

    def close(self) -> float:
        """Seconds until the window is gone and its threads have ended."""
        start = time.perf_counter()
        self.session.saved_work = self.session.work
        self.window.close()
        self.workers.wait(60_000)
        self._heart.stop()
        return time.perf_counter() - start
