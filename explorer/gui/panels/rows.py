"""The table's rows with their clusters: sortable, searchable and linked to the selection."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from explorer.analysis.explain.browsing import ESTIMATED, ROW, listed_rows, row_memberships
from explorer.analysis.result import Result
from explorer.arrays import Floats, Ints
from explorer.data.table import Kind, Table
from explorer.gui.panels.base import ResultPanel, Work
from explorer.gui.state.selection import selected_rows
from explorer.gui.state.session import Session
from explorer.gui.tables import Field, Listing
from explorer.gui.widgets import button, column, describe, label, row
from explorer.language import N_, _, ngettext
from explorer.palette import colour


def cell_fields(table: Table, row_at: Callable[[int], int]) -> list[Field]:
    """A field for each of the table's columns, showing its cells as written."""

    def field(index: int) -> Field:
        found = table.columns[index]
        texts = [found.name[:22], *table.cells.to_series(index).head(8)]
        letters = max(len(text[:44]) + sum(c > "\u2e7f" for c in text[:44]) for text in texts)
        return Field(
            found.name,
            lambda line: table.cells.item(row_at(line), index) or "",
            min(44, max(7, letters + 3)),
            found.kind == Kind.NUMBER,
        )

    return [field(index) for index in range(len(table.columns))]


class RowsPanel(ResultPanel):
    activity = N_("Listing the rows")
    lane = "views"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._rows: Ints = np.zeros(0, int)
        self._filter = object()  # renewed when another view selects
        self.list = Listing(_("Rows"))
        self.search = QLineEdit(placeholderText=_("Search the rows"), clearButtonEnabled=True)
        describe(self.search, self.search.placeholderText())
        self.search.setMaximumWidth(240)
        self.count = label(style="muted")
        self.everything = button(_("Show all rows"), session.selection.clear)
        header = self.list.horizontalHeader()
        header.setSectionsClickable(True)
        header.setSortIndicatorShown(True)
        # A click on a title sorts; it must not select a million cells too.
        header.sectionPressed.disconnect()
        header.sectionEntered.disconnect()
        self.set_content(
            column(row(self.search, self.count, None, self.everything), self.list, margin=4)
        )
        self.forget()
        header.sortIndicatorChanged.connect(self.refresh)
        self.search.textChanged.connect(self.refresh)
        self.list.picked.connect(self._picked)
        session.selection.changed.connect(self._selected)

    def inputs(self) -> tuple[object, str, int, bool]:
        header = self.list.horizontalHeader()
        falling = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        return (
            self._filter,
            self.search.text().strip(),
            header.sortIndicatorSection() + ROW,
            falling,
        )

    def work(self, result: Result) -> Work:
        subset, (_filter, query, key, falling) = self.session.selection.subset(), self.inputs()
        among = subset.rows if subset else None
        order = partial(listed_rows, result, among, query, key, falling)
        return lambda: (order(), row_memberships(result), bool(subset))

    def present(self, result: Result, answer: tuple[Ints, Floats, bool]) -> None:
        rows, memberships, filtered = answer
        self._rows, labels = rows, result.row_labels

        def cluster(line: int) -> str:
            if (number := labels[rows[line]]) >= 0:
                return result.title(int(number))
            return str(result.features.exclusions.reason(rows[line]) or _("in no cluster"))

        def shade(line: int) -> str | None:
            return colour(result.identity(int(c))) if (c := labels[rows[line]]) >= 0 else None

        fields = [
            Field(_("Row"), lambda line: f"{rows[line] + 1:,}", len(f"{len(labels):,}") + 4, True),
            Field(_("Cluster"), cluster, 15, shade=shade),
            Field(
                _("Membership"),
                lambda line: f"{memberships[rows[line]]:.3f}".replace("nan", ""),
                13,
                True,
            ),
            Field(
                _("Estimated"),
                lambda line: str(result.features.estimated_by_row[rows[line]] or ""),
                12,
                True,
                _("How many of the row's cells are missing, and were estimated from the others."),
            ),
            *cell_fields(result.table, lambda line: int(rows[line])),
        ]
        self.list.select([])
        self.list.show_rows(fields, len(rows))
        self.list.setColumnHidden(ESTIMATED - ROW, result.features.estimated is None)
        count = ngettext("{count:,} row", "{count:,} rows", len(rows)).format(count=len(rows))
        self.count.setText(selected_rows(len(rows)) if filtered else count)
        self.everything.setVisible(filtered)

    def forget(self) -> None:
        self.list.show_rows([], 0)
        self.search.clear()
        self.list.horizontalHeader().setSortIndicator(0, Qt.SortOrder.AscendingOrder)

    def _picked(self) -> None:
        assert self.session.table is not None
        chosen = np.zeros(self.session.table.row_count, bool)
        for span in self.list.selected_spans():
            chosen[self._rows[span.start : span.stop]] = True
        self.session.selection.select_rows(np.flatnonzero(chosen), self)

    def _selected(self) -> None:
        if self.session.selection.source is not self:
            self._filter = object()
            self.refresh()
