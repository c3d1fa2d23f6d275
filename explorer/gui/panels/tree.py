"""The tree of splits that repeated bisection made."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from explorer.analysis.result import Result
from explorer.gui.panels.base import ResultPanel, Work, shared_profiles
from explorer.gui.state.session import Session
from explorer.gui.tables import swatch
from explorer.gui.widgets import column, tip
from explorer.language import _, ngettext
from explorer.numerals import plain_number
from explorer.palette import colour

# Deeper nodes are made when their parent is opened.
OPEN_SPLITS = 40
_NODE = Qt.ItemDataRole.UserRole


class SplitTree:
    def __init__(self, result: Result) -> None:
        splits = result.fit.splits
        assert splits is not None
        self.splits = {node: split for split, node in enumerate(splits.nodes.tolist())}
        self.leaves = {node: cluster for cluster, node in enumerate(splits.leaves.tolist())}
        self.terms = [
            ", ".join(term for term, _ in profile.descriptive[:3])
            for profile in (shared_profiles(result).clusters if result.features.of_terms else ())
        ]

    def children(self, node: int) -> tuple[int, ...]:
        split = None if node in self.leaves else self.splits.get(node)
        return () if split is None else (2 * split + 1, 2 * split + 2)

    def clusters(self, node: int) -> list[int]:
        found, waiting = [], [node]
        while waiting:
            node = waiting.pop()
            found += [self.leaves[node]] if node in self.leaves else []
            waiting += self.children(node)
        return found


class TreePanel(ResultPanel):
    lane = "views"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._shown: tuple[Result, SplitTree] | None = None
        self._items: dict[int, QTreeWidgetItem] = {}
        self.tree = tree = QTreeWidget()
        tree.setIndentation(11)
        tree.setUniformRowHeights(True)
        tree.setAccessibleName(_("Tree of splits"))
        tree.setHeaderLabels([_("Split"), _("Rows"), _("Gain")])
        tree.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        tree.header().setStretchLastSection(False)
        tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for index, width in ((1, 58), (2, 48)):
            tree.setColumnWidth(index, width)
        tree.itemExpanded.connect(self._fill)
        tree.itemSelectionChanged.connect(self._picked)
        session.selection.changed.connect(self._follow)
        self.set_content(column(tree))

    def work(self, result: Result) -> Work:
        if result.fit.splits is None:
            return _("Only repeated bisection makes a tree.")
        return lambda: SplitTree(result)

    def present(self, result: Result, answer: SplitTree) -> None:
        self._shown, self._items = (result, answer), {}
        with QSignalBlocker(self.tree):
            self.tree.clear()
        self.tree.addTopLevelItem(self._item(0))
        for node in list(answer.splits)[:OPEN_SPLITS]:
            if node in self._items:
                self._items[node].setExpanded(True)
        self._follow()

    def forget(self) -> None:
        self._shown = None

    def _item(self, node: int) -> QTreeWidgetItem:
        assert self._shown is not None
        result, tree = self._shown
        clusters = tree.clusters(node)
        item = self._items[node] = QTreeWidgetItem(["", f"{result.sizes[clusters].sum():,}"])
        if tree.children(node):
            assert result.fit.splits is not None
            text = ngettext("{count:,} cluster", "{count:,} clusters", len(clusters))
            item.setText(0, text.format(count=len(clusters)))
            item.setText(2, plain_number(result.fit.splits.gains[tree.splits[node]]))
            item.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)
        elif clusters:
            cluster = clusters[0]
            terms = tree.terms and f"{cluster + 1}: {tree.terms[cluster]}"
            item.setText(0, result.given_name(cluster) or terms or result.title(cluster))
            item.setIcon(0, swatch(colour(result.identity(cluster))))
        item.setToolTip(0, tip(item.text(0)))
        item.setData(0, _NODE, node)
        for index in (1, 2):
            item.setTextAlignment(index, Qt.AlignmentFlag.AlignRight)
        return item

    def _fill(self, item: QTreeWidgetItem) -> None:
        if self._shown and not item.childCount():
            children = self._shown[1].children(item.data(0, _NODE))
            item.addChildren([self._item(child) for child in children])

    def _picked(self) -> None:
        if self._shown and self.ready:
            nodes = [item.data(0, _NODE) for item in self.tree.selectedItems()]
            clusters = [cluster for node in nodes for cluster in self._shown[1].clusters(node)]
            self.session.selection.select_clusters(clusters, self)

    def _follow(self) -> None:
        selection = self.session.selection
        if self._shown and self.ready and selection.source is not self:
            chosen, leaves = set(selection.clusters), self._shown[1].leaves
            with QSignalBlocker(self.tree):
                for node, item in self._items.items():
                    item.setSelected(leaves.get(node) in chosen)
