"""The dial's charts: clusters against the width, and quality against the number of clusters."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFontMetrics, QPainter, QPen

from explorer.analysis.methods.base import Survey
from explorer.gui.plots.base import NumberAxis, Plot, faded, small_font
from explorer.gui.plots.pixels import Canvas
from explorer.gui.plots.track import USEFUL_COUNT, Track
from explorer.language import Nn_, _, ngettext
from explorer.numerals import plain_number

# Room to each side of the curve. The slider leaves the same, so the two line up.
LEFT, RIGHT = 42, 14
_SIDES = Qt.AlignmentFlag
_BEST = Nn_(
    "The automatic choice: {count:,} cluster. Click to go back to it.",
    "The automatic choice: {count:,} clusters. Click to go back to it.",
)
_ALTERNATIVE = Nn_(
    "Also worth a look: {count:,} cluster. Click to ask for it.",
    "Also worth a look: {count:,} clusters. Click to ask for them.",
)
_ANY = Nn_("Click to ask for {count:,} cluster.", "Click to ask for {count:,} clusters.")


class TrackAxis(NumberAxis):
    """Runs from 0 to 1, and is labelled with the track's values."""

    def __init__(self) -> None:
        super().__init__("bottom", log=True)
        self.track: Track | None = None

    def tickValues(self, _low: float, _high: float, size: float) -> list[tuple[float, list[float]]]:
        if not (track := self.track):
            return []
        ticks = track.ticks((18 if track.whole else 42) / max(size, 1))
        return [(1, [track.share(value) for value in ticks])]

    def tickStrings(self, values: list[float], scale: float, step: float) -> list[str]:
        assert self.track is not None
        return super().tickStrings([math.log10(self.track.value(v)) for v in values], scale, step)


class TrackPlot(Plot):
    """A curve along a track, with a line at the current value."""

    chosen = Signal(float)
    # Room for badges and the caption, as shares of the curve's height.
    headroom, footroom = 0.1, 0.0
    aside = _SIDES.AlignRight | _SIDES.AlignTop

    def __init__(self, name: str) -> None:
        super().__init__(name, left=NumberAxis("left"), bottom=TrackAxis())
        self.track: Track | None = None
        self.value: float | None = None
        self.curve = np.zeros((0, 2))
        self.caption = ""
        self._canvas = Canvas(self.view, self._paint)
        self.item.layout.setContentsMargins(0, 1, RIGHT, 0)
        self.axes["left"].setWidth(LEFT)
        self.axes["left"].apart = 19
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_value(self, value: float | None) -> None:
        if value != self.value:
            self.value = value
            self.redraw()

    def click_at(self, place: QPointF, _event: Any) -> None:
        if self.track:
            self.chosen.emit(self.track.value(place.x()))

    def _lay(self, track: Track | None) -> None:
        axis = self.axes["bottom"]
        self.track, axis.track, axis.picture = track, track, None
        self.item.setVisible(track is not None)
        self.redraw()

    def _plot(
        self, values: Sequence[float], heights: Sequence[float], log: bool, most: float = math.inf
    ) -> None:
        """Heights above `most` run off the top."""
        assert self.track is not None
        points = [
            (self.track.share(value), math.log10(height) if log else height)
            for value, height in zip(values, heights, strict=True)
            if self.track.covers(value) and math.isfinite(height) and (height > 0 or not log)
        ]
        self.curve = np.reshape(points, (-1, 2))
        levels = [min(level, math.log10(most) if log else most) for _at, level in points] or [0]
        # From zero, or the ripples of a flat curve would look like peaks.
        low = min(levels) - 0.1 if log else min(0, *levels)
        span = max(max(levels) - low, 1.1 if log else 0.2)
        if min(levels) < low + self.footroom * span:
            low, span = low - self.footroom * span, span * (1 + self.footroom)
        axis = self.axes["left"]
        axis.log, axis.picture = log, None
        axis.setStyle(showValues=bool(points))
        self.view.setRange(xRange=(0, 1), yRange=(low, low + span * (1 + self.headroom)), padding=0)

    def _across(self, value: float) -> float:
        assert self.track is not None
        return self.track.share(value) * self._canvas.boundingRect().width()

    def _paint(self, painter: QPainter) -> None:
        if not self.track:
            return
        area = self._canvas.boundingRect()
        painter.setClipRect(area.adjusted(-3, 0, 3, 0))
        if curve := self._canvas.corners(self.curve):
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(faded(self.accent, 36))
            floor = [QPointF(end.x(), area.bottom()) for end in (curve[-1], curve[0])]
            painter.drawPolygon(curve + floor)
            painter.setPen(QPen(self.accent, 1.4))
            painter.drawPolyline(curve)
        # The caption keeps out of the line's way.
        crossed = self.value and self.track.share(self.value) < 0.5
        painter.setPen(self.muted)
        corner = self.aside if crossed else _SIDES.AlignLeft | _SIDES.AlignBottom
        painter.drawText(area.adjusted(5, 0, -2, 0), corner, self.caption)
        if self.value and self.track.covers(self.value):
            painter.setPen(QPen(self.ink, 1))
            self._canvas.upright(painter, self.track.share(self.value))


