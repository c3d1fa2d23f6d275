"""A plot as PNG, SVG or PDF, on white whatever the theme."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QBuffer, QMarginsF, QRect, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QGuiApplication,
    QImage,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPalette,
    QPdfWriter,
)
from PySide6.QtSvg import QSvgGenerator

from explorer.errors import InputError
from explorer.gui.plots.base import Plot
from explorer.gui.theme import palette
from explorer.language import _

SUFFIXES = (".png", ".svg", ".pdf")
PRINT_RATIO = 3  # about 300 dots an inch


def check_suffix(suffix: str) -> None:
    if suffix.lower() not in SUFFIXES:
        message = _("A plot is saved as .png, .svg or .pdf, not as {suffix}.")
        raise InputError(message.format(suffix=suffix or _("a file with no suffix")))


@contextmanager
def _on_paper(plot: Plot) -> Iterator[None]:
    plot.setPalette(palette(dark=False))
    try:
        yield
    finally:
        plot.setPalette(QPalette())


def _paint(plot: Plot, device: QPaintDevice) -> None:
    area = QRectF(0, 0, plot.width(), plot.height())
    if plot.testAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen):
        # An axis learns its labels' width by being drawn, and only then makes room for them.
        for _pass in range(2):
            plot.grab()
            plot.item.layout.activate()
    with _on_paper(plot), QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.TextAntialiasing)
        painter.fillRect(area, plot.paper)
        plot.scene().prepareForPaint()
        plot.scene().render(painter, area, area)


def plot_image(plot: Plot, ratio: int = PRINT_RATIO) -> QImage:
    image = QImage(plot.size() * ratio, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(ratio)
    _paint(plot, image)
    image.setDevicePixelRatio(1)
    image.setDotsPerMeterX(round(96 * ratio / 0.0254))
    image.setDotsPerMeterY(image.dotsPerMeterX())
    return image


def png_bytes(image: QImage) -> bytes:
    """Safe on any thread."""
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def plot_bytes(plot: Plot, suffix: str) -> bytes:
    check_suffix(suffix)
    if suffix.lower() == ".png":
        return png_bytes(plot_image(plot))
    # Text is laid out for the screen, so the page must have the screen's dots an inch.
    dots = round(QGuiApplication.primaryScreen().logicalDotsPerInch())
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    page: QSvgGenerator | QPdfWriter
    if suffix.lower() == ".svg":
        page = QSvgGenerator()
        page.setOutputDevice(buffer)
        page.setSize(plot.size())
        page.setViewBox(QRect(0, 0, plot.width(), plot.height()))
    else:
        page = QPdfWriter(buffer)
        size = QSizeF(plot.size()) / dots
        page.setPageSize(
            QPageSize(size, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch)
        )
        page.setPageMargins(QMarginsF())
    page.setResolution(dots)
    page.setTitle(plot.accessibleName())
    _paint(plot, page)
    content = bytes(buffer.data().data())
    if isinstance(page, QSvgGenerator):
        return re.sub(rb'( font-family="[^"]*)(" font-size)', rb"\1, sans-serif\2", content)
    return content
