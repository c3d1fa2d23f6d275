"""Light and dark, following the system unless the user chooses."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

ACCENT = QColor("#2b6fc6")
_ROLE = QPalette.ColorRole
# The roles, then their light and dark colours.
_COLOURS = (
    ((_ROLE.Window,), "#f4f5f7", "#383b41"),
    ((_ROLE.Base, _ROLE.ToolTipBase), "#ffffff", "#151619"),
    ((_ROLE.AlternateBase,), "#f7f8fa", "#1c1e21"),
    ((_ROLE.Button,), "#fafbfc", "#43474e"),
    ((_ROLE.WindowText, _ROLE.Text, _ROLE.ButtonText, _ROLE.ToolTipText), "#1f2328", "#e6e8eb"),
    ((_ROLE.PlaceholderText,), "#646c76", "#a9b0ba"),
    ((_ROLE.Mid,), "#d3d7dd", "#555a62"),
    ((_ROLE.Highlight, _ROLE.Accent), ACCENT.name(), "#3573c4"),
    ((_ROLE.Link,), ACCENT.name(), "#6aa9f5"),
    ((_ROLE.HighlightedText,), "#ffffff", "#ffffff"),
)


def palette(dark: bool) -> QPalette:
    colours = QPalette(QColor("#34373c" if dark else "#f4f5f7"))
    for roles, light_colour, dark_colour in _COLOURS:
        for role in roles:
            colours.setColor(role, QColor(dark_colour if dark else light_colour))
    for role in (_ROLE.WindowText, _ROLE.Text, _ROLE.ButtonText):
        colours.setColor(QPalette.ColorGroup.Disabled, role, QColor("#8b929b"))
    return colours


def apply(dark: bool | None) -> None:
    system = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    QApplication.setPalette(palette(system if dark is None else dark))
