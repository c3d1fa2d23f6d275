"""Two runs side by side, with the rows that moved."""

from dataclasses import dataclass, replace

from PySide6.QtWidgets import QCheckBox, QStackedWidget

from explorer.analysis.explain.compare import Comparison, compare, inherit_identities
from explorer.analysis.explain.summary import run_title
from explorer.analysis.explain.trust import ClassAgreement, class_agreement
from explorer.analysis.result import Result
from explorer.gui.panels.base import ResultPanel, Work
from explorer.gui.panels.map import link_selection
from explorer.gui.plots.base import Plot
from explorer.gui.plots.grid import CellPlot, cross_cells
from explorer.gui.plots.scatter import Scatter
from explorer.gui.plots.scene import Layout, Scene, lay_out, short_title
from explorer.gui.state.session import Session
from explorer.gui.widgets import Choice, button, column, describe, holding, label, row
from explorer.language import N_, _, ngettext

_HOW = N_(
    "Pin this run, then change the width, the method or the columns to see both side by side."
)


@dataclass(frozen=True, eq=False)
class Side:
    result: Result
    layout: Layout
    classes: ClassAgreement | None


def _coloured_like(model: Result, result: Result) -> Result:
    """With the model's colours, and its own names."""
    identities = inherit_identities(model, result, model.identities)
    names = {identity: result.given_name(c) for c, identity in enumerate(identities)}
    return replace(result, identities=identities, names=names)


def _sides(current: Result, first: Result, second: Result) -> tuple[Comparison, Side, Side]:
    # The run that is in the list of clusters keeps the list's colours, on either side.
    if second.fit is current.fit:
        first, second = _coloured_like(current, first), current
    else:
        first = current if first.fit is current.fit else first
        second = _coloured_like(first, second)
    left, right = (
        Side(result, lay_out(result.table, result.features, result.space), class_agreement(result))
        for result in (first, second)
    )
    return compare(first, second), left, right


class ComparePanel(ResultPanel):
    activity = N_("Comparing")
    lane = "views"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._shown: tuple[Comparison, Side, Side] | None = None
        names = (_("First run"), _("Second run"))
        self.choices = [Choice(name, (), lambda _: self.refresh()) for name in names]
        self.maps = [Scatter(name) for name in names]
        self.scores = [label(style="muted", wrap=True) for _name in names]
        self.grid = CellPlot(_("The first run against the second"))
        self.caption = label(wrap=True)
        self.moved = button(_("Select them"), self._select_moved, _("Select the rows that moved."))
        self.as_table = QCheckBox(_("Cross table"))
        describe(self.as_table, self.as_table.text())
        self._pictures = QStackedWidget()
        self._pictures.addWidget(holding(row(*self.maps)))
        self._pictures.addWidget(self.grid)
        heads = row(
            *((column(*pair), 1) for pair in zip(self.choices, self.scores, strict=True)), margin=4
        )
        foot = row((self.caption, 1), self.moved, self.as_table, margin=4)
        self.set_content(column(heads, (self._pictures, 1), foot))
        for scatter in self.maps:
            link_selection(scatter, session)
        self.as_table.toggled.connect(self._pictures.setCurrentIndex)
        session.pins_changed.connect(self._offer)
        session.selection.changed.connect(self._draw)
        self._offer()

    @property
    def plot(self) -> Plot:
        return self.grid if self.as_table.isChecked() else self.maps[1]

    def inputs(self) -> object:
        return [choice.value for choice in self.choices]

    def work(self, result: Result) -> Work:
        if not self.session.pins:
            return _(_HOW)
        first, second = (choice.value or result for choice in self.choices)
        return lambda: _sides(result, first, second)

    def present(self, _result: Result, answer: tuple[Comparison, Side, Side]) -> None:
        self._shown = found, *sides = answer
        for score, side in zip(self.scores, sides, strict=True):
            against = _("Against {column}: ARI {ari:.3f} · NMI {nmi:.3f}")
            known = side.classes
            score.setText(against.format(**vars(known)) if known else run_title(side.result))
        second, cells = sides[1].result, cross_cells(found.cross, _("First run"), _("Second run"))
        numbers = {second.title(c): short_title(second, c) for c in range(second.cluster_count)}
        self.grid.show_cells(replace(cells, short=numbers))
        moved, apart = len(found.moved), len(found.only_first) + len(found.only_second)
        text = ngettext(
            "{count:,} row of {shared:,} moved · ARI {ari:.3f}",
            "{count:,} rows of {shared:,} moved · ARI {ari:.3f}",
            moved,
        ).format(count=moved, shared=found.shared, ari=found.ari)
        only = _("{count:,} in one run only").format(count=apart)
        self.caption.setText(f"{text} · {only}" if apart else text)
        self.moved.setEnabled(len(found.moved) > 0)
        self._draw()

    def forget(self) -> None:
        self._shown = None
        for scatter in self.maps:
            scatter.show_scene(None)

    def _offer(self) -> None:
        pins = self.session.pins
        for choice in self.choices:
            choice.offer([(None, _("Current run")), *((result, title) for title, result in pins)])
        if pins:
            current = self.session.clustering.result
            others = [result for _, result in pins if not current or result.fit is not current.fit]
            self.choices[0].show_value(others[-1] if others else pins[-1][1])
        self.refresh()

    def _select_moved(self) -> None:
        if self._shown:
            self.session.selection.select_rows(self._shown[0].moved)

    def _draw(self) -> None:
        if not (self._shown and self.ready):
            return
        selection = self.session.selection
        for scatter, side in zip(self.maps, self._shown[1:], strict=True):
            chosen = selection.points(side.result) if selection.picked is not None else None
            scatter.show_scene(Scene(side.layout, side.result, chosen=chosen))
