"""The heat map of clusters against features, and the cross table against known classes."""

import numpy as np

from explorer.analysis.explain.profiles import Profiles
from explorer.analysis.explain.trust import ClassAgreement, class_agreement
from explorer.analysis.result import Result
from explorer.gui.panels.base import ResultPanel, Work, shared_profiles
from explorer.gui.plots.grid import CellPlot, cross_cells, heat_cells
from explorer.gui.state.session import Session
from explorer.gui.widgets import column, label
from explorer.language import N_, _, ngettext

_NO_CLASSES = N_(
    "To score the clusters against what you already know, select a column on the left "
    "and set it to “known class”."
)


class _GridPanel(ResultPanel):
    lane = "views"

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session)
        self.grid = CellPlot(name)
        self.caption = label(wrap=True)
        self.caption.setMargin(4)
        self.set_content(column(self.caption, (self.grid, 1)))
        self.grid.row_clicked.connect(self._select)

    @property
    def plot(self) -> CellPlot:
        return self.grid

    def _select(self, cluster: int) -> None:
        result = self.session.clustering.settled
        if result and cluster < result.cluster_count:
            self.session.selection.select_clusters([cluster])


class HeatMapPanel(_GridPanel):
    activity = N_("Describing the clusters")

    def __init__(self, session: Session) -> None:
        super().__init__(session, _("Heat map"))

    def work(self, result: Result) -> Work:
        return (
            (lambda: shared_profiles(result))
            if result.cluster_count
            else _("No cluster was found.")
        )

    def present(self, result: Result, answer: Profiles) -> None:
        self.grid.show_cells(heat_cells(result, answer))
        key = _("Each cluster's mean: orange is above the overall mean, blue below.")
        hint = _("Scroll to zoom, or point at a cell for its number.")
        self.caption.setText(" ".join(filter(None, [key, answer.note, hint])))


class ClassesPanel(_GridPanel):
    activity = N_("Scoring against the classes")

    def __init__(self, session: Session) -> None:
        super().__init__(session, _("Clusters against known classes"))

    def work(self, result: Result) -> Work:
        return lambda: class_agreement(result)

    def present(self, _result: Result, answer: ClassAgreement | None) -> None:
        if answer is None:
            self.say(_(_NO_CLASSES))
            return
        self.grid.show_cells(cross_cells(answer.cross, "", answer.column))
        scores = {
            "ARI": answer.ari,
            "NMI": answer.nmi,
            _("purity"): answer.purity,
            _("entropy"): answer.entropy,
        }
        figures = " · ".join(
            f"{name} {value:.3f}" for name, value in scores.items() if np.isfinite(value)
        )
        text = ngettext(
            "{scores}, over the {count:,} row with a known class",
            "{scores}, over the {count:,} rows with a known class",
            answer.rows,
        )
        self.caption.setText(text.format(scores=figures, count=answer.rows))
