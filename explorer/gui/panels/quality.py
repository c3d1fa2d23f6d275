"""How far to trust the clusters: silhouettes, and stability under resampling."""

from functools import partial

from explorer.analysis.explain.trust import Silhouettes, Stability, silhouettes, stability
from explorer.analysis.pipeline import refit
from explorer.analysis.result import Fit, Result
from explorer.gui.panels.base import ResultPanel, Work
from explorer.gui.panels.clusters import cluster_field
from explorer.gui.plots.silhouette import SilhouettePlot
from explorer.gui.state.session import Session
from explorer.gui.tables import Field, Listing
from explorer.gui.widgets import button, column, label, row

_ABOUT_SILHOUETTE = "From -1 to 1: how much nearer rows are to their own cluster than to the next."
_ABOUT_STABILITY = "Cluster random parts of the rows again, and see which clusters come back."


class QualityPanel(ResultPanel):
    activity = "Measuring silhouettes"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._shown: tuple[Result, Silhouettes] | None = None
        self._stability: tuple[Fit, Stability] | None = None
        self.silhouettes = SilhouettePlot()
        self.list = Listing("Scores of the clusters")
        self.caption = label(wrap=True)
        self.test = button("Test stability", self.test_stability, _ABOUT_STABILITY)
        top = row((self.caption, 1), self.test, margin=4)
        self.set_content(column(top, (row((self.silhouettes, 1), (self.list, 1)), 1)))
        select = session.selection.select_clusters
        self.silhouettes.cluster_clicked.connect(lambda cluster: select([cluster]))
        self.list.picked.connect(lambda: select(self.list.selected_rows()))
        session.selection.changed.connect(lambda: self.list.select(session.selection.clusters))
        session.clustering.started.connect(lambda: session.workers.drop(self.test))

    @property
    def plot(self) -> SilhouettePlot:
        return self.silhouettes

    def stability_of(self, result: Result) -> Stability | None:
        return self._stability[1] if self._stability and self._stability[0] is result.fit else None

    def test_stability(self) -> None:
        if result := self.session.clustering.settled:
            work = partial(stability, result, partial(refit, result))
            done = partial(self._tested, result.fit)
            self.session.workers.submit(self.test, "slow", work, done, title="Testing stability")

    def work(self, result: Result) -> Work:
        return partial(silhouettes, result)

    def present(self, result: Result, answer: Silhouettes) -> None:
        self._shown = result, answer
        self.silhouettes.show_silhouettes(result, answer)
        self._tabulate()

    def forget(self) -> None:
        self._shown = self._stability = None
        self.list.show_rows([], 0)

    def _tested(self, fit: Fit, found: Stability) -> None:
        self._stability = fit, found
        self._tabulate()

    def _tabulate(self) -> None:
        if not self._shown:
            return
        result, found = self._shown
        means = found.cluster_means
        fields = [
            cluster_field(result),
            Field(
                "Silhouette",
                lambda c: f"{means[c]:.2f}".replace("nan", "–"),
                10,
                True,
                _ABOUT_SILHOUETTE,
            ),
        ]
        lines = [f"Mean silhouette {found.mean:.3f}." if len(found.values) else "", found.note]
        if stable := self.stability_of(result):
            scores, verdicts = stable.cluster_means, stable.verdicts
            fields.append(
                Field(
                    "Stability", lambda c: f"{scores[c]:.2f} {verdicts[c]}", 15, about=stable.note
                )
            )
            lines += [f"Mean stability {stable.mean:.2f}.", stable.note]
        self.caption.setText(" ".join(filter(None, lines)))
        self.list.show_rows(fields, result.cluster_count)
