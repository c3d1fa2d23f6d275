"""What every plot shares: colours from the palette, plain-text titles and tidy axes."""

import math
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from html import escape
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QColor, QFont, QFontInfo, QFontMetrics, QHelpEvent, QPainter, QPen
from PySide6.QtWidgets import QApplication, QFrame, QToolTip

from explorer.gui.widgets import tip
from explorer.numerals import short_exponent

# The most pixels that a name on an axis may take.
_LONGEST, _LONGEST_TURNED = 170, 110


@cache
def small_font() -> QFont:
    font = QApplication.font()
    font.setFamily(QFontInfo(font).family())  # an SVG reader would not know Qt's alias for it
    font.setPointSizeF(font.pointSizeF() * 0.9)
    return font


@lru_cache(4096)
def elided(text: str, width: float) -> str:
    line = " ".join(text[:300].split())
    return QFontMetrics(small_font()).elidedText(line, Qt.TextElideMode.ElideRight, int(width))


def faded(colour: QColor | str, alpha: int) -> QColor:
    colour = QColor(colour)
    colour.setAlpha(alpha)
    return colour


class NumberAxis(pg.AxisItem):
    """Numbers as they are written, with no factor tucked into the title."""

    apart = 30  # pixels between the ticks of an upright one

    def __init__(self, side: str, *, log: bool = False, whole: bool = False) -> None:
        super().__init__(side, maxTickLength=4)
        self.log, self.whole = log, whole
        self.enableAutoSIPrefix(False)
        # Short labels may overhang the ends, where they would otherwise be dropped.
        self.setStyle(hideOverlappingLabels=side == "bottom" and not (log or whole))

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        low, high = sorted((low, high))
        level = self.orientation in ("top", "bottom")
        room = max(2.0, size / ((48 if self.whole else 76) if level else self.apart))
        rough = (high - low) / room
        if not 0 < rough < math.inf:
            return []
        if self.log and rough < 0.5:
            powers = range(math.floor(low), math.ceil(high) + 1)
            ticks = [power + math.log10(digit) for power in powers for digit in (1, 2, 5)]
            return [(1, [tick for tick in ticks if low <= tick <= high])]
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * digit for digit in (1, 2, 5, 10) if power * digit >= 0.8 * rough)
        step = max(step, 1) if self.log or self.whole else step
        indices = range(math.ceil(low / step), math.floor(high / step) + 1)
        return [(step, [index * step for index in indices])]

    def tickStrings(self, values: list[float], _scale: float, step: float) -> list[str]:
        if self.log:
            texts = [f"{10**v:,.6g}" if -3.1 < v < 6 else f"{10**v:.0e}" for v in values]
            return [short_exponent(text) for text in texts]
        decimals = max(0, -math.floor(math.log10(step) + 1e-9))
        plain = decimals < 7 and step < 1e9
        return [f"{value:,.{decimals}f}" if plain else f"{value:.8g}" for value in values]


