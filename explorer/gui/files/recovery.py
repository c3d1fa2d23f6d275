"""Keeps unsaved names and pins on disk, and offers them back after a crash."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from uuid import uuid4

from PySide6.QtCore import QLockFile, QObject, QTimer

from explorer.gui.banner import explain
from explorer.gui.files.opening import Opener
from explorer.gui.places import state_folder
from explorer.gui.shell import Shell
from explorer.gui.state.session import Session
from explorer.language import _
from explorer.outputs.project import SUFFIX, Project, save_project

DELAY_MILLISECONDS = 400


def _lock(copy: Path) -> QLockFile:
    lock = QLockFile(str(copy.with_suffix(".lock")))
    lock.setStaleLockTime(0)  # stale only when its process is gone
    return lock


def _remove(copy: Path) -> None:
    with suppress(OSError):
        copy.unlink()


class Recovery(QObject):
    def __init__(self, session: Session, window: Shell, opener: Opener) -> None:
        super().__init__(window)
        self._session, self._window, self._opener = session, window, opener
        self._folder = state_folder() / "unsaved"
        self._copy = self._folder / f"{uuid4().hex}{SUFFIX}"
        self._held = _lock(self._copy)
        self._kept: object = None
        self._timer = QTimer(self, singleShot=True, interval=DELAY_MILLISECONDS)
        self._timer.timeout.connect(self._keep)
        session.edited.connect(self._timer.start)
        if self.orphans():
            message = _("Cluster Explorer closed with names or pinned runs that were not saved.")
            window.banner.say(message, (_("Restore them"), self.restore), lasting=True)

    def orphans(self) -> list[Path]:
        """The copies whose windows are gone, oldest first."""
        # A name with a leading dot is a write in progress, or one that the crash cut short.
        copies = (copy for copy in self._folder.glob(f"[!.]*{SUFFIX}") if _lock(copy).tryLock(0))
        try:
            return sorted(copies, key=lambda copy: copy.stat().st_mtime)
        except OSError:
            return []

    def restore(self) -> None:
        for orphan in self.orphans()[-1:]:
            self._opener.restore(orphan, partial(self._adopt, orphan))

    def discard(self) -> None:
        for orphan in (*self.orphans(), *self._folder.glob(".*")):
            _remove(orphan)

    def close(self) -> None:
        self._timer.stop()
        _remove(self._copy)
        self._held.unlock()

    def _adopt(self, orphan: Path) -> None:
        self._held.tryLock(0)
        with suppress(OSError):  # it is then offered again
            orphan.replace(self._copy)

    def _keep(self) -> None:
        session = self._session
        work = (session.table, session.work) if session.unsaved else None
        if work != self._kept:
            self._kept = work
            job = partial(self._write, session.project()) if work else partial(_remove, self._copy)
            session.workers.submit(self, "writing", job, lambda _done: None, fail=self._unkept)

    def _unkept(self, error: BaseException) -> None:
        message = _("No copy of your work could be kept against a crash, so save it soon. {cause}")
        self._window.banner.say(message.format(cause=explain(error)))

    def _write(self, project: Project) -> None:
        # The copy holds the user's data, so only they may read it.
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self._held.isLocked():
            self._held.tryLock(0)
        save_project(project, self._copy)
