"""Each cluster's silhouettes, from its best-placed row to its worst."""

from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPen

from explorer.analysis.explain.trust import Silhouettes
from explorer.analysis.result import Result
from explorer.arrays import Floats
from explorer.gui.plots.base import NameAxis, NumberAxis, Plot
from explorer.gui.plots.pixels import Canvas
from explorer.language import _
from explorer.palette import colour

MOST_CLUSTERS = 150
CORNERS = 2400  # shared among the clusters' outlines


class SilhouettePlot(Plot):
    cluster_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__(_("Silhouettes"), left=NameAxis("left"), bottom=NumberAxis("bottom"))
        self.outlines: list[tuple[str, Floats]] = []
        self.mean = 0.0
        self._count = 0
        self._canvas = Canvas(self.view, self._paint)
        self.view.invertY()

    def show_silhouettes(self, result: Result, found: Silhouettes) -> None:
        self.item.setVisible(len(found.values) > 0)
        self._count = count = min(result.cluster_count, MOST_CLUSTERS) if len(found.values) else 0
        if not count:
            return
        starts = np.searchsorted(found.labels, np.arange(count + 1))
        shares = np.linspace(0, 1, min(100, CORNERS // count))
        self.mean, self.outlines = found.mean, []
        for cluster in np.flatnonzero(np.diff(starts)).tolist():
            values = found.values[starts[cluster] : starts[cluster + 1]]
            x = np.r_[0, values[np.rint(shares * (len(values) - 1)).astype(int)], 0]
            y = cluster + 0.88 * (np.r_[0, shares, 1] - 0.5)
            self.outlines.append((colour(result.identity(cluster)), np.column_stack([x, y])))
        remarks = [_("dashed: mean"), *[_("sampled")] * found.sampled]
        if count < result.cluster_count:
            remarks.append(_("{count} largest clusters").format(count=count))
        title = (
            _("cosine silhouette ({remarks})")
            if found.metric == "cosine"
            else _("euclidean silhouette ({remarks})")
        )
        self.title_axes(bottom=title.format(remarks="; ".join(remarks)))
        self.axes["left"].set_names([result.title(cluster) for cluster in range(count)])
        low = min(-0.05, float(found.values.min()))
        self.view.setRange(xRange=(low, 1), yRange=(-0.5, count - 0.5), padding=0.02)
        self.redraw()

    def click_at(self, place: QPointF, _event: Any) -> None:
        if 0 <= round(place.y()) < self._count:
            self.cluster_clicked.emit(round(place.y()))

    def _paint(self, painter: QPainter) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        for shade, outline in self.outlines:
            painter.setBrush(QColor(shade))
            painter.drawPolygon(self._canvas.corners(outline))
        painter.setPen(QPen(self.ink, 1, Qt.PenStyle.DashLine))
        self._canvas.upright(painter, self.mean)
