"""What is selected, for every view at once: whole clusters, or rows picked by hand."""

from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import QObject, Signal

from explorer.analysis.result import Result
from explorer.analysis.settings import Subset
from explorer.arrays import Bools, Ints
from explorer.gui.state.clustering import Clustering
from explorer.language import ngettext


def selected_rows(count: int) -> str:
    return ngettext("{count:,} selected row", "{count:,} selected rows", count).format(count=count)


class Selection(QObject):
    changed = Signal()

    def __init__(self, clustering: Clustering) -> None:
        super().__init__(clustering)
        self._clustering = clustering
        # Clusters are held by identity, so the selection follows them as the slider moves.
        self.identities: frozenset[int] = frozenset()
        self.picked: Ints | None = None  # table rows, ascending
        self.source: object = None  # the view that made the selection, which need not follow it
        self.isolated = False
        self.version = 0

    @property
    def clusters(self) -> list[int]:
        result = self._clustering.shown
        if not result or not self.identities:
            return []
        return [c for c in range(result.cluster_count) if result.identity(c) in self.identities]

    @property
    def empty(self) -> bool:
        return self.picked is None and not self.clusters

    def select_clusters(self, clusters: Iterable[int], source: object = None) -> None:
        if result := self._clustering.shown:
            self._set(frozenset(map(result.identity, clusters)), None, source)

    def select_rows(self, rows: Ints, source: object = None) -> None:
        self._set(frozenset(), rows if len(rows) else None, source)

    def clear(self) -> None:
        self._set(frozenset(), None, None)

    def isolate(self, isolated: bool) -> None:
        self.isolated = isolated
        self.version += 1
        self.changed.emit()

    def points(self, result: Result) -> Bools | None:
        """Which of the shown result's points are selected; None if nothing is."""
        if self.picked is not None:
            chosen = np.zeros(result.table.row_count, bool)
            chosen[self.picked] = True
            return chosen if len(chosen) == len(result.fit.labels) else chosen[result.features.rows]
        if clusters := self.clusters:
            chosen = np.zeros(result.cluster_count + 1, bool)
            chosen[clusters] = True
            return chosen.take(result.fit.labels)
        return None

    def subset(self) -> Subset | None:
        """The selected rows, with a title."""
        if self.picked is not None:
            return Subset(selected_rows(len(self.picked)), self.picked)
        result, clusters = self._clustering.shown, self.clusters
        if not result or (points := self.points(result)) is None:
            return None
        several = ngettext("{count:,} cluster", "{count:,} clusters", len(clusters))
        title = several.format(count=len(clusters)) if clusters[1:] else result.title(clusters[0])
        return Subset(title, result.features.rows[points])

    def _set(self, identities: frozenset[int], picked: Ints | None, source: object) -> None:
        self.identities, self.picked, self.source = identities, picked, source
        self.version += 1
        self.changed.emit()
