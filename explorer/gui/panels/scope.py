"""The line above the views: why there is no result or no division, or which rows are clustered."""

from PySide6.QtWidgets import QWidget

from explorer.gui.state.session import Session
from explorer.gui.widgets import button, label, row, tint
from explorer.language import _

PARTS_ANYWAY = 4


class ScopeBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.message = label(style="heading", wrap=True)
        self.back = button(_("Go back"), session.go_back, _("Return to the clusters around these."))
        self.undo = button(_("Undo"), session.undo)
        self.divide = button(
            _("Divide anyway"),
            lambda: session.change(k=PARTS_ANYWAY),
            _("Ask for a few clusters, and then change their number under the map."),
        )
        self.setLayout(row((self.message, 1), self.divide, self.undo, self.back, margin=6))
        self.hide()
        session.settings_changed.connect(self._update)
        session.clustering.changed.connect(self._update)

    def paintEvent(self, _event: object) -> None:
        tint(self, warning=bool(self._session.clustering.problem))

    def _update(self) -> None:
        session, result = self._session, self._session.clustering.settled
        within, problem = session.settings.within, session.clustering.problem
        undivided = bool(
            result
            and result.cluster_count == 1
            and len(result.fit.labels) >= PARTS_ANYWAY
            and session.method.dial
            and session.automatic
            and not session.value("between")
        )
        parts = [_("Inside {rows}").format(rows=within.title)] if within else []
        parts += [_("No groups stand out, so the rows stay together.")] * undivided
        self.message.setText(problem or " · ".join(parts))
        self.back.setVisible(within is not None)
        self.divide.setVisible(undivided)
        self.undo.setVisible(bool(problem) and session.can_undo)
        self.setVisible(bool(problem or parts))
        self.update()
