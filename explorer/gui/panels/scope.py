"""The line above the views: why there is no result, or which rows are being clustered."""

from PySide6.QtWidgets import QWidget

from explorer.gui.state.session import Session
from explorer.gui.widgets import button, label, row, tint
from explorer.language import _


class ScopeBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.message = label(style="heading", wrap=True)
        self.back = button(_("Go back"), session.go_back, _("Return to the clusters around these."))
        self.undo = button(_("Undo"), session.undo)
        self.setLayout(row((self.message, 1), self.undo, self.back, margin=6))
        self.hide()
        session.settings_changed.connect(self._update)
        session.clustering.changed.connect(self._update)

    def paintEvent(self, _event: object) -> None:
        tint(self, warning=bool(self._session.clustering.problem))

    def _update(self) -> None:
        within, problem = self._session.settings.within, self._session.clustering.problem
        inside = _("Inside {rows}").format(rows=within.title) if within else ""
        self.message.setText(problem or inside)
        self.back.setVisible(within is not None)
        self.undo.setVisible(bool(problem) and self._session.can_undo)
        self.setVisible(bool(problem or within))
        self.update()