class WidthPlot(TrackPlot):
    def __init__(self) -> None:
        super().__init__(_("Clusters at each width"))

    def show_survey(self, survey: Survey | None, track: Track | None) -> None:
        self._lay(track if survey else None)
        if survey and track:
            name = survey.height_name
            self.caption = _("{figure}, estimated").format(figure=name) if survey.sampled else name
            most = 2 * max([USEFUL_COUNT, *(count for _position, count in survey.best)])
            self._plot(survey.positions, survey.heights, log=True, most=most)

    def tip_at(self, place: QPointF) -> str:
        if not self.track:
            return ""
        return _("Click for a width of {s:.3g}.").format(s=self.track.value(place.x()))


class CountPlot(TrackPlot):
    """The suggested counts wear badges, and the one that is on show is filled."""

    suggestion_chosen = Signal(int)  # by rank
    headroom, footroom = 0.5, 0.45
    aside = _SIDES.AlignRight | _SIDES.AlignBottom

    def __init__(self) -> None:
        super().__init__(_("Quality at each number of clusters"))
        self.suggested: list[int] = []
        self._bounds: tuple[int, int] | None = None
        self._figures: dict[float, float] = {}

    def show_survey(self, survey: Survey | None, track: Track | None) -> None:
        """Without a track of a slider's, it spans the counts that were surveyed."""
        if survey is None:
            self.suggested = []
            self._lay(None)
            return
        self.suggested = [count for _position, count in survey.best]
        counts: Sequence[float] = survey.counts
        figures, self.caption = survey.qualities, survey.quality_name
        by_gain = bool(track and survey.positions and not counts)
        if by_gain:
            counts, figures, self.caption = survey.positions, survey.heights, survey.height_name
        self._figures = dict(zip(counts, figures, strict=True))
        self._lay(track or Track.of_counts(max([12, *counts, *self.suggested])))
        self._plot(counts, figures, log=by_gain)

    def show_bounds(self, bounds: tuple[int, int] | None) -> None:
        if bounds != self._bounds:
            self._bounds = bounds
            self.redraw()

    def tip_at(self, place: QPointF) -> str:
        if not self.track:
            return ""
        count, rank = self._count_at(place)
        forms = _ANY if rank is None else _ALTERNATIVE if rank else _BEST
        lines = [ngettext(*forms, count).format(count=count)]
        if count in self._figures:
            figure = plain_number(self._figures[count])
            lines.append(_("{setting}: {value}").format(setting=self.caption, value=figure))
        return "\n".join(lines)

    def click_at(self, place: QPointF, _event: Any) -> None:
        if self.track:
            count, rank = self._count_at(place)
            if rank is None:
                self.chosen.emit(count)
            else:
                self.suggestion_chosen.emit(rank)

    def badges(self) -> list[QRectF]:
        """In the view's pixels, by rank: each as near its count as its neighbours allow."""
        metrics, edge = QFontMetrics(small_font()), 1.0
        boxes = {}
        for count in sorted(self.suggested):
            width = metrics.horizontalAdvance(f"{count:,}") + 11
            left = max(edge, self._across(count) - width / 2)
            boxes[count], edge = QRectF(left, 1, width, metrics.height()), left + width + 2
        edge = self._canvas.boundingRect().width() - 1
        for box in reversed(boxes.values()):
            box.moveRight(min(box.right(), edge))
            edge = box.left() - 2
        return [boxes[count] for count in self.suggested]

    def _count_at(self, place: QPointF) -> tuple[int, int | None]:
        """The count that a click asks for, and its rank if it is a suggested one."""
        assert self.track is not None
        pixel, count = self._canvas.to_pixels().map(place), round(self.track.value(place.x()))
        for own, box in zip(self.suggested, self.badges(), strict=True):
            if box.adjusted(-1, -2, 1, 2).contains(pixel):
                count = own
        return count, self.suggested.index(count) if count in self.suggested else None

    def _paint(self, painter: QPainter) -> None:
        if not self.track:
            return
        area = self._canvas.boundingRect()
        if self._bounds:
            left, right = self._across(self._bounds[0] - 0.4), self._across(self._bounds[1] + 0.4)
            for start, stop in ((0, left), (right, area.width())):
                painter.fillRect(QRectF(start, 0, stop - start, area.height()), faded(self.ink, 26))
        super()._paint(painter)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(self.accent)
        if len(self.curve) <= 40:
            for corner in self._canvas.corners(self.curve):
                painter.drawEllipse(corner, 2, 2)
        if self.value and not self.track.covers(self.value):
            painter.setPen(self.ink)
            painter.drawText(area, self.aside, f"{self.value:,.0f} →")
        for rank, (count, box) in enumerate(zip(self.suggested, self.badges(), strict=True)):
            shown = count == self.value
            painter.setPen(QPen(self.accent, 1 if rank else 2))
            painter.setBrush(self.accent if shown else self.paper)
            painter.drawRoundedRect(box, 7, 7)
            painter.setPen(self.paper if shown else self.ink)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, f"{count:,}")
