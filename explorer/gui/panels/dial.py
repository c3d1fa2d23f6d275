"""The slider for s or k, with its typed value and the survey beneath it."""

import math
import re
import unicodedata

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import (
    QCheckBox,
    QGridLayout,
    QLineEdit,
    QSpinBox,
    QToolTip,
    QWidget,
)

from explorer.gui.plots.survey import LEFT, RIGHT, SurveyPlot
from explorer.gui.state.session import Session
from explorer.gui.widgets import Slider, describe, label, row
from explorer.language import N_, _

POSITIONS = 1000
# In a drag, the run in flight gets this long to show something before the next replaces it.
PATIENCE_MILLISECONDS = 250
_ABOUT_WIDTH = N_(
    "The width of the Gaussian around each exemplar, in the units of the scaled columns: "
    "K = exp(−‖x − y‖² / 2s²). Narrower gives more clusters."
)


class Dial(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._clustering = session, session.clustering
        self._gesture: object = None
        self._held: float | None = None  # the hand's latest value, not yet asked for
        self._patience = QTimer(self, singleShot=True, interval=PATIENCE_MILLISECONDS)

        self.slider = Slider()
        self.slider.setMaximum(POSITIONS)
        self.slider.setSingleStep(10)
        self.slider.setPageStep(50)
        self.survey = SurveyPlot()
        self.survey.setFixedHeight(66)
        self.width_title, self.width_box = label(_("Width s")), QLineEdit()
        self.width_box.setFixedWidth(84)
        describe(self.width_box, _("Width s"), _(_ABOUT_WIDTH))
        self.count_box = QSpinBox(minimum=0, maximum=10**8)
        self.count_box.setSpecialValueText("…")
        self.count_box.setKeyboardTracking(False)
        self.count_box.setFixedWidth(84)
        describe(self.count_box, _("Number of clusters"), _("Ask for a number of clusters."))
        self.auto = QCheckBox(_("Auto"))
        describe(self.auto, _("Choose automatically"), _("Let the data choose."))
        self.auto.clicked.connect(self._auto_clicked)

        grid = QGridLayout(self)
        grid.setContentsMargins(0, 4, 6, 2)
        grid.setVerticalSpacing(2)
        handle = self.slider.handle_length // 2
        track = row(self.slider)
        track.setContentsMargins(LEFT - handle, 0, RIGHT - handle, 0)
        grid.addLayout(track, 0, 0)
        grid.addWidget(self.survey, 1, 0, 2, 1)
        for line, parts in enumerate(
            [(self.width_title, self.width_box), (label(_("Clusters")), self.count_box)]
        ):
            grid.addWidget(parts[0], line, 1)
            grid.addWidget(parts[1], line, 2)
        grid.addWidget(self.auto, 2, 2)
        grid.setColumnStretch(0, 1)
        self.setAutoFillBackground(True)
        self.setBackgroundRole(self.palette().ColorRole.Base)

        self.slider.valueChanged.connect(self._slid)
        self.slider.sliderPressed.connect(self._grab)
        self.slider.sliderReleased.connect(self._release)
        self.width_box.editingFinished.connect(self._width_typed)
        self.count_box.valueChanged.connect(self._ask_count)
        self.survey.chosen.connect(self._ask)
        self._patience.timeout.connect(self._ask_held)
        session.settings_changed.connect(self._update)
        self._clustering.changed.connect(self._update)
        self._clustering.survey_changed.connect(self._show_survey)
        # Queued, so that every view has seen this picture before the next run starts.
        self._clustering.changed.connect(self._answered, Qt.ConnectionType.QueuedConnection)

    @property
    def by_width(self) -> bool:
        return self._session.method.dial == "s"

    @property
    def value(self) -> float | None:
        asked, result = self._session.value, self._clustering.result
        if self.by_width:
            return (
                self._held
                or asked("s")
                or (result.fit.convex.s if result and result.fit.convex else None)
            )
        return self._held or asked("k") or (result.cluster_count if result else None)

    def choose_automatically(self) -> None:
        self._session.change(s=None, k=None, min_gain=None)
        self._update()

    def nudge(self, direction: int) -> None:
        """Toward more clusters (1) or fewer (-1)."""
        value, survey, result = self.value, self._clustering.survey, self._clustering.result
        if not (value and survey and result and self._session.method.dial):
            return
        if not self.by_width:
            self._ask(value + direction)
            return
        widths = [
            s
            for s, count in zip(survey.positions, survey.heights, strict=True)
            if direction * (value - s) > 0 and direction * (count - result.cluster_count) > 0
        ]
        step = self._rounded(value / 1.09**direction)
        self._ask(min(widths, key=lambda s: abs(s - value), default=step))

    def _auto_clicked(self, automatic: bool) -> None:
        if automatic or not self.value:
            self.choose_automatically()
        else:
            self._ask(self.value)

    def _rounded(self, value: float) -> float:
        return float(f"{value:.3g}") if self.by_width else max(1, round(value))

    def _slid(self, position: int) -> None:
        if not (survey := self._clustering.survey):
            return
        value = survey.low * (survey.high / survey.low) ** (position / POSITIONS)
        dragging, current = self.slider.isSliderDown(), self.value
        if not (dragging or self.by_width) and current and round(value) == current:
            value = current + math.copysign(1, position - self._position(current))  # a key's step
        self._held = self._rounded(value)
        if dragging and not self._clustering.answered and self._patience.isActive():
            self._update()
        else:
            self._ask_held()

    def _answered(self) -> None:
        if self._clustering.answered:
            self._ask_held()

    def _ask_held(self) -> None:
        value, self._held = self._held, None
        if value is not None:
            self._patience.start()
            self._ask(value)

    def _grab(self) -> None:
        self._gesture = object()

    def _release(self) -> None:
        self._ask_held()
        self._gesture = None
        self._update()

    def _ask(self, value: float) -> None:
        if self.by_width:
            self._session.set_width(value, self._gesture)
        else:
            self._ask_count(max(1, round(value)))

    def _ask_count(self, count: int) -> None:
        self._session.change(self._gesture, k=count or None, s=None, min_gain=None)

    def _width_typed(self) -> None:
        if not self.width_box.isModified():
            return
        self.width_box.setModified(False)
        text = unicodedata.normalize("NFKC", self.width_box.text())
        grouped = self.locale().decimalPoint() == "." and re.match(r"[1-9]\d*(,\d{3})+\b", text)
        try:
            width = float(text.replace(",", "" if grouped else "."))
        except ValueError:
            width = 0
        if 0 < width < math.inf:
            self._ask(width)
        else:
            corner = self.width_box.mapToGlobal(self.width_box.rect().bottomLeft())
            QToolTip.showText(corner, _("The width is a number above 0, such as 0.05."), self)
        self._update()

    def _position(self, value: float) -> int:
        survey = self._clustering.survey
        assert survey is not None
        share = (math.log(value) - math.log(survey.low)) / math.log(survey.high / survey.low)
        return round(POSITIONS * min(1, max(0, share)))

    def _show_survey(self) -> None:
        self.survey.show_survey(self._clustering.survey)
        self._update()

    def _update(self) -> None:
        asked, result, value = self._session.value, self._clustering.result, self.value
        self.setEnabled(self._session.method.dial is not None)
        self.width_title.setVisible(self.by_width)
        self.width_box.setVisible(self.by_width)
        self.slider.setEnabled(self._clustering.survey is not None)
        name = _("Width s") if self.by_width else _("Number of clusters")
        if self.slider.accessibleName() != name:
            describe(self.slider, name, _(_ABOUT_WIDTH) if self.by_width else "")
        self.auto.setChecked(self._session.automatic)
        self.survey.show_value(value)
        if not self.width_box.isModified():
            shown = value and float(f"{value:.{6 if asked('s') else 4}g}")
            self.width_box.setText(f"{shown:.9g}" if shown else "")
        with QSignalBlocker(self.count_box), QSignalBlocker(self.slider):
            found = result.cluster_count if result else 0
            count = (asked("k") or found) if self.by_width else int(value or 0)
            if count != self.count_box.value():
                self.count_box.setValue(count)
            if value and self._clustering.survey and not self.slider.isSliderDown():
                self.slider.setValue(self._position(value))
