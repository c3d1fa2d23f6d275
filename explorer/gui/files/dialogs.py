"""Asking for a file or a decision, without stopping the event loop."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from explorer.gui.files.recent import last_folder
from explorer.gui.widgets import menu_text
from explorer.language import _

_DATA = "*.csv *.tsv *.txt *.xlsx *.xlsm *.xls *.ods *.parquet *.gz *.mat *.clusters"


def _file_dialog(parent: QWidget, title: str, chosen: Callable[[Path], object]) -> QFileDialog:
    dialog = QFileDialog(parent, title, str(last_folder()))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    return dialog


def ask_to_open(parent: QWidget, title: str, chosen: Callable[[Path], object]) -> None:
    dialog = _file_dialog(parent, title, chosen)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.setNameFilters([_("Data and projects") + f" ({_DATA})", _("All files") + " (*)"])
    dialog.open()


def ask_to_save(
    parent: QWidget, title: str, stem: str, suffix: str, chosen: Callable[[Path], object]
) -> None:
    """With no suffix, the name is of a folder to make."""
    dialog = _file_dialog(parent, title, chosen)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    if suffix:
        dialog.setDefaultSuffix(suffix)
        kind = _("{format} files").format(format=suffix[1:].upper())
        dialog.setNameFilter(f"{kind} (*{suffix})")
    dialog.selectFile(stem + suffix)
    dialog.open()


def message_box(parent: QWidget, title: str, text: str, way_out: str) -> QMessageBox:
    box = QMessageBox(QMessageBox.Icon.NoIcon, title, text, parent=parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.addButton(way_out, QMessageBox.ButtonRole.RejectRole)
    return box


def ask(parent: QWidget, question: str, answers: Mapping[str, Callable[[], object]]) -> None:
    """Offer the answers, the first by default, and Cancel."""
    box = message_box(parent, "Cluster Explorer", question, _("Cancel"))
    box.setIcon(QMessageBox.Icon.Question)
    for text, act in answers.items():
        choice = box.addButton(menu_text(text), QMessageBox.ButtonRole.AcceptRole)
        # Queued: the box must be gone before an answer closes the window or opens another box.
        choice.clicked.connect(lambda *_checked, act=act: QTimer.singleShot(0, parent, act))
        if box.defaultButton() is None:
            box.setDefaultButton(choice)
    box.open()
