"""Long-lived threads that run jobs, and deliver only the newest job's answers."""

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from queue import SimpleQueue
from time import monotonic
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal, Slot

from explorer.errors import InputError
from explorer.language import _
from explorer.monitor import Cancelled, watched

# macOS gives a thread 512 KB, which OpenBLAS overflows.
STACK_BYTES = 16 * 1024 * 1024
PROGRESS_INTERVAL = 0.1
NICENESS = 5  # any more would starve the workers when other programs are busy
# A lane's jobs run in turn, so each kind of wait has its own: no export delays the slider.
LANES = ("clustering", "views", "slow", "reading", "writing")


@dataclass(eq=False)
class Job:
    key: object
    lane: str
    work: Callable[[], Any]  # gives an answer, or an iterator of answers
    receive: Callable[[Any], None]
    fail: Callable[[BaseException], None] | None
    title: str  # shown while it runs; none for background work
    activity: str = ""
    fraction: float | None = None
    cancelled: bool = False


class _Lane(QThread):
    answered = Signal(object, object)
    progressed = Signal()
    ended = Signal(object, object)

    def __init__(self, name: str, parent: QObject) -> None:
        super().__init__(parent)
        self.setObjectName(name)
        self.setStackSize(STACK_BYTES)
        self.jobs: SimpleQueue[Job | None] = SimpleQueue()

    def run(self) -> None:
        # With every core busy, painting must come first. Linux ignores Qt's priorities, but keeps
        # a niceness per thread, which the pool's threads inherit.
        if sys.platform == "linux":
            os.nice(NICENESS)
        while job := self.jobs.get():
            try:
                self._perform(job)
            except (Exception, Cancelled) as error:
                self.ended.emit(job, error)
            else:
                self.ended.emit(job, None)
            del job  # an idle lane must not keep a closed file's data alive

    def _perform(self, job: Job) -> None:
        told = monotonic()

        def watch(activity: str | None = None, fraction: float | None = None) -> None:
            nonlocal told
            if job.cancelled:
                raise Cancelled
            if activity:
                job.activity, job.fraction = activity, fraction
                if monotonic() - told > PROGRESS_INTERVAL:
                    told = monotonic()
                    self.progressed.emit()

        with watched(watch):
            watch()
            answers = job.work()
            for answer in answers if isinstance(answers, Iterator) else [answers]:
                watch()
                self.answered.emit(job, [answer])  # boxed, or Qt would convert it


class Workers(QObject):
    """Runs jobs. A new job cancels the one with its key, whose answers are then dropped."""

    changed = Signal()
    failed = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._jobs: dict[object, Job] = {}
        self._closed = False
        self._lanes = {name: _Lane(name, self) for name in LANES}
        for lane in self._lanes.values():
            lane.answered.connect(self._deliver)
            lane.progressed.connect(self.changed)
            lane.ended.connect(self._retire)
            lane.start(QThread.Priority.LowPriority)

    def submit(
        self,
        key: object,
        lane: str,
        work: Callable[[], Any],
        receive: Callable[[Any], None],
        *,
        fail: Callable[[BaseException], None] | None = None,
        title: str = "",
    ) -> None:
        """`fail` hears of errors and of Cancel; without it, errors go to `failed`."""
        if self._closed:
            return
        self.drop(key)
        self._jobs[key] = job = Job(key, lane, work, receive, fail, title)
        self._lanes[lane].jobs.put(job)
        self.changed.emit()

    def drop(self, key: object) -> None:
        """Cancel a job that is no longer wanted. This never waits."""
        if job := self._jobs.pop(key, None):
            job.cancelled = True
            self.changed.emit()

    def cancel_shown(self) -> None:
        """The user's Cancel: stop the jobs whose progress shows, and tell their owners."""
        for job in self.shown():
            if job.lane == "writing":
                self.failed.emit(InputError(_("{task} was cancelled.").format(task=job.title)))
            self.drop(job.key)
            if job.fail:
                job.fail(Cancelled())

    def shown(self) -> list[Job]:
        """Writes come to the fore only alone, so a Cancel meant for a run does not lose a file."""
        writes = self.writes()
        return [job for job in self._jobs.values() if job.title and job not in writes] or writes

    def writes(self) -> list[Job]:
        """The files that the user asked for and that are not written yet."""
        return [job for job in self._jobs.values() if job.title and job.lane == "writing"]

    def busy(self, lane: str | None = None) -> bool:
        return any(lane in (None, job.lane) for job in self._jobs.values())

    def close(self) -> None:
        self._closed = True
        for key in list(self._jobs):
            self.drop(key)
        for lane in self._lanes.values():
            lane.jobs.put(None)

    def wait(self, milliseconds: int) -> bool:
        """After `close`: whether the threads have ended. A write always gets to tidy up."""
        self._lanes["writing"].wait()
        deadline = monotonic() + milliseconds / 1000
        return all(
            lane.wait(max(0, round(1000 * (deadline - monotonic()))))
            for lane in self._lanes.values()
        )

    @Slot(object, object)
    def _deliver(self, job: Job, box: list[Any]) -> None:
        if not job.cancelled:
            job.receive(box[0])

    @Slot(object, object)
    def _retire(self, job: Job, error: BaseException | None) -> None:
        if job.cancelled:
            return
        del self._jobs[job.key]
        if error:
            (job.fail or self.failed.emit)(error)
        self.changed.emit()
