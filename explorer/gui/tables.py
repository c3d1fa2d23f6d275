"""Tables whose cells are worked out as they come into view."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QHeaderView, QTableView

from explorer.gui.widgets import tip

Index: TypeAlias = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
# Plain numbers: a view asks for seven roles a cell, and enums are slow to compare.
_DISPLAY, _DECORATION, _EDIT, _TOOLTIP, _ALIGNMENT, _CHECK = 0, 1, 2, 3, 7, 10
_LEFT, _RIGHT = (
    side | Qt.AlignmentFlag.AlignVCenter
    for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)
_PLAIN = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
LONGEST_TIP = 1500


@lru_cache(512)
def swatch(shade: str) -> QIcon:
    picture = QPixmap(32, 32)
    picture.fill(Qt.GlobalColor.transparent)
    with QPainter(picture) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor(255, 255, 255, 200), 2))  # shows against a selected row
        painter.setBrush(QColor(shade))
        painter.drawEllipse(4, 4, 24, 24)
    icon = QIcon(picture)
    icon.addPixmap(picture, QIcon.Mode.Selected)
    return icon


@dataclass(frozen=True)
class Field:
    """A column of a `Listing`. Each function takes the row's number."""

    title: str
    text: Callable[[int], str]
    width: int = 0  # 0 shares what room is left
    numeric: bool = False
    about: str = ""
    shade: Callable[[int], str | None] | None = None
    hint: Callable[[int], str] | None = None
    edit: Callable[[int, str], None] | None = None
    ticked: Callable[[int], bool] | None = None
    tick: Callable[[int, bool], None] | None = None

    @property
    def padding(self) -> str:
        """Keeps a number, set to the right, off the next column's text."""
        return "\N{EN SPACE}" * self.numeric


class _Model(QAbstractTableModel):
    fields: Sequence[Field] = ()
    count = 0

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else self.count

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.fields)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.fields):
            return None
        field = self.fields[section]
        if role == _ALIGNMENT:
            return _RIGHT if field.numeric else _LEFT
        if role == _TOOLTIP:
            return tip(field.about or field.title)
        return " ".join(field.title.split()) + field.padding if role == _DISPLAY else None

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _DECORATION, _EDIT, _TOOLTIP, _ALIGNMENT, _CHECK):
            return None
        field, row = self.fields[index.column()], index.row()
        if role in (_DISPLAY, _EDIT):
            return " ".join(field.text(row)[:300].splitlines()) + field.padding
        if role == _ALIGNMENT:
            return _RIGHT if field.numeric else _LEFT
        if role == _TOOLTIP:
            return tip((field.hint or field.text)(row)[:LONGEST_TIP])
        if role == _DECORATION and field.shade and (shade := field.shade(row)):
            return swatch(shade)
        if role == _CHECK and field.ticked:
            return Qt.CheckState.Checked if field.ticked(row) else Qt.CheckState.Unchecked
        return None

    def flags(self, index: Index) -> Qt.ItemFlag:
        field = self.fields[index.column()] if index.isValid() else None
        if field and field.edit:
            return _PLAIN | Qt.ItemFlag.ItemIsEditable
        return _PLAIN | Qt.ItemFlag.ItemIsUserCheckable if field and field.tick else _PLAIN

    def setData(self, index: Index, value: Any, role: int = _EDIT) -> bool:
        field = self.fields[index.column()]
        if role == _CHECK and field.tick:
            field.tick(index.row(), Qt.CheckState(value) == Qt.CheckState.Checked)
        elif field.edit:
            field.edit(index.row(), str(value).strip())
        return True


class Listing(QTableView):
    picked = Signal()  # the user changed the selection

    def __init__(self, name: str) -> None:
        super().__init__()
        self._model = _Model(self)
        self._quiet = False
        self.setModel(self._model)
        self.setAccessibleName(name)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setEditTriggers(
            QTableView.EditTrigger.DoubleClicked | QTableView.EditTrigger.EditKeyPressed
        )
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setAlternatingRowColors(True)
        rows, columns = self.verticalHeader(), self.horizontalHeader()
        rows.hide()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setMinimumSectionSize(8)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 6)
        columns.setSectionsClickable(False)
        columns.setTextElideMode(Qt.TextElideMode.ElideRight)
        # Or the header asks of every selected row whether its whole column is selected.
        columns.setSelectionModel(QItemSelectionModel(self._model, self))
        self.selectionModel().selectionChanged.connect(self._selection_changed)

    def show_rows(self, fields: Sequence[Field], count: int) -> None:
        """Show new cells. The selection and the scroll stay unless the shape changes."""
        model = self._model
        titles = [(field.title, field.width) for field in fields]
        same_columns = titles == [(field.title, field.width) for field in model.fields]
        if same_columns and count == model.count:
            model.fields = fields
            self.viewport().update()
            return
        model.beginResetModel()
        model.fields, model.count = fields, count
        model.endResetModel()
        if not same_columns:
            header, modes = self.horizontalHeader(), QHeaderView.ResizeMode
            for index, field in enumerate(fields):
                header.setSectionResizeMode(
                    index, modes.Interactive if field.width else modes.Stretch
                )
                header.resizeSection(index, field.width * self.fontMetrics().horizontalAdvance("0"))

    def selected_spans(self) -> list[range]:
        spans = self.selectionModel().selection()
        return [range(spans.at(i).top(), spans.at(i).bottom() + 1) for i in range(spans.count())]

    def selected_rows(self) -> list[int]:
        return sorted({row for span in self.selected_spans() for row in span})

    def select(self, rows: Iterable[int]) -> None:
        """Select rows on another view's behalf."""
        selection, last = QItemSelection(), len(self._model.fields) - 1
        rows = [row for row in rows if row < self._model.count]
        for row in rows:
            selection.select(self._model.index(row, 0), self._model.index(row, last))
        self._quiet = True
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        if rows and self.currentIndex().row() not in rows:
            first = self._model.index(rows[0], 0)
            self.selectionModel().setCurrentIndex(first, QItemSelectionModel.SelectionFlag.NoUpdate)
        self._quiet = False

    def _selection_changed(self) -> None:
        if not self._quiet:
            self.picked.emit()
