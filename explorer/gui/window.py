"""The main window: a shell that is up at once, while the rest loads behind it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

from explorer.gui.shell import Shell
from explorer.gui.welcome import Welcome
from explorer.language import _

if TYPE_CHECKING:
    from explorer.gui.workspace import Workspace


class MainWindow(Shell):
    def __init__(self) -> None:
        super().__init__()
        self.workspace: Workspace | None = None
        self._waiting: Callable[[Workspace], object] | None = None
        self.setAcceptDrops(True)
        self.pages.addWidget(Welcome(self.browse, self.open))
        self._closing = False
        self.workers.failed.connect(self._fail)
        self.workers.changed.connect(self._close_if_due)
        self._builder = QTimer(self, singleShot=True)
        self._builder.timeout.connect(self._build_a_little)
        self._building = self._build()
        QTimer.singleShot(30, self, self._load)  # after the first paint

    def open(self, path: Path) -> None:
        self._once_ready(lambda workspace: workspace.opener.open(path))

    def browse(self) -> None:
        self._once_ready(lambda workspace: workspace.opener.browse())

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        files = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        self.open(Path(files[0]))

    def closeEvent(self, event: QCloseEvent) -> None:
        self._closing = bool(self.workers.writes())
        if self._closing:
            self.statusBar().showMessage(_("Closing once the file is written…"))
        if self._closing or (self.workspace and not self.workspace.saver.may_leave(self.close)):
            event.ignore()
            return
        self._builder.stop()
        self.workers.close()
        self.workers.wait(0)
        if self.workspace:
            self.workspace.shut()

    def _close_if_due(self) -> None:
        if self._closing and not self.workers.writes():
            self._closing = False
            self.statusBar().clearMessage()
            if not QApplication.activeModalWidget():  # a write may end in a question
                self.close()

    def _fail(self, error: BaseException) -> None:
        self._closing = False  # the user must hear of a file that was not written
        self.statusBar().clearMessage()
        self.banner.report(error)

    def _once_ready(self, act: Callable[[Workspace], object]) -> None:
        if self.workspace:
            act(self.workspace)
        else:
            self._waiting = act
            self.tell(_("Starting…"))

    def _load(self) -> None:
        self.workers.submit(
            self,
            "reading",
            lambda: import_module("explorer.gui.menus"),
            lambda _module: self._builder.start(),
        )

    def _build(self) -> Iterator[bool]:
        from explorer.gui.menus import Menus
        from explorer.gui.workspace import Workspace

        workspace = Workspace(self)
        yield from (True for _pause in workspace.build())
        self.commands = Menus(workspace).actions
        self.workspace = workspace
        (self._waiting or Workspace.warm_up)(workspace)

    def _build_a_little(self) -> None:
        if next(self._building, False):
            self._builder.start()
