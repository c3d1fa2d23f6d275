"""The strip that tells of a problem and its remedy, without stopping the user."""

import logging
from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from explorer.errors import InputError
from explorer.gui.places import log_path
from explorer.gui.widgets import button, label, row, tint
from explorer.language import _
from explorer.monitor import Cancelled

Remedy = tuple[str, Callable[[], object]]


def explain(error: BaseException) -> str:
    """An error in the user's words. One that is no fault of the input is logged."""
    if isinstance(error, Cancelled):
        return _("Cancelled.")
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError) and error.errno:
        return _(
            "A file could not be read or written ({cause}). Check the disk and its free space. "
            "Your work is still open."
        ).format(cause=error.strerror)
    logging.getLogger("explorer").error("A task failed", exc_info=error)
    if isinstance(error, MemoryError):
        message = _(
            "There was not enough memory for that. Your work is still open. Details are in {log}"
        )
    else:
        message = _("That failed ({kind}: {cause}). Your work is still open. Details are in {log}")
    return message.format(kind=type(error).__name__, cause=str(error)[:200], log=log_path())


class Banner(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._remedy: Remedy | None = None
        self._lasting = False
        self.remedy_button = button("", self._apply_remedy)
        self.setLayout(
            row((self.message, 1), self.remedy_button, button(_("Dismiss"), self.hide), margin=6)
        )
        self.hide()

    def say(self, message: str, remedy: Remedy | None = None, lasting: bool = False) -> None:
        self._remedy, self._lasting = remedy, lasting
        self.message.setText(message)
        self.remedy_button.setVisible(remedy is not None)
        if remedy:
            self.remedy_button.setText(remedy[0])
            self.remedy_button.setAccessibleName(remedy[0])
        self.show()

    def move_on(self) -> None:
        """The user has turned to another file, so a problem with the last one is past."""
        if not self._lasting:
            self.hide()

    def report(self, error: BaseException, remedy: Remedy | None = None) -> None:
        if not isinstance(error, Cancelled):
            self.say(explain(error), remedy)

    def paintEvent(self, _event: object) -> None:
        tint(self, warning=True)

    def _apply_remedy(self) -> None:
        self.hide()
        if self._remedy:
            self._remedy[1]()
