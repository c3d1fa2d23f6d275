"""A cluster's distribution against the rest's, as a small picture to set among text."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from explorer.analysis.explain.detail import Histogram
from explorer.gui.plots.base import faded, small_font
from explorer.numerals import plain_number

HEIGHT, BARS = 52, 34


def histogram_image(
    histogram: Histogram, shade: str, muted: QColor, width: int, ratio: float
) -> QImage:
    image = QImage(
        int(width * ratio), int(HEIGHT * ratio), QImage.Format.Format_ARGB32_Premultiplied
    )
    image.setDevicePixelRatio(ratio)
    image.fill(0)
    x = np.repeat(np.linspace(0, width, len(histogram.edges)), 2)
    tallest = max(histogram.inside.max(), histogram.rest.max(), 1e-12)
    with QPainter(image) as painter:
        for shares, fill, edge in (
            (histogram.rest, faded(muted, 70), QPen(Qt.PenStyle.NoPen)),
            (histogram.inside, faded(shade, 150), QPen(QColor(shade))),
        ):
            y = BARS - (BARS - 1) * np.r_[0, np.repeat(shares, 2), 0] / tallest
            painter.setPen(edge)
            painter.setBrush(fill)
            painter.drawPolygon([QPointF(*corner) for corner in zip(x, y, strict=True)])
        painter.setFont(small_font())
        painter.setPen(muted)
        low, high = histogram.edges[0], histogram.edges[-1]
        below = QRectF(0, BARS + 2, width, HEIGHT - BARS)
        painter.drawText(below, Qt.AlignmentFlag.AlignLeft, plain_number(low, high))
        painter.drawText(below, Qt.AlignmentFlag.AlignRight, plain_number(high, low))
    return image
