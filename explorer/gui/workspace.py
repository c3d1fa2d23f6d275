"""Where the panels sit, once a file is open."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QSizePolicy,
    QSplitter,
    QStackedWidget,
    QTabBar,
    QTabWidget,
    QToolBar,
    QWidget,
)

from explorer.gui.files.exporting import Exporter
from explorer.gui.files.opening import Opener
from explorer.gui.files.recovery import Recovery
from explorer.gui.files.saving import Saver
from explorer.gui.panels.base import ResultPanel
from explorer.gui.panels.clusters import ClusterList
from explorer.gui.panels.columns import ColumnsPanel
from explorer.gui.panels.compare import ComparePanel
from explorer.gui.panels.convergence import ConvergencePanel, Transport
from explorer.gui.panels.dial import Dial
from explorer.gui.panels.map import MapPanel
from explorer.gui.panels.matrices import ClassesPanel, HeatMapPanel
from explorer.gui.panels.options import OptionsPanel
from explorer.gui.panels.profile import ProfilePanel
from explorer.gui.panels.quality import QualityPanel
from explorer.gui.panels.rows import RowsPanel
from explorer.gui.panels.runs import RunsPanel
from explorer.gui.panels.scope import ScopeBar
from explorer.gui.panels.status import Status
from explorer.gui.panels.tree import TreePanel
from explorer.gui.plots.base import Plot
from explorer.gui.shell import Shell
from explorer.gui.state.session import Session
from explorer.gui.warm_up import share_compiling, warm_up
from explorer.gui.widgets import column, holding, row
from explorer.language import _


def _split(way: Qt.Orientation, *parts: tuple[QWidget, int, int]) -> QSplitter:
    """Each part with its first size and its share of any more room."""
    splitter = QSplitter(way, childrenCollapsible=False, handleWidth=5)
    for index, (widget, _size, stretch) in enumerate(parts):
        splitter.addWidget(widget)
        splitter.setStretchFactor(index, stretch)
    splitter.setSizes([size for _widget, size, _stretch in parts])
    return splitter


# By id: each page's title, and the page.
Pages = dict[str, tuple[str, QWidget]]


def _tabs(name: str, pages: Pages) -> QTabWidget:
    tabs = QTabWidget(documentMode=True)
    tabs.tabBar().setDrawBase(False)
    tabs.tabBar().setAccessibleName(name)
    for title, page in pages.values():
        tabs.addTab(page, title)
    return tabs


class Workspace(QWidget):
    def __init__(self, window: Shell) -> None:
        super().__init__(window.pages)
        self.hide()
        self.main = window
        self.session = Session(window.workers)

    def build(self) -> Iterator[None]:
        """Make the panels, pausing so that the window stays live."""
        session, window = self.session, self.main
        self.columns, self.options = ColumnsPanel(session), OptionsPanel(session)
        yield
        self.map, self.dial = MapPanel(session), Dial(session)
        yield
        self.heat_map, self.classes = HeatMapPanel(session), ClassesPanel(session)
        yield
        self.quality, self.rows = QualityPanel(session), RowsPanel(session)
        yield
        self.compare = ComparePanel(session)
        yield
        self.convergence, self.transport = ConvergencePanel(session), Transport(session)
        yield
        self.clusters, self.tree = ClusterList(session), TreePanel(session)
        self.profile, self.scope = ProfilePanel(session), ScopeBar(session)
        self.runs = RunsPanel(session, lambda: self.show_view(self.compare))
        self.status = Status(session, window.statusBar())
        yield
        self._arrange()
        yield
        self.saver = Saver(session, window)
        self.opener = Opener(session, window, self.saver)
        self.exporter = Exporter(session, window, self.quality.stability_of)
        self.recovery = Recovery(session, window, self.opener)
        window.pages.addWidget(self)
        session.table_changed.connect(self._opened)
        session.workers.submit(self, "slow", share_compiling, lambda _: None)

    @property
    def plot(self) -> Plot | None:
        """The plot in the middle of the window."""
        page = self.pages.currentWidget()
        if isinstance(page, ResultPanel):
            return page.plot if page.ready else None
        return self.map.plot

    def show_view(self, page: QWidget) -> None:
        if self.pages.indexOf(page) >= 0:
            self.view_bar.setCurrentIndex(self.pages.indexOf(page))
        for tabs in (self.lower_tabs, self.side_tabs):
            if tabs.indexOf(page) >= 0:
                tabs.setCurrentWidget(page)

    def warm_up(self) -> None:
        # Under the clustering's own key, so the first real run cancels it.
        self.session.workers.submit(self.session.clustering, "clustering", warm_up, lambda _: None)

    def shut(self) -> None:
        self.session.playback.to_end()
        self.recovery.close()

    def _arrange(self) -> None:
        self.views: Pages = {
            "map": (_("Map"), self.map),
            "heat_map": (_("Heat map"), self.heat_map),
            "quality": (_("Quality"), self.quality),
            "classes": (_("Classes"), self.classes),
            "compare": (_("Compare"), self.compare),
        }
        self.details: Pages = {
            "convergence": (_("Convergence"), self.convergence),
            "rows": (_("Rows"), self.rows),
            "runs": (_("Runs"), self.runs),
        }
        self.view_bar = QTabBar(documentMode=True, drawBase=False, expanding=False)
        self.view_bar.setAccessibleName(_("Views"))
        self.view_bar.setUsesScrollButtons(False)
        self.pages = QStackedWidget()
        self.pages.setAutoFillBackground(True)
        self.pages.setBackgroundRole(self.palette().ColorRole.Base)
        for title, page in self.views.values():
            self.view_bar.addTab(title)
            self.pages.addWidget(page)
        self.view_bar.currentChanged.connect(self.pages.setCurrentIndex)
        self.file_tools, self.map_tools, self.side_tools = QToolBar(), QToolBar(), QToolBar()
        # With a wide font, the left side widens rather than hiding buttons.
        self.file_tools.setSizePolicy(QSizePolicy.Policy.Minimum, QSizePolicy.Policy.Fixed)
        self.pages.currentChanged.connect(lambda index: self.map_tools.setVisible(index in (0, 4)))

        self.lower_tabs = _tabs(_("Details"), self.details)
        self.lower_tabs.setCornerWidget(self.transport)
        side: Pages = {"clusters": (_("Clusters"), self.clusters), "tree": (_("Tree"), self.tree)}
        self.side_tabs = _tabs(_("Clusters"), side)
        self.side_tabs.setCornerWidget(self.side_tools)

        head = row(self.view_bar, None, self.map_tools)
        head.setAlignment(self.view_bar, Qt.AlignmentFlag.AlignBottom)
        upper = column(head, self.scope, (self.pages, 1), self.dial, spacing=0)
        down, across = Qt.Orientation.Vertical, Qt.Orientation.Horizontal
        left = column(self.file_tools, (self.columns, 1), self.options)
        middle = _split(down, (holding(upper), 490, 3), (self.lower_tabs, 172, 1))
        right = _split(down, (self.side_tabs, 262, 1), (self.profile, 400, 2))
        whole = _split(across, (holding(left), 248, 0), (middle, 700, 1), (right, 312, 0))
        layout = column(whole)
        layout.setContentsMargins(6, 2, 6, 0)
        self.setLayout(layout)

    def _opened(self) -> None:
        self.main.pages.setCurrentWidget(self)
        self.show_view(self.map)
        self.dial.slider.setFocus()
