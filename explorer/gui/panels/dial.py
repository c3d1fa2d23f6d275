"""The slider for s or k, with the typed values above it and the survey beneath."""

import math
import re
import unicodedata

from PySide6.QtCore import QSignalBlocker, Qt, QTimer
from PySide6.QtWidgets import (
    QCheckBox,
    QGridLayout,
    QLineEdit,
    QSizePolicy,
    QSpinBox,
    QToolTip,
    QWidget,
)

from explorer.gui.plots.survey import LEFT, RIGHT, CountPlot, WidthPlot
from explorer.gui.plots.track import Track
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
_ABOUT_BOUNDS = N_("The least and the most clusters that may be chosen, such as 3-8.")


def _typed(box: QLineEdit) -> str | None:
    """What was typed since the box was last read, if anything."""
    if not box.isModified():
        return None
    box.setModified(False)
    return unicodedata.normalize("NFKC", box.text()).strip()


def _refuse(box: QLineEdit, reason: str) -> None:
    QToolTip.showText(box.mapToGlobal(box.rect().bottomLeft()), reason, box)


class Dial(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._clustering = session, session.clustering
        self._gesture: object = None
        self._held: float | None = None  # the hand's latest value, not yet asked for
        self._patience = QTimer(self, singleShot=True, interval=PATIENCE_MILLISECONDS)
        self._method = ""  # that it is laid out for
        self.track: Track | None = None

        self.slider = Slider()
        self.slider.setMaximum(POSITIONS)
        self.slider.setSingleStep(10)
        self.slider.setPageStep(50)
        self.widths, self.counts = WidthPlot(), CountPlot()
        self.width_title, self.width_box = label(_("Width s")), QLineEdit()
        describe(self.width_box, _("Width s"), _(_ABOUT_WIDTH))
        self.count_box = QSpinBox(minimum=0, maximum=10**8)
        self.count_box.setSpecialValueText("…")
        self.count_box.setKeyboardTracking(False)
        describe(self.count_box, _("Number of clusters"), _("Ask for a number of clusters."))
        self.auto = QCheckBox(_("Auto"))
        describe(self.auto, _("Choose automatically"), _("Let the data choose."))
        self.bounds_title = label(_("between"))
        self.bounds_box = QLineEdit(placeholderText=_("any"))
        describe(self.bounds_box, _("Clusters between"), _(_ABOUT_BOUNDS))
        self._arrange()

        self.slider.valueChanged.connect(self._slid)
        self.slider.sliderPressed.connect(self._grab)
        self.slider.sliderReleased.connect(self._release)
        self.width_box.editingFinished.connect(self._width_typed)
        self.count_box.valueChanged.connect(self._count_typed)
        self.bounds_box.editingFinished.connect(self._bounds_typed)
        self.auto.clicked.connect(self._auto_clicked)
        self.widths.chosen.connect(lambda s: self._ask(self._rounded(s)))
        self.counts.chosen.connect(self._count_clicked)
        self.counts.suggestion_chosen.connect(self._suggestion_clicked)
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
    def count(self) -> int | None:
        """The count that was asked for, or else found."""
        result = self._clustering.result
        asked = getattr(self._session.method, "k", None)
        return asked or (result.cluster_count if result else None)

    @property
    def value(self) -> float | None:
        """Where the slider stands."""
        if not self.by_width:
            return self._held or self.count
        convex = self._clustering.result and self._clustering.result.fit.convex
        return self._held or self._session.value("s") or (convex.s if convex else None)

    def choose_automatically(self) -> None:
        self._session.change(s=None, k=None, min_gain=None, between=self._session.value("between"))
        self._update()

    def nudge(self, direction: int) -> None:
        """One cluster more (1) or fewer (-1)."""
        if self.count and self._session.method.dial:
            self._count_typed(max(1, self.count + direction))

    def next_suggestion(self) -> None:
        if suggested := self.counts.suggested:
            after = suggested.index(self.count) + 1 if self.count in suggested else 0
            self._suggestion_clicked(after % len(suggested))

    def _arrange(self) -> None:
        for box in (self.width_box, self.count_box, self.bounds_box):
            box.setFixedWidth(84 if box is self.width_box else 68)
        self.widths.setFixedHeight(64)
        self.counts.setFixedHeight(80)
        self._grid = grid = QGridLayout(self)
        grid.setContentsMargins(0, 4, 0, 2)
        grid.setSpacing(2)
        count = label(_("Clusters")), self.count_box, self.auto, self.bounds_title, self.bounds_box
        boxes = row(self.width_title, self.width_box, None, *count)
        boxes.setContentsMargins(6, 0, RIGHT, 0)
        handle = self.slider.handle_length // 2
        track = row(self.slider)
        track.setContentsMargins(LEFT - handle, 0, RIGHT - handle, 0)
        grid.addLayout(boxes, 0, 0, 1, 2)
        grid.addLayout(track, 1, 0)
        grid.addWidget(self.widths, 2, 0)
        grid.addWidget(self.counts, 1, 1, 2, 1)
        grid.setColumnStretch(0, 3)
        for plot in (self.widths, self.counts):
            plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setAutoFillBackground(True)
        self.setBackgroundRole(self.palette().ColorRole.Base)

    def _lay_out(self, by_width: bool) -> None:
        """The chart of counts stands beside a slider for s, and beneath one for k."""
        for widget in (self.width_title, self.width_box, self.widths):
            widget.setVisible(by_width)
        self._grid.removeWidget(self.counts)
        self._grid.addWidget(self.counts, *((1, 1, 2, 1) if by_width else (2, 0, 1, 1)))
        self._grid.setColumnStretch(1, 2 * by_width)
        name = _("Width s") if by_width else _("Number of clusters")
        describe(self.slider, name, _(_ABOUT_WIDTH) if by_width else "")

    def _auto_clicked(self, automatic: bool) -> None:
        if automatic or not self.count:
            self.choose_automatically()
        else:
            self._count_typed(self.count)

    def _rounded(self, value: float) -> float:
        return float(f"{value:.3g}") if self.by_width else max(1, round(value))

    def _slid(self, position: int) -> None:
        if not self.track:
            return
        value = self._rounded(self.track.value(position / POSITIONS))
        dragging, current = self.slider.isSliderDown(), self.value
        if not dragging and current and value == current:  # a key's step always gets somewhere
            way = math.copysign(1, position - self._position(current))
            value = self._rounded(current * 1.01**way if self.by_width else current + way)
        self._held = value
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
        self._show_survey()

    def _ask(self, value: float) -> None:
        if self.by_width:
            self._session.set_width(value, self._gesture)
        else:
            self._session.change(self._gesture, k=round(value))

    def _count_typed(self, count: int) -> None:
        self._session.change(k=count or None)
        self._update()

    def _count_clicked(self, count: float) -> None:
        # The chart's figures are those of the automatic width.
        self._session.change(k=round(count), s=None)

    def _suggestion_clicked(self, rank: int) -> None:
        self._session.change(k=self.counts.suggested[rank] if rank else None, s=None)

    def _width_typed(self) -> None:
        if (text := _typed(self.width_box)) is None:
            return
        grouped = self.locale().decimalPoint() == "." and re.match(r"[1-9]\d*(,\d{3})+\b", text)
        try:
            width = float(text.replace(",", "" if grouped else "."))
        except ValueError:
            width = 0
        if 0 < width < math.inf:
            self._ask(width)
        else:
            _refuse(self.width_box, _("The width is a number above 0, such as 0.05."))
        self._update()

    def _bounds_typed(self) -> None:
        if (text := _typed(self.bounds_box)) is None:
            return
        pair = re.fullmatch(r"([1-9]\d{0,8})(?:[^\d.]+|\.\.+)([1-9]\d{0,8})", text)
        if pair:
            self._session.change(between=tuple(sorted(map(int, pair.groups()))))
        elif text:
            _refuse(self.bounds_box, _("Give the least and the most clusters, such as 3-8."))
        elif self._session.value("between"):
            self._session.change(between=None)
        self._update()

    def _position(self, value: float) -> int:
        assert self.track is not None
        return round(POSITIONS * self.track.share(value))

    def _show_survey(self) -> None:
        survey, by_width = self._clustering.survey, self.by_width
        if survey is None or self._clustering.surveyed != self._session.method_key:
            self.track = survey = None
        elif not (self.track and self.slider.isSliderDown()):  # it holds still under the hand
            self.track = Track.of_widths(survey) if by_width else Track.of_counts(survey.high)
        self.widths.show_survey(survey if by_width else None, self.track)
        self.counts.show_survey(survey, None if by_width else self.track)
        self._update()

    def _update(self) -> None:
        session, shown, value = self._session, self._clustering.shown, self.value
        if session.method_key != self._method:
            self._method = session.method_key
            self._lay_out(self.by_width)
            self._show_survey()
        self.setEnabled(session.method.dial is not None)
        self.setHidden(session.method.dial is None)
        self.slider.setEnabled(self.track is not None)
        self.auto.setChecked(session.automatic)
        bounds = getattr(session.method, "between", None)
        for widget in (self.bounds_title, self.bounds_box):
            widget.setVisible(hasattr(session.method, "between"))
        self.widths.show_value(value)
        self.counts.show_value(shown.cluster_count if shown else None)
        self.counts.show_bounds(bounds)
        if not self.width_box.isModified():
            width = value and float(f"{value:.{6 if session.value('s') else 4}g}")
            self.width_box.setText(f"{width:.9g}" if width else "")
        if not self.bounds_box.isModified():
            self.bounds_box.setText("{}-{}".format(*bounds) if bounds else "")
        with QSignalBlocker(self.count_box), QSignalBlocker(self.slider):
            count = int((self.count if self.by_width else value) or 0)
            if count != self.count_box.value():
                self.count_box.setValue(count)
            if value and self.track and not self.slider.isSliderDown():
                self.slider.setValue(self._position(value))
