"""The run, iteration by iteration: its curves and the playback controls."""

import math
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QSignalBlocker, QSize, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QToolBar, QWidget

from explorer.analysis import history
from explorer.analysis.explain.summary import gap_text
from explorer.analysis.history import Recording
from explorer.analysis.result import Result
from explorer.gui.plots.curves import Curve, Curves
from explorer.gui.state.session import Session
from explorer.gui.widgets import Slider, column, describe, label, row, tip
from explorer.language import N_, _
from explorer.numerals import short_exponent
from explorer.palette import colour

# The charts are drawn in turns, so that together they never hold up the scatter.
TURN_MILLISECONDS = 35


@dataclass(frozen=True)
class Chart:
    title: str
    figures: tuple[str, ...]  # columns of the history; none for the weights
    about: str
    log: bool = False


CHARTS = (
    Chart("", (history.CRITERION,), N_("The criterion that the method optimises.")),
    Chart(
        N_("Σ‖Dᵣ‖"),
        (history.COMPOSITE,),
        N_(
            "The composite-vector criterion of the current clusters: the summed lengths of their "
            "composite vectors, over unit-length rows. Approximate before the last iteration of a "
            "large table."
        ),
    ),
    Chart(
        N_("Leading π"),
        (),
        N_("The weights of the heaviest exemplars, in their clusters' colours."),
    ),
    Chart(
        N_("Gap"),
        (history.GAP, history.CHANGE),
        N_(
            "Solid: the gap, log max g, which bounds the distance to the optimum. "
            "Dashed: the size of the change in the weights, Σ|Δπ|."
        ),
        log=True,
    ),
    Chart(N_("Rows moved"), (history.MOVED,), N_("The rows that changed cluster in each pass.")),
    Chart(N_("Clusters"), (history.CLUSTERS,), N_("The number of clusters so far.")),
)


def curves_of(chart: Chart, recording: Recording, result: Result) -> list[Curve]:
    columns = recording.columns
    if chart.figures:
        names = [name for name in chart.figures if name in columns]
        x = columns.get(history.ITERATION, np.zeros(0))
        # A preview's figures are of other rows, so they give way once the real ones come.
        previews = columns.get(history.PREVIEW, np.zeros(len(x))) > 0
        hidden = previews & ~previews.all()
        curves = [
            Curve(x, np.where(hidden, np.nan, columns[name]), dashed=index > 0)
            for index, name in enumerate(names)
        ]
        # Nothing has changed yet at iteration 0.
        return [
            Curve(x[1:], c.y[1:], dashed=True) if c.dashed and len(x) > 1 else c for c in curves
        ]
    if recording.leaders is None or recording.traces is None:
        return []
    x = np.array([frame.iteration for frame in recording.frames], float)
    shades = [colour(result.identity(int(c))) for c in result.fit.labels[recording.leaders]]
    return [Curve(x, *trace) for trace in zip(recording.traces, shades, strict=True)]


def _reading(chart: Chart, recording: Recording, result: Result, iteration: int) -> str:
    name = _(result.fit.criterion_name)
    title = _(chart.title) if chart.title else name[:1].upper() + name[1:]
    if history.PREVIEW in recording.columns and recording.columns[history.PREVIEW][iteration]:
        title = title + " ≈" if chart.figures else _("{figure}, of a sample").format(figure=title)
    values = [recording.columns[figure][iteration] for figure in chart.figures]
    if chart.log:
        change = short_exponent(f"{values[1]:.0e}") if values[1] else "0"
        return f"{title} {gap_text(values[0])} · Δπ {change}"
    return f"{title} {values[0]:,.6g}" if values and math.isfinite(values[0]) else title


