"""The heat map of clusters against features, and the cross table against known classes."""

import numpy as np

from explorer.analysis.explain.profiles import Profiles
from explorer.analysis.explain.trust import ClassAgreement, class_agreement
from explorer.analysis.result import Result
from explorer.gui.panels.base import ResultPanel, Work, shared_profiles
from explorer.gui.plots.grid import Grid, cross_cells, heat_cells
from explorer.gui.state.session import Session
from explorer.gui.widgets import column, label

_NO_CLASSES = (
    "To score the clusters against what you already know, select a column on the left "
    "and set it to “known class”."
)


class _GridPanel(ResultPanel):
    lane = "views"

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session)
        self.grid = Grid(name)
        self.caption = label(wrap=True)
        self.caption.setMargin(4)
        self.set_content(column(self.caption, (self.grid, 1)))
        self.grid.row_clicked.connect(self._select)

    @property
    def plot(self) -> Grid:
        return self.grid

    def _select(self, cluster: int) -> None:
        result = self.session.clustering.settled
        if result and cluster < result.cluster_count:
            self.session.selection.select_clusters([cluster])


class HeatMapPanel(_GridPanel):
    activity = "Describing the clusters"

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Heat map")

    def work(self, result: Result) -> Work:
        return (
            (lambda: shared_profiles(result)) if result.cluster_count else "No cluster was found."
        )

    def present(self, result: Result, answer: Profiles) -> None:
        self.grid.show_cells(heat_cells(result, answer))
        key = "Each cluster's mean: orange is above the overall mean, blue below."
        hint = "Scroll to zoom, or point at a cell for its number."
        self.caption.setText(" ".join(filter(None, [key, answer.note, hint])))


class ClassesPanel(_GridPanel):
    activity = "Scoring against the classes"

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Clusters against known classes")

    def work(self, result: Result) -> Work:
        return lambda: class_agreement(result)

    def present(self, _result: Result, answer: ClassAgreement | None) -> None:
        if answer is None:
            self.say(_NO_CLASSES)
            return
        self.grid.show_cells(cross_cells(answer.cross, "", answer.column))
        scores = {
            "ARI": answer.ari,
            "NMI": answer.nmi,
            "purity": answer.purity,
            "entropy": answer.entropy,
        }
        figures = " · ".join(
            f"{name} {value:.3f}" for name, value in scores.items() if np.isfinite(value)
        )
        self.caption.setText(f"{figures}, over the {answer.rows:,} rows with a known class")
