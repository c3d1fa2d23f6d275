"""The main window: a shell that is up at once, while the rest loads behind it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget

from explorer.gui import theme
from explorer.gui.banner import Banner
from explorer.gui.welcome import Welcome
from explorer.gui.widgets import column, holding
from explorer.gui.worker import Workers

if TYPE_CHECKING:
    from explorer.gui.workspace import Workspace

MENUS = ("&File", "&Edit", "&Cluster", "&View", "&Help")
USUAL_SIZE = QSize(1500, 920)
FRAME = QSize(16, 40)  # the title bar and borders, whose size is unknown until the window shows


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.workspace: Workspace | None = None
        self._waiting: Callable[[Workspace], object] | None = None
        self._dark: bool | None = None
        self.set_dark(None)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self.setWindowTitle("Cluster Explorer")
        self.setAcceptDrops(True)
        self.resize(USUAL_SIZE.boundedTo(self.screen().availableSize() - FRAME))

        self.menus = {title[1:]: self.menuBar().addMenu(title) for title in MENUS}
        self.banner = Banner()
        self.pages = QStackedWidget()
        self.pages.addWidget(Welcome(self.browse, self.open))
        self.setCentralWidget(holding(column(self.banner, (self.pages, 1), spacing=0)))
        self.statusBar().setSizeGripEnabled(False)

        self.workers = Workers(self)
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

    def set_dark(self, dark: bool | None) -> None:
        """`None` follows the system."""
        self._dark = dark
        self._apply_theme()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        files = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        self.open(Path(files[0]))

    def closeEvent(self, event: QCloseEvent) -> None:
        self._closing = bool(self.workers.writes())
        if self._closing:
            self.statusBar().showMessage("Closing once the file is written…")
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

    def _apply_theme(self) -> None:
        theme.apply(theme.system_is_dark() if self._dark is None else self._dark)

    def _once_ready(self, act: Callable[[Workspace], object]) -> None:
        if self.workspace:
            act(self.workspace)
        else:
            self._waiting = act
            self.statusBar().showMessage("Starting…", 1500)

    def _load(self) -> None:
        self.workers.submit(
            self,
            "reading",
            lambda: import_module("explorer.gui.workspace"),
            lambda _module: self._builder.start(),
        )

    def _build(self) -> Iterator[bool]:
        from explorer.gui.workspace import Workspace

        workspace = Workspace(self)
        yield from (True for _ in workspace.build())
        self.workspace = workspace
        (self._waiting or Workspace.warm_up)(workspace)

    def _build_a_little(self) -> None:
        if next(self._building, False):
            self._builder.start()
