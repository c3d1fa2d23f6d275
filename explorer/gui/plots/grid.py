"""A table of shaded cells: the heat map and the cross tables."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QImage, QPainter

from explorer.analysis.explain.compare import CrossTable
from explorer.analysis.explain.profiles import Profiles
from explorer.analysis.explain.units import plain_number
from explorer.analysis.result import Result
from explorer.arrays import Floats
from explorer.gui.plots.base import NameAxis, Plot, small_font
from explorer.gui.plots.pixels import Canvas

LOW, HIGH = QColor("#2b6fc6"), QColor("#d55e00")
MOST_RECTANGLES = 1500
MOST_LEVEL_NAMES = 6
# A cluster's mean this many standard deviations from the overall mean gets the full colour.
FULL_SHADE = 2.0


@dataclass(frozen=True, eq=False)
class Cells:
    shades: Floats  # rows × columns, from -1 (blue) to 1 (orange)
    text: Callable[[int, int], str]
    rows: Sequence[str]
    columns: Sequence[str]
    row_title: str = ""
    column_title: str = ""
    turned: bool = False  # the columns' names are written upwards


def heat_cells(result: Result, found: Profiles) -> Cells:
    return Cells(
        np.clip(found.heat / FULL_SHADE, -1, 1),
        lambda cluster, feature: plain_number(found.heat_means[cluster, feature]),
        [result.title(cluster) for cluster in range(result.cluster_count)],
        found.heat_columns,
        turned=len(found.heat_columns) > MOST_LEVEL_NAMES,
    )


def cross_cells(cross: CrossTable, row_title: str, column_title: str) -> Cells:
    counts = cross.counts
    return Cells(
        -counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
        lambda row, column: f"{counts[row, column]:,}" if counts[row, column] else "",
        cross.row_titles,
        cross.column_titles,
        row_title,
        column_title,
    )


class Grid(Plot):
    row_clicked = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__(name, left=NameAxis("left"), top=NameAxis("top"))
        self.cells: Cells | None = None
        self._canvas = Canvas(self.view, self._paint)
        self.view.invertY()
        self.view.setMouseEnabled(True, True)

    def show_cells(self, cells: Cells | None) -> None:
        self.cells = cells
        self.item.setVisible(cells is not None)
        if cells:
            self.title_axes(left=cells.row_title, top=cells.column_title)
            self.axes["left"].set_names(cells.rows)
            self.axes["top"].set_names(cells.columns, cells.turned)
            bottom, right = (size - 0.5 for size in cells.shades.shape)
            self.view.setLimits(xMin=-0.5, xMax=right, yMin=-0.5, yMax=bottom)
            self.view.setRange(xRange=(-0.5, right), yRange=(-0.5, bottom), padding=0)
        self.redraw()

    def redraw(self) -> None:
        self._canvas.update()

    def tip_at(self, place: QPointF) -> str:
        if not self.cells or not (cell := self._cell_at(place)):
            return ""
        names = f"{self.cells.rows[cell[0]]}\n{self.cells.columns[cell[1]]}"
        return f"{names}\n{self.cells.text(*cell) or 0}"

    def click_at(self, place: QPointF, _event: Any) -> None:
        if cell := self._cell_at(place):
            self.row_clicked.emit(cell[0])

    def _cell_at(self, place: QPointF) -> tuple[int, int] | None:
        row, column = round(place.y()), round(place.x())
        height, width = self.cells.shades.shape if self.cells else (0, 0)
        return (row, column) if 0 <= row < height and 0 <= column < width else None

    def _paint(self, painter: QPainter) -> None:
        if not (cells := self.cells):
            return
        columns, rows = (
            range(max(0, math.floor(low + 0.5)), min(size, math.ceil(high + 0.5)))
            for (low, high), size in zip(
                self.view.viewRange(), cells.shades.shape[::-1], strict=True
            )
        )
        to = self._canvas.to_pixels()
        colours = self._colours(cells.shades[rows.start : rows.stop, columns.start : columns.stop])
        if colours.size > MOST_RECTANGLES:
            area = QRectF(columns.start - 0.5, rows.start - 0.5, len(columns), len(rows))
            image = QImage(colours.data, len(columns), len(rows), QImage.Format.Format_RGB32)
            painter.drawImage(to.mapRect(area), image.copy())
            return
        metrics = QFontMetrics(small_font())
        for row, line in zip(rows, colours.tolist(), strict=True):
            for column, rgb in zip(columns, line, strict=True):
                box, fill = to.mapRect(QRectF(column - 0.5, row - 0.5, 1, 1)), QColor(rgb)
                painter.fillRect(box.adjusted(0, 0, -1, -1), fill)
                text = cells.text(row, column) if box.height() >= metrics.ascent() + 1 else ""
                if text and metrics.horizontalAdvance(text) < box.width() - 3:
                    painter.setPen(QColor("#1f2328" if fill.lightness() > 140 else "#ffffff"))
                    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    def _colours(self, shades: Floats) -> Any:
        neutral = self.palette().window().color()
        ends = np.array([[c.red(), c.green(), c.blue()] for c in (LOW, neutral, HIGH)])
        red, green, blue = (np.interp(shades, [-1, 0, 1], end).astype(np.uint32) for end in ends.T)
        return np.ascontiguousarray(0xFF000000 | red << 16 | green << 8 | blue)
