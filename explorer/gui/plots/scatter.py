"""The map of the rows: zoom, pan, hover, click, box and lasso."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QImage, QPainter, QPolygonF, QTransform

from explorer.arrays import Bools, Floats
from explorer.gui.plots.base import Plot
from explorer.gui.plots.cloud import Cloud
from explorer.gui.plots.marks import Marks
from explorer.gui.plots.scene import Bounds, Scene
from explorer.language import _

_MODIFIER = Qt.KeyboardModifier
_MASK_SIDE = 1024


def points_within(xy: Floats, outline: list[QPointF]) -> Bools:
    """Which points lie in a polygon, found by painting it finer than the screen."""
    box = QPolygonF(outline).boundingRect()
    if box.isEmpty():
        return np.zeros(len(xy), bool)
    scales = _MASK_SIDE / box.width(), _MASK_SIDE / box.height()
    to_mask = QTransform.fromTranslate(-box.left(), -box.top()) * QTransform.fromScale(*scales)
    mask = QImage(_MASK_SIDE, _MASK_SIDE, QImage.Format.Format_Grayscale8)
    mask.fill(0)
    with QPainter(mask) as painter:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(Qt.GlobalColor.white)
        painter.drawPolygon(to_mask.map(QPolygonF(outline)), Qt.FillRule.WindingFill)
    across, down = (xy[:, 0] - box.left()) * scales[0], (xy[:, 1] - box.top()) * scales[1]
    inside = (across >= 0) & (across < _MASK_SIDE) & (down >= 0) & (down < _MASK_SIDE)
    filled = np.frombuffer(mask.constBits(), np.uint8).reshape(_MASK_SIDE, _MASK_SIDE)
    inside[inside] = filled[down[inside].astype(int), across[inside].astype(int)] > 0
    return inside


class _DragBox(pg.ViewBox):
    """Offers each drag to its plot before panning with it."""

    takes_drag: Callable[[Any], bool]

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if axis is None and self.takes_drag(event):
            event.accept()
        else:
            super().mouseDragEvent(event, axis)


class Scatter(Plot):
    point_clicked = Signal(object, bool)  # the point or None, and whether to add to the selection
    outlined = Signal(object)  # a polygon in data coordinates

    def __init__(self, name: str = "") -> None:
        super().__init__(name or _("Map of the rows"), _DragBox(enableMenu=False))
        self.content: Scene | None = None
        self.tool = "pan"
        self.describe_point: Callable[[int], str] = lambda _point: ""
        self.cloud, self.marks = Cloud(self.view), Marks(self.view)
        self._framed: Bounds | None = None  # until the user moves the view
        self._dragging = "pan"
        self.view.takes_drag = self._drag
        self.view.setMouseEnabled(True, True)
        self.view.sigResized.connect(self._keep_framed)
        self.view.sigRangeChangedManually.connect(self._let_go)

    def show_scene(self, scene: Scene | None) -> None:
        moved = scene and (not self.content or scene.layout is not self.content.layout)
        self.content = scene
        self.item.setVisible(scene is not None)
        if scene and moved:
            projection = scene.layout.projection
            self.title_axes(bottom=projection.axis_titles[0], left=projection.axis_titles[1])
            # Equal steps of s look equal both ways, so distances on screen are the method's.
            scale = projection.radius_scale
            self.view.setAspectLocked(scale is not None, scale[1] / scale[0] if scale else 1)
            self.frame(scene.layout.bulk)
        self.redraw()

    def redraw(self) -> None:
        scene = self.marks.content = self.content
        self.marks.ink, self.marks.paper = self.ink, self.paper
        self.marks.update()
        if scene:
            isolated = scene.isolated and scene.chosen is not None
            self.cloud.show_points(scene.xy, scene.colouring, scene.chosen, isolated, self.paper)

    def frame(self, bounds: Bounds) -> None:
        self._framed = bounds
        self.view.setRange(xRange=bounds[0], yRange=bounds[1], padding=0.06)

    def show_everything(self) -> None:
        if self.content:
            self.frame(self.content.layout.everything)

    def zoom(self, factor: float) -> None:
        self._let_go()
        self.view.scaleBy((1 / factor, 1 / factor))

    def tip_at(self, place: QPointF) -> str:
        point = self.cloud.point_near(place) if self.content else None
        return "" if point is None else self.describe_point(point)

    def click_at(self, place: QPointF, event: Any) -> None:
        adding = event.modifiers() & (_MODIFIER.ControlModifier | _MODIFIER.ShiftModifier)
        if self.content:
            self.point_clicked.emit(self.cloud.point_near(place), bool(adding))

    def _keep_framed(self, *_: object) -> None:
        if self._framed:
            self.frame(self._framed)

    def _let_go(self, *_: object) -> None:
        self._framed = None

    def _drag(self, event: Any) -> bool:
        if event.button() != Qt.MouseButton.LeftButton:
            return False
        if event.isStart():
            shifted = event.modifiers() & _MODIFIER.ShiftModifier
            self._dragging = "box" if shifted and self.tool == "pan" else self.tool
        if self._dragging == "pan":
            return False
        start, here = QPointF(event.buttonDownPos()), QPointF(event.pos())
        if self._dragging == "box":
            outline = [start, QPointF(here.x(), start.y()), here, QPointF(start.x(), here.y())]
        else:
            outline = [*(self.marks.outline or [start]), here]
        self.marks.outline = [] if event.isFinish() else outline
        self.marks.update()
        if event.isFinish():
            self.outlined.emit([self.view.mapToView(corner) for corner in outline])
        return True
