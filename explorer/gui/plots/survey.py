"""What lies along the slider, on the slider's own logarithmic axis."""

import math
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetrics, QPainter, QPen

from explorer.analysis.methods.base import Survey
from explorer.data.wording import counted
from explorer.gui.plots.base import NumberAxis, Plot, faded, small_font
from explorer.gui.plots.cloud import PixelItem

# Room to each side of the curve. The slider leaves the same, so the two line up.
LEFT, RIGHT = 46, 16
REACH = 14


class _Drawing(PixelItem):
    def __init__(self, plot: "SurveyPlot") -> None:
        super().__init__(plot.view)
        self._plot = plot

    def paint(self, painter: QPainter, *_: object) -> None:
        plot, bounds = self._plot, self.boundingRect()
        if not (survey := plot.survey):
            return
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(small_font())
        curve = [QPointF(x, y) for x, y in self.pixels(plot.curve).tolist()]
        if curve:
            floor = [QPointF(end.x(), bounds.bottom()) for end in (curve[-1], curve[0])]
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(faded(plot.accent, 36))
            painter.drawPolygon(curve + floor)
            painter.setPen(QPen(plot.accent, 1.4))
            painter.drawPolyline(curve)
        painter.setPen(plot.muted)
        caption = survey.height_name + " (on representative rows)" * survey.sampled
        painter.drawText(bounds, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop, caption)
        if plot.value:
            x = self.across(plot.value)
            painter.setPen(QPen(plot.ink, 1))
            painter.drawLine(QPointF(x, 0), QPointF(x, bounds.bottom()))
        for box, text, rank in self.badges():
            painter.setPen(QPen(plot.accent, 1))
            painter.setBrush(plot.paper if rank else plot.accent)
            painter.drawRoundedRect(box, 7, 7)
            painter.setPen(plot.ink if rank else plot.paper)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    def across(self, position: float) -> float:
        return self.to_pixels().map(QPointF(math.log10(position), 0)).x()

    def badges(self) -> list[tuple[QRectF, str, int]]:
        """The best positions' marks, each nudged aside from those of better ones."""
        metrics, survey = QFontMetrics(small_font()), self._plot.survey
        badges: list[tuple[QRectF, str, int]] = []
        for rank, (position, count) in enumerate(survey.best if survey else ()):
            box = QRectF(0, 0, metrics.horizontalAdvance(str(count)) + 12, metrics.height())
            box.moveCenter(QPointF(self.across(position), box.height() / 2 + 1))
            nudge = 2 if not badges or box.center().x() > badges[0][0].center().x() else -2
            while any(box.adjusted(-1, 0, 1, 0).intersects(other) for other, *_ in badges):
                box.translate(nudge, 0)
            badges.append((box, str(count), rank))
        return badges


class SurveyPlot(Plot):
    chosen = Signal(float)

    def __init__(self) -> None:
        axes = {side: NumberAxis(side, log=True) for side in ("left", "bottom")}
        super().__init__("What lies along the slider", **axes)
        self.survey: Survey | None = None
        self.value: float | None = None
        self.curve = np.zeros((0, 2))
        self._drawing = _Drawing(self)
        self.item.layout.setContentsMargins(0, 1, RIGHT, 0)
        self.axes["left"].setWidth(LEFT)
        self.axes["bottom"].setStyle(hideOverlappingLabels=False)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_survey(self, survey: Survey | None) -> None:
        self.survey = survey
        self.item.setVisible(survey is not None)
        if survey:
            points = np.column_stack([survey.positions, survey.heights])
            self.curve = np.log10(points[points[:, 1] > 0])
            heights = self.curve[:, 1] if len(self.curve) else np.zeros(1)
            low = heights.min() - 0.1
            self.view.setRange(
                xRange=(math.log10(survey.low), math.log10(survey.high)),
                yRange=(low, max(heights.max() + 0.25, low + 1.3)),
                padding=0,
            )
        self.redraw()

    def show_value(self, value: float | None) -> None:
        self.value = value
        self.redraw()

    def redraw(self) -> None:
        self._drawing.update()

    def tip_at(self, place: QPointF) -> str:
        if not self.survey or (rank := self._badge_at(place)) is None:
            return ""
        clusters = counted(self.survey.best[rank][1], "cluster")
        return f"{'An alternative' if rank else 'The best fit'}: {clusters}. Click to go there."

    def click_at(self, place: QPointF, _event: Any) -> None:
        if self.survey:
            rank = self._badge_at(place)
            self.chosen.emit(10 ** place.x() if rank is None else self.survey.best[rank][0])

    def _badge_at(self, place: QPointF) -> int | None:
        x = self._drawing.to_pixels().map(place).x()
        near = [(abs(box.center().x() - x), rank) for box, _, rank in self._drawing.badges()]
        return min(near)[1] if near and min(near)[0] <= REACH else None
