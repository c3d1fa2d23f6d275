"""What lies along the slider, on the slider's own logarithmic axis."""

import math
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetrics, QPainter, QPen

from explorer.analysis.methods.base import Survey
from explorer.gui.plots.base import NumberAxis, Plot, faded, small_font
from explorer.gui.plots.pixels import Canvas
from explorer.language import Nn_, _, ngettext

# Room to each side of the curve. The slider leaves the same, so the two line up.
LEFT, RIGHT = 46, 16
REACH = 14
_BEST = Nn_(
    "The best fit: {count:,} cluster. Click to go there.",
    "The best fit: {count:,} clusters. Click to go there.",
)
_ALTERNATIVE = Nn_(
    "An alternative: {count:,} cluster. Click to go there.",
    "An alternative: {count:,} clusters. Click to go there.",
)


class SurveyPlot(Plot):
    chosen = Signal(float)

    def __init__(self) -> None:
        axes = {side: NumberAxis(side, log=True) for side in ("left", "bottom")}
        super().__init__(_("What lies along the slider"), **axes)
        self.survey: Survey | None = None
        self.value: float | None = None
        self.curve = np.zeros((0, 2))
        self._canvas = Canvas(self.view, self._paint)
        self.item.layout.setContentsMargins(0, 1, RIGHT, 0)
        self.axes["left"].setWidth(LEFT)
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

    def tip_at(self, place: QPointF) -> str:
        if not self.survey or (rank := self._badge_at(place)) is None:
            return ""
        count = self.survey.best[rank][1]
        return ngettext(*(_ALTERNATIVE if rank else _BEST), count).format(count=count)

    def click_at(self, place: QPointF, _event: Any) -> None:
        if self.survey:
            rank = self._badge_at(place)
            self.chosen.emit(10 ** place.x() if rank is None else self.survey.best[rank][0])

    def _badge_at(self, place: QPointF) -> int | None:
        x = self._canvas.to_pixels().map(place).x()
        near = [(abs(box.center().x() - x), rank) for box, _, rank in self._badges()]
        return min(near)[1] if near and min(near)[0] <= REACH else None

    def _paint(self, painter: QPainter) -> None:
        bounds = self._canvas.boundingRect()
        if not (survey := self.survey):
            return
        curve = self._canvas.corners(self.curve)
        if curve:
            floor = [QPointF(end.x(), bounds.bottom()) for end in (curve[-1], curve[0])]
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(faded(self.accent, 36))
            painter.drawPolygon(curve + floor)
            painter.setPen(QPen(self.accent, 1.4))
            painter.drawPolyline(curve)
        painter.setPen(self.muted)
        name = survey.height_name
        caption = _("{figure}, estimated").format(figure=name) if survey.sampled else name
        painter.drawText(QPointF(5, bounds.bottom() - 3), caption)
        if self.value:
            painter.setPen(QPen(self.ink, 1))
            self._canvas.upright(painter, math.log10(self.value))
        for box, text, rank in self._badges():
            painter.setPen(QPen(self.accent, 1))
            painter.setBrush(self.paper if rank else self.accent)
            painter.drawRoundedRect(box, 7, 7)
            painter.setPen(self.ink if rank else self.paper)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    def _across(self, position: float) -> float:
        return self._canvas.to_pixels().map(QPointF(math.log10(position), 0)).x()

    def _badges(self) -> list[tuple[QRectF, str, int]]:
        """The best positions' marks, each nudged aside from those of better ones."""
        metrics, survey = QFontMetrics(small_font()), self.survey
        badges: list[tuple[QRectF, str, int]] = []
        for rank, (position, count) in enumerate(survey.best if survey else ()):
            box = QRectF(0, 0, metrics.horizontalAdvance(str(count)) + 12, metrics.height())
            half, width = box.width() / 2 + 1, self._canvas.boundingRect().width()
            across = min(max(self._across(position), half), width - half)
            box.moveCenter(QPointF(across, box.height() / 2 + 1))
            nudge = 2 if not badges or across > badges[0][0].center().x() else -2
            while any(box.adjusted(-1, 0, 1, 0).intersects(other) for other, *_ in badges):
                box.translate(nudge, 0)
            badges.append((box, str(count), rank))
        return badges
