"""The empty window: an invitation to drop a file, and the samples."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QGridLayout, QWidget

from explorer.gui.places import RESOURCES, SAMPLES, sample_path
from explorer.gui.widgets import button, column, label, row
from explorer.language import _


class Welcome(QWidget):
    def __init__(self, browse: Callable[[], None], open_path: Callable[[Path], None]) -> None:
        super().__init__()
        icon = label()
        icon.setPixmap(QIcon(str(RESOURCES / "icon.svg")).pixmap(88, 88))
        heading = label(_("Drop a file to see its clusters"), style="title")
        kinds = label(
            _("CSV, TSV, Excel, Parquet, bayon or CLUTO. Or paste cells from a spreadsheet."),
            style="muted",
        )
        for centred in (icon, heading, kinds):
            centred.setAlignment(Qt.AlignmentFlag.AlignCenter)
        opener = button(_("Open a file…"), browse)
        opener.setMinimumSize(170, 36)
        opener.setDefault(True)
        samples = QGridLayout()
        samples.setHorizontalSpacing(14)
        for index, (title, (_file, about)) in enumerate(SAMPLES.items()):
            sample = button(_(title), partial(open_path, sample_path(title)))
            sample.setMinimumSize(120, 28)
            samples.addWidget(sample, index, 0)
            samples.addWidget(label(_(about), style="muted"), index, 1)
        offer = column(label(_("Or try a sample of made-up data"), style="heading"), samples)

        layout = column(None, icon, heading, kinds, margin=52)
        for part in (opener, offer):
            layout.addSpacing(22)
            layout.addLayout(row(None, part, None))
        layout.addStretch(1)
        self.setLayout(layout)

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(self.palette().mid(), 2, Qt.PenStyle.DashLine))
            painter.setBrush(self.palette().base())
            painter.drawRoundedRect(self.rect().adjusted(28, 28, -28, -12), 14, 14)