class ChartBox(QWidget):
    """A plot under its figure at the playhead."""

    def __init__(self, chart: Chart) -> None:
        super().__init__()
        self._chart = chart
        self._shown: tuple[Recording, Result] | None = None
        self.plot = Curves(_(chart.title) if chart.title else _("Criterion"), log=chart.log)
        self.plot.title_corner(_("iter."))
        self.reading = label(elide=True)
        self.reading.setIndent(8)
        self.plot.setToolTip(tip(_(chart.about) + " " + _("Across: the iteration.")))
        self.reading.setToolTip(self.plot.toolTip())
        self.setLayout(column(self.reading, (self.plot, 1), spacing=0))
        self.hide()

    def show_run(self, recording: Recording, result: Result | None) -> bool:
        """Draw the run, and tell whether it has this chart."""
        curves = curves_of(self._chart, recording, result) if result else []
        self._shown = (recording, result) if result and curves else None
        self.plot.show_curves(curves)
        return bool(curves)

    def point_at(self, iteration: int | None) -> None:
        self.plot.show_playhead(iteration)
        at = -1 if iteration is None else iteration
        self.reading.setText(_reading(self._chart, *self._shown, at) if self._shown else "")


class ConvergencePanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._clustering, self._playback = session.clustering, session.playback
        self.boxes = [ChartBox(chart) for chart in CHARTS]
        self._empty = label(_("No iterations to show."), style="muted")
        self.setLayout(row(self._empty, *((box, 1) for box in self.boxes), margin=4))
        self.setAutoFillBackground(True)
        self.setBackgroundRole(self.palette().ColorRole.Base)
        self._outdated: list[ChartBox] = []
        self._turns = QTimer(self, interval=TURN_MILLISECONDS)
        self._turns.timeout.connect(self._draw_one)
        for box in self.boxes:
            box.plot.sought.connect(self._seek)
        self._clustering.recording_changed.connect(self._recorded)
        self._playback.moved.connect(self._point)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._turns.start()

    def _recorded(self) -> None:
        self._outdated += [box for box in self.boxes if box not in self._outdated]
        if not self._turns.isActive():
            self._turns.start()

    def _draw_one(self) -> None:
        recording, result = self._clustering.recording, self._clustering.result
        # A quick look has no iterations, and the layout holds still for it.
        waiting = self._clustering.running and not recording.columns
        while self._outdated and self.isVisible():
            box = self._outdated.pop(0)
            drawn = box.show_run(recording, result)
            box.point_at(self._playback.iteration)
            box.setVisible(drawn or (waiting and not box.isHidden()))
            self._empty.setVisible(not waiting and all(box.isHidden() for box in self.boxes))
            if drawn:
                return
        self._turns.stop()

    def _point(self) -> None:
        for box in self.boxes:
            if box not in self._outdated:
                box.point_at(self._playback.iteration)

    def _seek(self, iteration: float) -> None:
        if frames := self._playback.frames:
            self._playback.seek(int(np.argmin([abs(f.iteration - iteration) for f in frames])))


class Transport(QWidget):
    """Buttons for the playback actions, the scrubber and the iteration's number."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._playback = session.playback
        self.scrubber = Slider()
        self.scrubber.setMinimumWidth(130)
        describe(self.scrubber, _("Iteration"), _("Drag back through the iterations."))
        self.position = label()
        self.position.setFixedWidth(self.fontMetrics().horizontalAdvance(_position(1000, 1000)))
        self.tools = QToolBar(iconSize=QSize(16, 16))
        self.setLayout(row(self.tools, self.scrubber, self.position))
        self.scrubber.valueChanged.connect(self._playback.seek)
        self._playback.moved.connect(self._update)
        session.clustering.recording_changed.connect(self._update)

    def _update(self) -> None:
        frames, position = self._playback.frames, self._playback.position
        self.scrubber.setEnabled(len(frames) > 1)
        with QSignalBlocker(self.scrubber):
            self.scrubber.setMaximum(max(0, len(frames) - 1))
            self.scrubber.setValue(position)
        text = frames and _position(frames[position].iteration, frames[-1].iteration)
        self.position.setText(text or "")


def _position(iteration: int, last: int) -> str:
    return _("iteration {number:,} of {last:,}").format(number=iteration, last=last)