class NameAxis(pg.AxisItem):
    """A name at each whole number; as many as fit."""

    def __init__(self, side: str) -> None:
        super().__init__(side, maxTickLength=0)
        self.names: Sequence[str] = ()
        self.short: Mapping[str, str] = {}  # what stands for a name where there is little room
        self._upright = side in ("left", "right")
        self._room = 0.0
        self._turned: list[int] | None = None  # the names to write upwards, if they are

    def set_names(self, names: Sequence[str], turned: bool = False) -> None:
        self.names, self.picture, self._turned = names, None, [] if turned else None
        metrics, most = QFontMetrics(small_font()), _LONGEST if self._upright else _LONGEST_TURNED
        widest = max((metrics.horizontalAdvance(elided(n, most)) for n in names[:300]), default=0)
        room = widest + (34 if self.labelText else 12)
        if self._upright:
            self.setWidth(room)
        else:
            self.setHeight(room if turned else None)
        self.update()

    def drawPicture(self, painter: QPainter, line: Any, ticks: Any, texts: Any) -> None:
        super().drawPicture(painter, line, ticks, texts)
        low, high = self.range
        for index in self._turned or ():
            painter.save()
            painter.translate((index - low) / (high - low) * self.width() + 4, self.height() - 5)
            painter.rotate(-90)
            painter.drawText(0, 0, elided(self.names[index], _LONGEST_TURNED))
            painter.restore()

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        low, high = sorted((low, high))
        each = size / max(high - low, 1e-9)
        stacked = self._upright or self._turned is not None
        step = max(1, math.ceil((13 if stacked else 30) / max(each, 1e-9)))
        self._room = _LONGEST if self._upright else each * step - 4
        shown = range(max(0, math.ceil(low)), min(len(self.names), math.floor(high) + 1), step)
        if self._turned is not None:
            self._turned = list(shown)
            return []
        return [(step, [float(index) for index in shown])]

    def tickStrings(self, values: list[float], _scale: float, _step: float) -> list[str]:
        names = [self.names[int(value)] for value in values]
        if self._room < 80:
            names = [self.short.get(name, name) for name in names]
        return [elided(name, self._room) for name in names]


class Plot(pg.GraphicsView):
    """Subclasses keep their data and draw it in `redraw`, which a change of theme calls too."""

    def __init__(self, name: str, view: Any = None, **axes: Any) -> None:
        self.item: Any = None
        super().__init__()
        axes = axes or {"left": NumberAxis("left"), "bottom": NumberAxis("bottom")}
        self.item = pg.PlotItem(viewBox=view, axisItems=axes, enableMenu=False)
        self.view = self.item.getViewBox()
        self.axes = axes
        self.setCentralItem(self.item)
        self.item.hideButtons()
        self.item.layout.setContentsMargins(6, 6, 10, 2)
        for side in ("left", "bottom"):
            self.item.showAxis(side, side in axes)
        self.view.setMouseEnabled(False, False)
        self.view.disableAutoRange()
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumSize(60, 40)
        self.scene().sigMouseClicked.connect(self._clicked)
        self._restyle()

    @property
    def ink(self) -> QColor:
        return self.palette().text().color()

    @property
    def muted(self) -> QColor:
        return self.palette().placeholderText().color()

    @property
    def accent(self) -> QColor:
        return self.palette().link().color()

    @property
    def paper(self) -> QColor:
        return self.palette().base().color()

    def redraw(self) -> None:
        """Draw the data that the plot holds."""
        self.scene().update()

    def tip_at(self, _place: QPointF) -> str:
        """The tooltip for a place in data coordinates."""
        return ""

    def click_at(self, _place: QPointF, _event: Any) -> None:
        """Answer a left click at a place in data coordinates."""

    def title_axes(self, **titles: str) -> None:
        for side, title in titles.items():
            text = escape(elided(title, 520 if side == "bottom" else 260))
            if self.axes[side].labelText != text:
                self.axes[side].setLabel(text)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.item is not None:
            self._restyle()
            self.redraw()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            place = self.view.mapSceneToView(self.mapToScene(event.pos()))
            QToolTip.showText(event.globalPos(), tip(self.tip_at(place)) or self.toolTip(), self)
            return True
        return bool(super().viewportEvent(event))

    def _clicked(self, event: Any) -> None:
        inside = self.view.sceneBoundingRect().contains(event.scenePos())
        if inside and event.button() == Qt.MouseButton.LeftButton:
            self.click_at(self.view.mapSceneToView(event.scenePos()), event)

    def _restyle(self) -> None:
        self.setBackground(self.paper)
        for axis in self.axes.values():
            axis.setStyle(tickFont=small_font(), maxTickLevel=0)
            axis.label.setFont(small_font())
            axis.setPen(QPen(self.palette().mid(), 1))
            axis.setTextPen(self.muted)
