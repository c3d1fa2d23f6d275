"""The pinned runs."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from explorer.analysis.explain.summary import headline
from explorer.gui.state.session import Session
from explorer.gui.tables import Field, Listing
from explorer.gui.widgets import button, column, row
from explorer.language import _


class RunsPanel(QWidget):
    def __init__(self, session: Session, compare: Callable[[], None]) -> None:
        super().__init__()
        self._session = session
        self.list = Listing(_("Pinned runs"))
        self._needing_one = [
            button(
                _("Go back to it"), self._restore, _("Restore the selected run and its settings.")
            ),
            button(_("Remove"), self._remove),
        ]
        pin = button(
            _("Pin this run"), session.pin, _("Keep this result, to compare or return to.")
        )
        session.clustering.changed.connect(lambda: pin.setEnabled(bool(session.clustering.settled)))
        buttons = column(pin, button(_("Compare"), compare), *self._needing_one, None)
        self.setLayout(row((self.list, 1), buttons, margin=4))
        self.list.picked.connect(self._enable)
        session.pins_changed.connect(self._update)

    def _update(self) -> None:
        pins = self._session.pins
        about = _("Double-click to rename.")
        fields = (
            Field(_("Pinned run"), lambda index: pins[index][0], about=about, edit=self._rename),
            Field(_("Result"), lambda index: headline(pins[index][1])),
        )
        self.list.show_rows(fields, len(pins))
        self._enable()

    def _enable(self) -> None:
        for widget in self._needing_one:
            widget.setEnabled(bool(self.list.selected_rows()))

    def _rename(self, index: int, title: str) -> None:
        pins = list(self._session.pins)
        pins[index] = title or pins[index][0], pins[index][1]
        self._session.set_pins(tuple(pins))

    def _restore(self) -> None:
        for index in self.list.selected_rows()[:1]:
            self._session.restore(self._session.pins[index][1])

    def _remove(self) -> None:
        gone = self.list.selected_rows()
        self._session.set_pins(tuple(p for i, p in enumerate(self._session.pins) if i not in gone))
