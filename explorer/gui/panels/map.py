"""The scatter, with the choice of projection, colour and mouse tool."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QWidget

from explorer.analysis.result import Result
from explorer.data.options import Role
from explorer.data.roles import roles_of
from explorer.gui.banner import explain
from explorer.gui.plots.cloud import Colouring
from explorer.gui.plots.colourings import by_column, by_membership
from explorer.gui.plots.scatter import Scatter, points_within
from explorer.gui.plots.scene import Layout, Scene, lay_out, usual_view
from explorer.gui.state.session import Session
from explorer.gui.widgets import Choice, column, label, row, tip
from explorer.language import N_, _
from explorer.numerals import percent

VIEWS = {
    "pca": N_("Main axes (PCA)"),
    "columns": N_("Two columns"),
    "separation": N_("Best separation"),
    "embedding": N_("Neighbours (t-SNE)"),
}
MOST_LISTED = 2000  # columns in a drop-down
MOST_TIP_LINES = 8


def describe_point(result: Result, point: int) -> str:
    """A row's cluster and first cells, for its tooltip."""
    table, fit, number = result.table, result.fit, int(result.features.rows[point])
    cluster, membership = int(fit.labels[point]), fit.membership[point]
    place = result.title(cluster) if cluster >= 0 else _("in no cluster")
    known = np.isfinite(membership)
    remarks = [_("membership {share}").format(share=percent(membership))] if known else []
    remarks += [_("outlier")] * bool(fit.outliers is not None and fit.outliers[point])
    if convex := fit.convex:
        remarks += [
            _("exemplar, π = {weight:.3g}").format(weight=w)
            for w in convex.weights[convex.exemplars == point]
        ]
    roles = roles_of(table, result.settings.features)
    order = (Role.NAME, Role.CLASS, Role.TEXT, Role.FEATURE, Role.IGNORED)
    names = sorted(roles, key=lambda name: order.index(roles[name]))[:MOST_TIP_LINES]
    cells = [
        f"{name}: {' '.join((table.cells[number, name] or '')[:160].split())}" for name in names
    ]
    name = _("Row {number:,}").format(number=number + 1)
    return "\n".join([" · ".join([name, place, *remarks]), *cells])


def link_selection(scatter: Scatter, session: Session) -> None:
    """Let clicks, boxes and lassos on a scatter select, and hovering describe."""
    selection = session.selection

    def result() -> Result | None:
        return scatter.content.result if scatter.content else None

    def clicked(point: int | None, adding: bool) -> None:
        shown, current = result(), session.clustering.shown
        if shown is None or point is None:
            selection.clear()
        elif not current or shown.fit is not current.fit or shown.fit.labels[point] < 0:
            selection.select_rows(shown.features.rows[point : point + 1])
        else:
            others = set(selection.clusters if adding else ())
            selection.select_clusters(others ^ {int(shown.fit.labels[point])})

    def outlined(outline: list[QPointF]) -> None:
        if (scene := scatter.content) and (shown := scene.result):

            def rows() -> Any:
                inside = points_within(scene.xy, outline)
                if scene.isolated and scene.chosen is not None:
                    inside &= scene.chosen
                return shown.features.rows[inside]

            session.workers.submit(selection, "views", rows, selection.select_rows)

    scatter.point_clicked.connect(clicked)
    scatter.outlined.connect(outlined)
    scatter.describe_point = lambda point: describe_point(r, point) if (r := result()) else ""


class MapPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._clustering = session, session.clustering
        self._features: object = None
        self._layout: Layout | None = None
        self._embedding: Layout | None = None  # kept, since it is slow
        self._layout_key: object = None
        self._colouring: Colouring | None = None
        self._colouring_key: object = None
        self._drawn: object = None
        self.plot = Scatter()
        self.view = Choice(_("Projection"), (), self._update, _("How the rows are laid out."))
        self.view.setMinimumContentsLength(13)
        self.across = Choice(_("Column across"), (), self._update, _("The column across."))
        self.up = Choice(_("Column up"), (), self._update, _("The column up."))
        self.colour = Choice(_("Colour by"), (), self._update)
        self.colour.setMinimumContentsLength(9)
        self.caption = label(style="muted", elide=True)
        controls = row(
            self.view,
            (self.across, 2),
            (self.up, 2),
            (self.caption, 1),
            label(_("Colour")),
            self.colour,
            margin=4,
        )
        self.setLayout(column(controls, (self.plot, 1), spacing=0))
        link_selection(self.plot, session)
        session.table_changed.connect(self._offer_colours)
        self._clustering.changed.connect(self._update)
        session.selection.changed.connect(self._draw)

    def _offer_colours(self) -> None:
        assert self._session.table is not None
        names = enumerate(found.name for found in self._session.table.columns[:MOST_LISTED])
        self.colour.offer([("cluster", _("Cluster")), ("membership", _("Membership")), *names])
        self.colour.show_value("cluster")

    def _offer_views(self) -> None:
        features = self._features = self._clustering.features
        if features is None:
            return
        names = [] if features.of_terms else list(enumerate(features.names[:MOST_LISTED]))
        titles = {**VIEWS, "pca": N_("Main axes (SVD)")} if features.of_terms else VIEWS
        self.view.offer(
            (kind, _(text)) for kind, text in titles.items() if names or kind != "columns"
        )
        self.view.show_value(usual_view(features))
        for index, choice in enumerate((self.across, self.up)):
            choice.offer(names)
            choice.show_value(index)

    def _update(self, *_choice: object) -> None:
        if self._clustering.features is not self._features:
            self._offer_views()
        for choice in (self.across, self.up):
            choice.setVisible(self.view.value == "columns")
        self._request_layout()
        self._request_colouring()
        self._draw()

    def _request_layout(self) -> None:
        table, clustering, kind = self._session.table, self._clustering, self.view.value
        features, space, settled = clustering.features, clustering.space, clustering.settled
        if self._embedding and self._embedding.space is not space:
            self._embedding = None
        if not (table and features and space):
            self._layout = self._layout_key = None
            self._session.workers.drop(self)
            return
        if kind == "separation" and not settled and self._layout and self._layout.space is space:
            return  # the axes hold still until the clusters do
        fit = settled.fit if settled and kind == "separation" else None
        pair = (self.across.value, self.up.value) if kind == "columns" else None
        if (key := (space, kind, fit, pair)) == self._layout_key:
            return
        self._layout_key = key
        work: Callable[[], Layout | None] = partial(
            lay_out, table, features, space, kind, fit.labels if fit else None, pair
        )
        if kind == "embedding" and (kept := self._embedding):
            work = lambda: kept  # noqa: E731
        self._session.workers.submit(
            self,
            "slow" if kind == "embedding" else "views",
            work,
            partial(self._laid_out, kind),
            fail=self._layout_failed,
            title=_("Laying out the rows"),
        )

    def _laid_out(self, kind: str, layout: Layout) -> None:
        self._layout = layout
        if kind == "embedding":
            self._embedding = layout
        projection = layout.projection
        leading = [
            (side, [f"{name} {weight:+.2f}" for name, weight in weights])
            for side, weights in zip(
                (_("Across: {columns}"), _("Up: {columns}")), projection.loadings, strict=True
            )
            if weights
        ]
        notes = [projection.note] if projection.note else []
        if layout.bulk != layout.everything:
            notes.append(_("Far rows are out of view: Fit shows them."))
        self._say(
            "  ".join([*notes, *(side.format(columns=names[0]) for side, names in leading)]),
            "\n".join(
                [*notes, *(side.format(columns=", ".join(names)) for side, names in leading)]
            ),
        )
        self._draw()

    def _layout_failed(self, error: BaseException) -> None:
        self._session.workers.failed.emit(error)
        features = self._clustering.features
        if features and self.view.value != usual_view(features):
            self.view.choose(usual_view(features))
        else:
            self._layout_key = None
            self._say(explain(error), "")

    def _say(self, caption: str, details: str) -> None:
        self.caption.setText(caption)
        self.caption.setToolTip(tip(details))

    def _request_colouring(self) -> None:
        result, choice = self._clustering.shown, self.colour.value
        key = result and (choice, result.fit if choice == "membership" else result.features)
        if key == self._colouring_key:
            return
        self._colouring_key, self._colouring = key, None
        self._session.workers.drop(self.colour)
        if result and choice != "cluster":
            work = by_membership if choice == "membership" else partial(by_column, index=choice)
            self._session.workers.submit(
                self.colour, "views", partial(work, result), self._coloured
            )

    def _coloured(self, colouring: Colouring) -> None:
        self._colouring = colouring
        self._draw()

    def _draw(self) -> None:
        layout, result, selection = self._layout, self._clustering.shown, self._session.selection
        if layout is None or layout.space is not self._clustering.space:
            self.plot.show_scene(None)
            self._say("", "")
            return
        stamp = layout, result, self._colouring, selection.version
        if self.plot.content and stamp == self._drawn:
            return
        self._drawn = stamp
        chosen = selection.points(result) if result else None
        self.plot.show_scene(
            Scene(layout, result, self._colouring, chosen, selection.isolated, selection.clusters)
        )
