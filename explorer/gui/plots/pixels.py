"""Drawing in a view's own pixels, which keeps lines and text the same at any zoom or scale."""

from collections.abc import Callable
from itertools import starmap
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QTransform

from explorer.arrays import Bools, Floats
from explorer.gui.plots.base import small_font


class PixelItem(pg.GraphicsObject):
    """An item that fills its view and paints in the view's own pixels."""

    def __init__(self, view: Any) -> None:
        super().__init__(view)
        self.view = view
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        view.sigResized.connect(self._reshape)
        view.sigRangeChanged.connect(self._reshape)

    def boundingRect(self) -> QRectF:
        return QRectF(self.view.rect())

    def to_pixels(self) -> QTransform:
        self.view.updateMatrix()
        return QTransform(self.view.childTransform())

    def pixels(self, xy: Floats) -> Floats:
        to = self.to_pixels()
        return xy * np.array([to.m11(), to.m22()]) + np.array([to.dx(), to.dy()])

    def inside(self, pixels: Floats) -> Bools:
        return np.all((pixels >= 0) & (pixels <= (self.view.width(), self.view.height())), axis=1)

    def corners(self, xy: Floats) -> list[QPointF]:
        return list(starmap(QPointF, self.pixels(xy).tolist()))

    def upright(self, painter: QPainter, x: float) -> None:
        """A line from top to bottom at a data value."""
        across = self.to_pixels().map(QPointF(x, 0)).x()
        painter.drawLine(QPointF(across, 0), QPointF(across, self.boundingRect().bottom()))

    def _reshape(self, *_: object) -> None:
        self.prepareGeometryChange()
        self.update()


class Canvas(PixelItem):
    """Hands its painting to a function of its plot."""

    def __init__(self, view: Any, draw: Callable[[QPainter], None]) -> None:
        super().__init__(view)
        self._draw = draw

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(small_font())
        self._draw(painter)
