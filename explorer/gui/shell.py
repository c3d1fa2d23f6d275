"""The window's frame: what is there before any file is, and what the rest reports to."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from explorer.gui import theme
from explorer.gui.banner import Banner
from explorer.gui.widgets import column, holding
from explorer.gui.worker import Workers
from explorer.language import _

USUAL_SIZE = QSize(1500, 920)
FRAME = QSize(16, 40)  # the title bar and borders, whose size is unknown until the window shows


class Shell(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.set_dark(None)
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)
        self.setWindowTitle("Cluster Explorer")
        self.resize(USUAL_SIZE.boundedTo(self.screen().availableSize() - FRAME))
        titles = _("&File"), _("&Edit"), _("&Cluster"), _("&View"), _("&Help")
        self.menus = [self.menuBar().addMenu(title) for title in titles]
        self.banner, self.pages, self.workers = Banner(), QStackedWidget(), Workers(self)
        self.setCentralWidget(holding(column(self.banner, (self.pages, 1), spacing=0)))
        self.statusBar().setSizeGripEnabled(False)

    def tell(self, message: str) -> None:
        self.statusBar().showMessage(message, 4000)

    def set_dark(self, dark: bool | None) -> None:
        """`None` follows the system."""
        self._dark = dark
        self._apply_theme()

    def _apply_theme(self) -> None:
        theme.apply(self._dark)
