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
from explorer.language import N_, _


class QualityPanel(ResultPanel):
    activity = N_("Measuring silhouettes")

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._shown: tuple[Result, Silhouettes] | None = None
        self._stability: tuple[Fit, Stability] | None = None
        self.silhouettes = SilhouettePlot()
        self.list = Listing(_("Scores of the clusters"))
        self.caption = label(wrap=True)
        about = _("Cluster random parts of the rows again, and see which clusters come back.")
        self.test = button(_("Test stability"), self.test_stability, about)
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
            self.session.workers.submit(self.test, "slow", work, done, title=_("Testing stability"))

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
        about = _("From -1 to 1: how much nearer rows are to their own cluster than to the next.")
        fields = [
            cluster_field(result),
            Field(
                _("Silhouette"), lambda c: f"{means[c]:.2f}".replace("nan", "–"), 10, True, about
            ),
        ]
        mean = _("Mean silhouette {mean:.3f}.").format(mean=found.mean)
        lines = [mean if len(found.values) else "", found.note]
        if stable := self.stability_of(result):
            scores, verdicts = stable.cluster_means, stable.verdicts
            fields.append(
                Field(
                    _("Stability"),
                    lambda c: f"{scores[c]:.2f} {verdicts[c]}",
                    15,
                    about=stable.note,
                )
            )
            lines += [_("Mean stability {mean:.2f}.").format(mean=stable.mean), stable.note]
        self.caption.setText(" ".join(filter(None, lines)))
        self.list.show_rows(fields, result.cluster_count)
