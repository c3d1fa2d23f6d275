"""Small builders that every panel uses."""

from collections.abc import Callable, Iterable
from functools import cache
from html import escape
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor, QIcon, QMouseEvent, QPainter, QPalette
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QLabel,
    QLayout,
    QPushButton,
    QSlider,
    QStyle,
    QWidget,
)

from explorer.gui.places import RESOURCES


class _Eliding(QLabel):
    def paintEvent(self, _event: object) -> None:
        area = self.contentsRect().adjusted(max(0, self.indent()), 0, 0, 0)
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, area.width())
        with QPainter(self) as painter:
            painter.drawText(area, self.alignment().value | Qt.TextFlag.TextSingleLine.value, text)


class Slider(QSlider):
    """A level slider whose handle jumps to a click."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)

    @property
    def handle_length(self) -> int:
        return self.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength, None, self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        travel = self.width() - self.handle_length
        x = round(event.position().x()) - self.handle_length // 2
        handle = QStyle.sliderPositionFromValue(0, self.maximum(), self.value(), travel)
        if event.button() == Qt.MouseButton.LeftButton and abs(x - handle) > self.handle_length / 2:
            self.setSliderDown(True)
            self.setSliderPosition(QStyle.sliderValueFromPosition(0, self.maximum(), x, travel))
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self.setSliderDown(False)


def label(text: str = "", *, style: str = "", wrap: bool = False, elide: bool = False) -> QLabel:
    """A label that shows any text as text. `style` is "heading", "title" or "muted"."""
    widget = (_Eliding if elide else QLabel)(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setWordWrap(wrap)
    if wrap or elide:
        widget.setMinimumWidth(1)  # or one long word would widen its panel
    if style == "muted":
        widget.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    elif style:
        font = widget.font()
        font.setBold(True)
        font.setPointSizeF(font.pointSizeF() * (1.9 if style == "title" else 1))
        widget.setFont(font)
    return widget


def tip(text: str) -> str:
    """A tooltip that wraps, and shows any text as text."""
    return f"<p style='white-space:pre-wrap'>{escape(text)}</p>" if text else ""


@cache
def glyph(name: str) -> QIcon:
    """A playback icon, drawn in a grey that reads in light and in dark."""
    return QIcon(str(RESOURCES / "icons" / f"{name}.svg"))


def menu_text(text: str) -> str:
    return text.replace("&", "&&")


def describe(widget: QWidget, name: str, about: str = "") -> None:
    widget.setAccessibleName(name)
    widget.setToolTip(tip(about))


def tint(widget: QWidget, warning: bool) -> None:
    """From a paint event: wash the widget with a colour that reads in light and in dark."""
    with QPainter(widget) as painter:
        painter.fillRect(widget.rect(), QColor("#40e69f00" if warning else "#302b83c6"))


def button(text: str, clicked: Callable[[], object], about: str = "") -> QPushButton:
    widget = QPushButton(text)
    describe(widget, text, about)
    widget.clicked.connect(lambda: clicked())
    return widget


class Choice(QComboBox):
    """A drop-down of values. `chosen` hears only of the user's own choices."""

    def __init__(
        self,
        name: str,
        options: Iterable[tuple[Any, str]],
        chosen: Callable[[Any], object],
        about: str = "",
    ) -> None:
        super().__init__()
        describe(self, name, about)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        self._options: list[tuple[Any, str]] = []
        self.offer(options)
        self.activated.connect(lambda: chosen(self.value))

    def offer(self, options: Iterable[tuple[Any, str]]) -> None:
        """Replace the options, staying on the current value if it is among them."""
        options, value = list(options), self.value
        if options != self._options:
            self._options = options
            with QSignalBlocker(self):
                self.clear()
                self.addItems([text for _value, text in options])
            self.show_value(value)
            self.view().setMinimumWidth(min(480, self.view().sizeHintForColumn(0) + 32))

    @property
    def value(self) -> Any:
        index = self.currentIndex()
        return self._options[index][0] if 0 <= index < len(self._options) else None

    def show_value(self, value: Any) -> None:
        values = [option for option, _ in self._options]
        self.setCurrentIndex(values.index(value) if value in values else 0)

    def choose(self, value: Any) -> None:
        """Act as if the user had chosen the value."""
        self.show_value(value)
        self.activated.emit(self.currentIndex())


Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None


def _box(
    direction: QBoxLayout.Direction, parts: Iterable[Part], margin: int, spacing: int
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)
    return layout


def row(*parts: Part, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    """Parts side by side. `None` is a spring, and `(part, n)` stretches a part."""
    return _box(QBoxLayout.Direction.LeftToRight, parts, margin, spacing)


def column(*parts: Part, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, margin, spacing)


def holding(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget
