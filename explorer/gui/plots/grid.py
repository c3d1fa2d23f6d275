"""A table of shaded cells: the heat map and the cross tables."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QImage, QPainter

from explorer.analysis.explain.compare import CrossTable
from explorer.analysis.explain.profiles import Profiles
from explorer.analysis.result import Result
from explorer.arrays import Floats
from explorer.gui.plots.base import NameAxis, Plot, small_font
from explorer.gui.plots.pixels import Canvas
from explorer.language import _
from explorer.palette import HEAT_SATURATION

LOW, HIGH = QColor("#2b6fc6"), QColor("#d55e00")
MOST_RECTANGLES = 1500
MOST_LEVEL_NAMES = 6
SMALLEST_TEXT = 0.75  # of the usual size
KEY_WIDTH, KEY_STEPS = 260, 41


@dataclass(frozen=True, eq=False)
class Cells:
    shades: Floats  # rows × columns, from -1 (blue) to 1 (orange)
    text: Callable[[int, int], str]
    rows: Sequence[str]
    columns: Sequence[str]
    key: dict[float, str]  # the colour scale: shades from left to right, and what they mean
    row_title: str = ""
    column_title: str = ""
    turned: bool = False  # the columns' names are written upwards
    short: Mapping[str, str] = field(default_factory=dict)  # for columns' names that do not fit


def heat_cells(result: Result, found: Profiles) -> Cells:
    return Cells(
        np.clip(found.heat / HEAT_SATURATION, -1, 1),
        found.heat_text,
        [result.title(cluster) for cluster in range(result.cluster_count)],
        found.heat_columns,
        {
            -1: _("{spread:g} SD below").format(spread=HEAT_SATURATION),
            0: _("overall mean"),
            1: _("{spread:g} SD above").format(spread=HEAT_SATURATION),
        },
        turned=len(found.heat_columns) > MOST_LEVEL_NAMES,
    )


def cross_cells(cross: CrossTable, row_title: str, column_title: str) -> Cells:
    counts = cross.counts
    return Cells(
        -counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
        lambda row, column: f"{counts[row, column]:,}" if counts[row, column] else "",
        cross.row_titles,
        cross.column_titles,
        {0: _("none of the row"), -1: _("all of the row")},
        row_title,
        column_title,
    )


def lettering(texts: Sequence[str], width: float, height: float) -> tuple[int, float]:
    """The angle and scale at which every text fits a cell; a scale of 0 if there is none.

    Either all cells show their numbers or none does, since a blank among numbers reads as missing.
    """
    metrics = QFontMetrics(small_font())
    longest = max(map(metrics.horizontalAdvance, texts), default=0) + 4
    for angle, along, across in ((0, width, height), (-90, height, width)):
        if (scale := min(1, along / longest, across / (metrics.ascent() + 1))) >= SMALLEST_TEXT:
            return angle, scale
    return 0, 0


class _Key(pg.GraphicsWidget):
    """The colour scale. It is part of the plot, so a saved picture has it too."""

    def __init__(self, grid: "CellPlot") -> None:
        super().__init__()
        self._grid = grid
        self.setFixedHeight(QFontMetrics(small_font()).height() + 18)

    def paint(self, painter: QPainter, *_options: object) -> None:
        if not (cells := self._grid.cells):
            return
        shades, width = list(cells.key), min(KEY_WIDTH, self.width())
        left, step = (self.width() - width) / 2, width / KEY_STEPS
        for index, rgb in enumerate(
            self._grid.colours(np.linspace(shades[0], shades[-1], KEY_STEPS))
        ):
            painter.fillRect(QRectF(left + index * step, 7, step + 1, 9), QColor(int(rgb)))
        painter.setFont(small_font())
        painter.setPen(self._grid.muted)
        flag = Qt.AlignmentFlag
        sides = {shades[0]: flag.AlignLeft, shades[-1]: flag.AlignRight}
        for shade, text in cells.key.items():
            below = QRectF(left, 18, width, self.height() - 18)
            painter.drawText(below, sides.get(shade, flag.AlignHCenter), text)


class CellPlot(Plot):
    row_clicked = Signal(int)

    def __init__(self, name: str) -> None:
        super().__init__(name, left=NameAxis("left"), top=NameAxis("top"))
        self.cells: Cells | None = None
        self._canvas = Canvas(self.view, self._paint)
        self.item.layout.addItem(_Key(self), 4, 1)
        self.view.invertY()
        self.view.setMouseEnabled(True, True)

    def show_cells(self, cells: Cells) -> None:
        self.cells = cells
        self.title_axes(left=cells.row_title, top=cells.column_title)
        self.axes["left"].set_names(cells.rows)
        self.axes["top"].short = cells.short
        self.axes["top"].set_names(cells.columns, cells.turned)
        bottom, right = (size - 0.5 for size in cells.shades.shape)
        self.view.setLimits(xMin=-0.5, xMax=right, yMin=-0.5, yMax=bottom)
        self.view.setRange(xRange=(-0.5, right), yRange=(-0.5, bottom), padding=0)
        self.redraw()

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
        colours = self.colours(cells.shades[rows.start : rows.stop, columns.start : columns.stop])
        if colours.size > MOST_RECTANGLES:
            area = QRectF(columns.start - 0.5, rows.start - 0.5, len(columns), len(rows))
            image = QImage(colours.data, len(columns), len(rows), QImage.Format.Format_RGB32)
            painter.drawImage(to.mapRect(area), image.copy())
            return
        texts = [[cells.text(row, column) for column in columns] for row in rows]
        angle, scale = lettering([text for line in texts for text in line], to.m11(), to.m22())
        for row, line, words in zip(rows, colours.tolist(), texts, strict=True):
            for column, rgb, text in zip(columns, line, words, strict=True):
                box, fill = to.mapRect(QRectF(column - 0.5, row - 0.5, 1, 1)), QColor(rgb)
                painter.fillRect(box.adjusted(0, 0, -1, -1), fill)
                if text and scale:
                    painter.save()
                    painter.setPen(QColor("#1f2328" if fill.lightness() > 140 else "#ffffff"))
                    painter.translate(box.center())
                    painter.rotate(angle)
                    painter.scale(scale, scale)
                    painter.drawText(QRectF(-200, -20, 400, 40), Qt.AlignmentFlag.AlignCenter, text)
                    painter.restore()

    def colours(self, shades: Floats) -> Any:
        neutral = self.palette().window().color()
        ends = np.array([[c.red(), c.green(), c.blue()] for c in (LOW, neutral, HIGH)])
        red, green, blue = (np.interp(shades, [-1, 0, 1], end).astype(np.uint32) for end in ends.T)
        return np.ascontiguousarray(0xFF000000 | red << 16 | green << 8 | blue)
