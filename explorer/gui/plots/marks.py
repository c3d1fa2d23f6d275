"""What is drawn over the scatter's points: exemplars, the width s, names and the legend."""

from itertools import starmap
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPen

from explorer.arrays import Floats
from explorer.gui.plots.base import elided, faded, small_font
from explorer.gui.plots.pixels import PixelItem
from explorer.gui.plots.scene import Scene, short_title
from explorer.palette import colour

# Of those in view; zooming in shows the lighter ones.
MOST_MARKS = 120
FEW_LABELS, MOST_LABELS = 30, 110
MOST_LEGEND_LINES = 12
_CENTRED = Qt.AlignmentFlag.AlignCenter


class Marks(PixelItem):
    def __init__(self, view: Any) -> None:
        super().__init__(view)
        self.content: Scene | None = None
        self.ink, self.paper = QColor(), QColor()
        self.outline: list[QPointF] = []  # a box or lasso being drawn, in pixels

    def paint(self, painter: QPainter, *_: object) -> None:
        if not (scene := self.content):
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(small_font())
        if scene.result:
            self._paint_outliers(painter, scene)
            self._paint_exemplars(painter, scene)
            self._paint_width(painter, scene)
            self._paint_labels(painter, scene)
        self._paint_picked(painter, scene)
        self._paint_legend(painter, scene)
        if self.outline:
            painter.setPen(QPen(self.ink, 1, Qt.PenStyle.DashLine))
            painter.setBrush(faded(self.ink, 22))
            painter.drawPolygon(self.outline)

    def _in_view(self, xy: Floats, most: int = MOST_MARKS) -> list[tuple[int, QPointF]]:
        if not len(xy):
            return []
        places = self.pixels(xy)
        seen = np.flatnonzero(self.inside(places))[:most]
        return list(zip(seen.tolist(), starmap(QPointF, places[seen].tolist()), strict=True))

    def _paint_outliers(self, painter: QPainter, scene: Scene) -> None:
        painter.setPen(QPen(faded(self.ink, 190), 1.2))
        for _, place in self._in_view(scene.xy[scene.outliers]):
            for arm in (QPointF(3.5, 3.5), QPointF(3.5, -3.5)):
                painter.drawLine(place - arm, place + arm)

    def _paint_exemplars(self, painter: QPainter, scene: Scene) -> None:
        points, weights = scene.exemplars
        if not len(points):
            return
        # Area follows π. With many exemplars, even the heaviest stays small.
        radii = 1.5 + min(7.5, 2 + 16 * float(weights[0]) ** 0.5) * np.sqrt(weights / weights[0])
        codes, colours = scene.colouring.codes, scene.colouring.colours
        painter.setPen(QPen(faded(self.ink, 220), 1))
        for index, place in self._in_view(scene.xy[points]):
            painter.setBrush(QColor(colours[codes[points[index]]]))
            radius = float(radii[index])
            painter.drawEllipse(place, radius, radius)

    def _paint_width(self, painter: QPainter, scene: Scene) -> None:
        scale, (points, _) = scene.layout.projection.radius_scale, scene.exemplars
        assert scene.result is not None
        convex, seen = scene.result.fit.convex, self._in_view(scene.xy[points], 1)
        if not (convex and scale and seen):
            return
        s = convex.s
        to, centre = self.to_pixels(), seen[0][1]
        across, up = abs(s * scale[0] * to.m11()), abs(s * scale[1] * to.m22())
        if max(across, up) < 4000:  # dashing a huge ellipse is slow, and none of it is in view
            painter.setPen(QPen(self.ink, 1.3, Qt.PenStyle.DashLine))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawEllipse(centre, across, up)
            painter.drawText(centre + QPointF(0.71 * across + 3, 0.71 * up + 10), "s")

    def _paint_labels(self, painter: QPainter, scene: Scene) -> None:
        result, metrics = scene.result, QFontMetrics(small_font())
        assert result is not None
        clusters, right, height = scene.labelled, self.boundingRect().right(), metrics.height()
        placed: list[QRectF] = []
        anchors, deviations = scene.anchors
        seen, to = self._in_view(anchors[clusters], MOST_LABELS), self.to_pixels()
        small = np.hypot(*(deviations * (to.m11(), to.m22())).T) < height * 0.7
        for index, place in seen:
            cluster = int(clusters[index])
            # In lines from the anchor. A label would hide a small cluster, so it stands just clear
            # of one, but among many it would then be on the next.
            drops: tuple[float, ...] = (-0.5,)
            if len(seen) <= FEW_LABELS:
                drops = (-1.6, 0.6, -2.7, 1.7) if small[cluster] else (-0.5, -1.1, 0.1, -1.6, 0.6)
            text = elided(short_title(result, cluster), 170)
            width = metrics.horizontalAdvance(text) + 6
            left = max(1, min(place.x() - width / 2, right - width - 1))
            boxes = (QRectF(left, max(1, place.y() + d * height), width, height) for d in drops)
            if box := next((b for b in boxes if not any(map(b.intersects, placed))), None):
                placed.append(box)
                painter.setPen(QPen(QColor(colour(result.identity(cluster))), 1))
                painter.setBrush(faded(self.paper, 215))
                painter.drawRoundedRect(box, 4, 4)
                painter.setPen(self.ink)
                painter.drawText(box, _CENTRED, text)

    def _paint_picked(self, painter: QPainter, scene: Scene) -> None:
        """A few points would be lost among the dimmed ones, so they are ringed."""
        painter.setPen(QPen(self.ink, 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        for _, place in self._in_view(scene.xy[scene.ringed]):
            painter.drawEllipse(place, 6, 6)

    def _paint_legend(self, painter: QPainter, scene: Scene) -> None:
        entries, metrics = scene.colouring.legend[:MOST_LEGEND_LINES], QFontMetrics(small_font())
        if not entries:
            return
        lines = [elided(text, 150) for text in (scene.colouring.title, *(e[0] for e in entries))]
        step, width = metrics.height(), max(map(metrics.horizontalAdvance, lines)) + 28
        box = QRectF(self.boundingRect().right() - width - 4, 4, width, step * len(lines) + 8)
        painter.setPen(faded(self.ink, 50))
        painter.setBrush(faded(self.paper, 225))
        painter.drawRoundedRect(box, 4, 4)
        for index, line in enumerate(lines):
            top = box.top() + 4 + index * step
            if index:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(QColor(entries[index - 1][1]))
                painter.drawEllipse(QPointF(box.left() + 11, top + step / 2), 4, 4)
            painter.setPen(self.ink)
            painter.drawText(
                QPointF(box.left() + (20 if index else 7), top + metrics.ascent()), line
            )
