"""A figure against the iteration, with the playhead."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen

from explorer.arrays import Floats
from explorer.gui.plots.base import NumberAxis, Plot, faded, small_font
from explorer.gui.plots.pixels import Canvas

# More points than this cannot be told apart, and are slow to draw smoothly.
MOST_POINTS = 150
LOG_FLOOR = 1e-12


@dataclass(frozen=True, eq=False)
class Curve:
    x: Floats
    y: Floats
    colour: str | None = None  # the accent, or grey when dashed
    dashed: bool = False


class Curves(Plot):
    sought = Signal(float)

    def __init__(self, name: str, *, log: bool = False) -> None:
        axes = {"left": NumberAxis("left", log=log), "bottom": NumberAxis("bottom", whole=True)}
        super().__init__(name, **axes)
        self._lines: list[tuple[Curve, Floats]] = []
        self._playhead: int | None = None
        self._canvas = Canvas(self.view, self._paint)

    def show_curves(self, curves: Sequence[Curve]) -> None:
        lines = [(curve, self._points(curve)) for curve in curves]
        self._lines = [(curve, points) for curve, points in lines if len(points)]
        self.item.setVisible(bool(self._lines))
        if self._lines:
            heights = np.concatenate([points[:, 1] for _, points in self._lines])
            low, high = heights.min(), heights.max()
            margin = 0.1 * max(high - low, 1e-4 * abs(high)) or 1
            last = max(1, *(curve.x[-1] for curve in curves))
            self.view.setRange(
                xRange=(-0.03 * last, 1.03 * last), yRange=(low - margin, high + margin), padding=0
            )
        self.redraw()

    def title_corner(self, text: str) -> None:
        """Name the bottom axis in the empty corner, where there is no room for a title."""
        corner = pg.LabelItem(text, color="#858d97", size=f"{small_font().pointSizeF():.0f}pt")
        self.item.layout.addItem(corner, 3, 0)

    def show_playhead(self, iteration: int | None) -> None:
        if iteration != self._playhead:
            self._playhead = iteration
            self.redraw()

    def click_at(self, place: QPointF, _event: Any) -> None:
        self.sought.emit(place.x())

    def _points(self, curve: Curve) -> Floats:
        y = np.log10(np.maximum(curve.y, LOG_FLOOR)) if self.axes["left"].log else curve.y
        points = np.column_stack([curve.x, y])[np.isfinite(y)]
        if len(points) <= MOST_POINTS:
            return points
        # Densest at the start, where a solver moves most.
        kept = np.linspace(0, 1, MOST_POINTS) ** 1.5 * (len(points) - 1)
        return points[np.unique(np.rint(kept).astype(int))]

    def _paint(self, painter: QPainter) -> None:
        for curve, points in self._lines:
            shade = QColor(curve.colour or (self.muted if curve.dashed else self.accent))
            style = Qt.PenStyle.DashLine if curve.dashed else Qt.PenStyle.SolidLine
            corners = self._canvas.corners(points)
            painter.setPen(QPen(shade, 1.5, style))
            painter.drawPolyline(corners)
            if len(corners) == 1:  # a run that started at its optimum
                painter.drawEllipse(corners[0], 1.5, 1.5)
        if self._playhead is not None:
            painter.setPen(faded(self.ink, 150))
            self._canvas.upright(painter, self._playhead)
