"""A figure against the iteration, with the playhead."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal

from explorer.arrays import Floats
from explorer.gui.plots.base import NumberAxis, Plot, faded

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
        self._curves: Sequence[Curve] = ()
        self._lines: list[Any] = []
        self._playhead = pg.InfiniteLine()
        self.view.addItem(self._playhead, ignoreBounds=True)
        self.show_playhead(None)

    def show_curves(self, curves: Sequence[Curve]) -> None:
        self._curves = curves
        self.redraw()

    def show_playhead(self, iteration: int | None) -> None:
        self._playhead.setVisible(iteration is not None)
        self._playhead.setPos(iteration or 0)

    def click_at(self, place: QPointF, _event: Any) -> None:
        self.sought.emit(place.x())

    def redraw(self) -> None:
        self._playhead.setPen(faded(self.ink, 150))
        while len(self._lines) < len(self._curves):
            self._lines.append(pg.PlotCurveItem(antialias=True, skipFiniteCheck=True))
            self.view.addItem(self._lines[-1], ignoreBounds=True)
        for index, line in enumerate(self._lines):
            line.setVisible(index < len(self._curves))
        drawn = [self._draw(*pair) for pair in zip(self._curves, self._lines, strict=False)]
        heights = np.concatenate([[], *drawn])
        self.item.setVisible(len(heights) > 0)
        if len(heights):
            low, high = heights.min(), heights.max()
            margin = 0.1 * max(high - low, 1e-4 * abs(high)) or 1
            last = max(curve.x[-1] for curve in self._curves)
            self.view.setRange(xRange=(0, max(1, last)), padding=0.03)
            self.view.setRange(yRange=(low - margin, high + margin), padding=0)

    def _draw(self, curve: Curve, line: Any) -> Floats:
        known = np.isfinite(curve.y)
        x, y = curve.x[known], curve.y[known]
        if len(x) > MOST_POINTS:
            # Densest at the start, where a solver moves most.
            kept = np.unique(np.rint(np.linspace(0, 1, MOST_POINTS) ** 1.5 * (len(x) - 1)))
            x, y = x[kept.astype(int)], y[kept.astype(int)]
        if self.axes["left"].log:
            y = np.log10(np.maximum(y, LOG_FLOOR))
        if len(x) == 1:  # a run that started at its optimum still draws a mark
            x, y = x + np.array([0, 0.05]), np.repeat(y, 2)
        pen = pg.mkPen(
            curve.colour or (self.muted if curve.dashed else self.accent),
            width=1.5,
            style=Qt.PenStyle.DashLine if curve.dashed else Qt.PenStyle.SolidLine,
        )
        line.setData(x, y, pen=pen)
        return y
