"""The list of clusters, where they are named."""

from dataclasses import replace
from functools import cache

import numpy as np
from PySide6.QtGui import QResizeEvent

from explorer.analysis.result import Result
from explorer.data.options import Role
from explorer.data.roles import roles_of
from explorer.gui.state.session import Session
from explorer.gui.tables import Field, Listing
from explorer.language import _
from explorer.palette import colour

MEASURED_TITLES = 30


def cluster_field(result: Result, session: Session | None = None) -> Field:
    """The colour and title of each cluster; with a session, they can be renamed."""

    def rename(cluster: int, name: str) -> None:
        if session:
            session.rename(
                cluster, "" if name == replace(result, names={}).title(cluster) else name
            )

    return Field(
        _("Cluster"),
        result.title,
        about=_("Double-click a cluster to name it.") if session else "",
        shade=lambda cluster: colour(result.identity(cluster)),
        edit=rename if session else None,
    )


def _share(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else f"<{0.001:.1%}"


class ClusterList(Listing):
    def __init__(self, session: Session) -> None:
        super().__init__(_("Clusters"))
        self._session = session
        self._drawn: object = None
        self.picked.connect(lambda: session.selection.select_clusters(self.selected_rows(), self))
        session.clustering.changed.connect(self._update)
        session.selection.changed.connect(self._update)

    def rename_selected(self) -> None:
        if rows := self.selected_rows():
            self.setFocus()
            self.edit(self.model().index(rows[0], 0))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_titles()

    def _fit_titles(self) -> None:
        """The titles get their room first, up to half of it. The last column takes what is left."""
        if count := self.model().rowCount():
            rows = (*range(min(count, MEASURED_TITLES)), count - 1)
            wanted = max(self.sizeHintForIndex(self.model().index(r, 0)).width() for r in rows)
            self.setColumnWidth(0, min(wanted + 4, self.viewport().width() // 2))

    def _update(self) -> None:
        result, selection = self._session.clustering.shown, self._session.selection
        if (result, selection.version) == self._drawn:
            return
        self._drawn = result, selection.version
        if result is None:
            self.show_rows([], 0)
            return
        self.show_rows(self._fields(result), result.cluster_count)
        self._fit_titles()
        if (clusters := selection.clusters) != self.selected_rows():
            self.select(clusters)

    def _fields(self, result: Result) -> list[Field]:
        fit, count, picked = result.fit, result.cluster_count, self._session.selection.picked
        assigned = result.sizes.sum()
        digits = len(f"{result.sizes.max(initial=0):,}")
        fields = [
            replace(cluster_field(result, self._session), width=1),
            Field(
                _("Rows"), lambda cluster: f"{result.sizes[cluster]:,}", max(6, digits + 3), True
            ),
            Field(
                _("Share"),
                lambda cluster: _share(result.sizes[cluster] / assigned),
                8,
                True,
                _("Of the rows that are in a cluster."),
            ),
        ]
        if picked is not None:
            counts = cache(lambda: np.bincount(result.row_labels[picked] + 1, minlength=count + 1))
            return [*fields, Field(_("Selected"), lambda c: f"{counts()[c + 1] or '':}", 0, True)]
        roles = roles_of(result.table, result.settings.features)
        naming = next((name for name, role in roles.items() if role == Role.NAME), None)

        def central(cluster: int) -> str:
            number = int(result.features.rows[fit.centrals[cluster]])
            return (naming and result.table.cells[number, naming]) or f"#{number + 1}"

        # The kernel's own groups, which are no cut of the tree, are each led by an exemplar.
        title = _("Exemplar") if fit.convex and not fit.splits else _("Typical")
        about = _("The row that stands for the cluster: its name or number.")
        return [*fields, Field(title, central, about=about)]
