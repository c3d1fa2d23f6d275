"""The scatter's points: a raster on screen, and circles in a vector figure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QImage, QPaintEngine, QPainter

from explorer.arrays import Bools, Floats, Ints
from explorer.gui.plots.base import faded
from explorer.gui.plots.pixels import PixelItem
from explorer.gui.plots.raster import bin_points, stamp_points

# Above this many points a vector figure embeds them as a picture, at this many pixels a point.
MOST_CIRCLES = 20_000
EMBEDDED_RATIO = 3.0
OPACITY = 0.82


@dataclass(frozen=True, eq=False)
class Colouring:
    codes: Ints  # int32 per point: an index into `colours`, where -1 is the last
    colours: Sequence[str]
    legend: tuple[tuple[str, str], ...] = ()  # text and colour
    title: str = ""

    @cached_property
    def packed(self) -> Ints:
        """The colours as 0xRRGGBB."""
        digits = "".join(self.colours).replace("#", "00")
        return np.frombuffer(bytes.fromhex(digits), ">u4").astype(np.uint32)


class Cloud(PixelItem):
    def __init__(self, view: Any) -> None:
        super().__init__(view)
        self.xy: Floats = np.zeros((0, 2), np.float32)
        self._colouring = Colouring(np.zeros(0, np.int32), ["#000000"])
        self._chosen: Bools | None = None
        self._isolated = False
        self._paper = QColor()
        self._binned: tuple[object, list[Ints]] | None = None
        self._image: QImage | None = None
        self._ratio = 1.0

    def show_points(
        self, xy: Floats, colouring: Colouring, chosen: Bools | None, isolated: bool, paper: QColor
    ) -> None:
        if xy is not self.xy or chosen is not self._chosen or isolated != self._isolated:
            self._binned = None
        self.xy, self._colouring, self._paper = xy, colouring, paper
        self._chosen, self._isolated, self._image = chosen, isolated, None
        self.update()

    @property
    def radius(self) -> float:
        """In pixels; it shrinks as points crowd."""
        return float(
            np.interp(math.log10(len(self.xy) + 1), [2, 3, 4, 5, 6], [4, 2.9, 1.7, 0.9, 0.6])
        )

    def point_near(self, place: QPointF, reach: int = 7) -> int | None:
        """The drawn point nearest to a place in data coordinates."""
        if self._binned is None:
            return None
        pixel, reach = self.to_pixels().map(place) * self._ratio, int(reach * self._ratio)
        x, y = int(pixel.x()), int(pixel.y())
        top, left = max(0, y - reach), max(0, x - reach)
        for owners in reversed(self._binned[1]):
            near = owners[top : max(0, y + reach + 1), left : max(0, x + reach + 1)]
            down, across = np.nonzero(near >= 0)
            if len(down):
                best = np.argmin(np.hypot(down + top - y, across + left - x))
                return int(near[down[best], across[best]])
        return None

    def paint(self, painter: QPainter, *_: object) -> None:
        if not len(self.xy):
            return
        if painter.paintEngine().type() == QPaintEngine.Type.Raster:
            painter.drawImage(0, 0, self._raster(abs(painter.deviceTransform().m11())))
        elif len(self.xy) > MOST_CIRCLES:
            painter.drawImage(0, 0, self._raster(EMBEDDED_RATIO))
        else:
            self._paint_circles(painter)

    def _layers(self) -> list[bool]:
        """Whether each layer is in full colour, from the back."""
        return [True] if self._chosen is None or self._isolated else [False, True]

    def _raster(self, ratio: float) -> QImage:
        to, bounds = self.to_pixels(), self.boundingRect()
        shape = (
            max(1, math.ceil(bounds.height() * ratio)),
            max(1, math.ceil(bounds.width() * ratio)),
        )
        affine = ratio * np.array([to.m11(), to.dx(), to.m22(), to.dy()])
        key = (*affine, shape)
        if self._binned is None or self._binned[0] != key:
            layers = [bin_points(self.xy, affine, shape, self._chosen, on) for on in self._layers()]
            self._binned, self._image, self._ratio = (key, layers), None, ratio
        if self._image is None:
            self._image = self._stamp(self._binned[1], ratio)
        return self._image

    def _stamp(self, layers: list[Ints], ratio: float) -> QImage:
        height, width = layers[0].shape
        # Zoomed in on few of many points, there is room to draw them larger.
        crowd = sum(np.count_nonzero(owners[::4] >= 0) for owners in layers) * 4
        radius = ratio * max(self.radius, 2.4 if crowd < 2000 else 1.4 if crowd < 12_000 else 0)
        border = math.ceil(radius)
        pixels = np.full((height + 2 * border, width + 2 * border), self._paper.rgb(), np.uint32)
        full = self._colouring.packed
        # A quarter of the colour and three of the paper.
        dim = (full >> 2 & 0x3F3F3F) + np.uint32(3 * (self._paper.rgb() >> 2 & 0x3F3F3F))
        for owners, lit in zip(layers, self._layers(), strict=True):
            stamp_points(
                pixels, owners, self._colouring.codes, full if lit else dim, radius, OPACITY
            )
        padded = QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGB32)
        image = padded.copy(border, border, width, height)
        image.setDevicePixelRatio(ratio)
        return image

    def _paint_circles(self, painter: QPainter) -> None:
        places, codes, radius = self.pixels(self.xy), self._colouring.codes, self.radius
        inside = self.inside(places)
        painter.setPen(Qt.PenStyle.NoPen)
        for lit in self._layers():
            layer = inside if self._chosen is None else inside & (self._chosen == lit)
            for code in np.unique(codes[layer]):
                alpha = int(255 * OPACITY * (1 if lit else 0.25))
                painter.setBrush(faded(self._colouring.colours[code], alpha))
                for x, y in places[layer & (codes == code)].tolist():
                    painter.drawEllipse(QPointF(x, y), radius, radius)
