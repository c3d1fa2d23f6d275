"""The playback icons, drawn in a grey that reads in light and in dark."""

from functools import cache

from PySide6.QtGui import QIcon

from explorer.gui.places import RESOURCES


@cache
def glyph(name: str) -> QIcon:
    return QIcon(str(RESOURCES / "icons" / f"{name}.svg"))
