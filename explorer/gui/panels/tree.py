"""The tree that the clusters were cut from."""

from explorer.analysis.result import Result
from explorer.gui.panels.base import ResultPanel, Work, shared_profiles
from explorer.gui.plots.branches import Branch, grow
from explorer.gui.plots.dendrogram import Dendrogram
from explorer.gui.state.session import Session
from explorer.gui.widgets import button, column, label, row, tip
from explorer.language import _


def _titles(result: Result) -> list[str]:
    """A cluster of documents that has no name goes by its leading terms."""
    titles = [result.title(cluster) for cluster in range(result.cluster_count)]
    if result.features.of_terms:
        for cluster, profile in enumerate(shared_profiles(result).clusters):
            terms = ", ".join(term for term, _share in profile.descriptive[:3])
            if terms and not result.given_name(cluster):
                titles[cluster] = f"{cluster + 1}: {terms}"
    return titles


class TreePanel(ResultPanel):
    lane = "views"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._root: Branch | None = None
        self.tree = tree = Dendrogram()
        self.caption = label(style="muted", elide=True)
        self.caption.setIndent(4)
        self.whole = button(_("Whole tree"), self._show_whole, _("Close the open branch."))
        self.set_content(column((tree, 1), row((self.caption, 1), self.whole), spacing=2))
        tree.picked.connect(lambda clusters: session.selection.select_clusters(clusters, self))
        tree.moved.connect(self._tell)
        session.selection.changed.connect(self._follow)

    def work(self, result: Result) -> Work:
        if result.fit.splits is None or not result.cluster_count:
            return _("There is no tree to draw for these clusters.")
        return lambda: (grow(result), _titles(result))

    def present(self, result: Result, answer: tuple[Branch, list[str]]) -> None:
        self._root = answer[0]
        self.tree.show_tree(result, *answer)
        self._follow()

    def forget(self) -> None:
        self._root = None
        self.tree.show_tree(None, None, ())

    def _show_whole(self) -> None:
        self.tree.setFocus()
        self.tree.open(self._root)

    def _follow(self) -> None:
        if self.ready:
            self.tree.show_selected(self.session.selection.clusters)

    def _tell(self) -> None:
        tree = self.tree
        if tree.current:
            text = tree.describe(tree.current)
        elif any(branch.children for branch in tree.tips):
            text = _("Double-click a folded branch to open it.")
        else:
            text = _("Click a branch to select its clusters.")
        self.caption.setText(text)
        self.caption.setToolTip(tip(text))
        tree.setAccessibleDescription(text)
        self.whole.setVisible(tree.top is not self._root)
