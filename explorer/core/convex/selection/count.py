"""Where to cut the tree, and what the clusters then are."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.convex.labels.sample import evenly
from explorer.core.convex.labels.tree import NO_EDGES, ClusterTree, Cut
from explorer.core.convex.selection import tuning
from explorer.core.convex.selection.relations import are_related
from explorer.core.distances import squared_distances
from explorer.core.scores import overlaps
from explorer.core.silhouette import silhouettes_from_sums
from explorer.core.structure import Structure

JUDGED_ROWS = 600  # on which cuts are compared


@dataclass(frozen=True, eq=False)
class Suggestion:
    count: int
    edges: Ints
    structure: Structure


class Counts:
    """The counts that a tree offers."""

    def __init__(self, tree: ClusterTree, *, quick: bool = False) -> None:
        """A `quick` one has no time to compare counts of segments."""
        self.tree, self._quick = tree, quick

    def cut(self, k: int, *, settle: bool = True) -> Cut:
        edges = self._edges_for(k)
        whole = k == 1 or len(edges) + 1 == k == self.suggestion.count
        return self.tree.cut(edges, k, settle=settle, whole=whole)

    def like(self, cut: Cut) -> Cut:
        """A cut of this tree that follows as many borders as one of another tree."""
        edges, k = self._every[: len(cut.edges)], len(cut.model.labels)
        return self.tree.cut(edges, k, whole=len(edges) + 1 == k)

    def silhouette(self, k: int) -> float:
        return self._silhouette(self._edges_for(k), k)

    def within(self, least: int, most: int) -> int:
        """The suggested count or, if that is out of bounds, the best one within them."""
        if least <= self.suggestion.count <= most:
            return self.suggestion.count
        if least <= self.natural_count <= most and self.natural_count > 1:
            return self.natural_count
        if self.suggestion.structure is Structure.NONE:
            return least
        counts = range(max(least, 2), min(most, least + tuning.HANDFUL) + 1)
        return max(counts, key=self.silhouette, default=1)

    def alternatives(self) -> list[int]:
        """The suggested count, and up to two more that are worth a look."""
        best = [self.suggestion.count, self.natural_count if self.has_groups else 0]
        if self.has_groups:
            # Silhouettes favour round clusters, so natural groups offer their own neighbours.
            best += [self.suggestion.count - 1] * (self.suggestion.count > 2)
            best += [len(self._every) + 1] * (len(self._every) < tuning.HANDFUL)
            best += [self.suggestion.count + 1]
        elif self.suggestion.structure is not Structure.NONE:
            most = min(tuning.SEGMENTS, len(self.tree.sample.rows) // 2)
            best += sorted(range(2, most + 1), key=self.silhouette, reverse=True)
        return [count for count in dict.fromkeys(best) if count][:3]

    def structure(self, k: int, edges: Ints) -> Structure:
        """Of a cut into k along these edges."""
        if k == 1:
            return Structure.NONE
        if k == self.suggestion.count:
            return self.suggestion.structure
        if len(edges) + 1 == k and np.isin(edges, self._natural).all():
            return Structure.NATURAL
        noise = self.suggestion.structure is Structure.NONE
        return Structure.NONE if noise else Structure.SEGMENTS

    @property
    def natural_count(self) -> int:
        return len(self._natural) + 1

    @cached_property
    def has_groups(self) -> bool:
        """Whether the valleys give an answer: one that is not a giant with a few rows beside it."""
        if not len(self._natural):
            return False
        return self._is_fair(self._natural) or self.tree.sample.narrow or not self.related

    @cached_property
    def suggestion(self) -> Suggestion:
        if self.has_groups:
            return self._among_groups()
        sample, parts = self.tree.sample, self._every
        most = min(tuning.SEGMENTS, len(sample.rows) // tuning.FEWEST_ROWS)
        if most < 2 or not self.related:
            return Suggestion(1, NO_EDGES, Structure.NONE)
        if self._quick:
            return Suggestion(2, NO_EDGES, Structure.SEGMENTS)
        counts = range(2, most + 1)
        scores = [self._silhouette(NO_EDGES, k, tuning.GIANT) for k in counts]
        if self._is_fair(parts) and len(parts) < most:
            enough = tuning.PARTS_NEARLY * max(scores)
            if sample.narrow or self._silhouette(parts, len(parts) + 1) >= enough:
                return Suggestion(len(parts) + 1, parts, Structure.SEGMENTS)
        return Suggestion(counts[np.argmax(scores)], NO_EDGES, Structure.SEGMENTS)

    def _among_groups(self) -> Suggestion:
        natural, shares = self._natural, self.tree.shares(self._natural)
        distinct = np.quantile(self.tree.borders.depths[natural], 0.25) >= tuning.DEEP
        # Many ellipsoids, or a few shapes. Many shapes in many directions are a giant and scraps.
        telling = (len(natural) >= tuning.HANDFUL) != self._ragged(natural)
        if len(self._broad):
            edges = self._broad
        elif len(natural) >= tuning.HANDFUL and np.median(shares) < tuning.SCRAPS * shares.mean():
            edges = natural[: tuning.SEGMENTS - 1]
        elif self.tree.sample.narrow or (distinct and telling):
            edges = natural
        else:
            # In many directions a valley is hard to see, and the parts themselves do better.
            count = np.clip(self.natural_count, tuning.SEGMENTS, tuning.HANDFUL)
            edges = self._every[: count - 1]
        structure = Structure.NATURAL if len(edges) <= len(natural) else Structure.SEGMENTS
        return Suggestion(len(edges) + 1, edges, structure)

    def _edges_for(self, k: int) -> Ints:
        if k == 1:
            return NO_EDGES
        if k == self.suggestion.count:
            return self.suggestion.edges
        if self.tree.sample.narrow:
            return self._every if self.has_groups else self.suggestion.edges
        # In many directions valleys come and go with the sample, and planes do not. So only the
        # deep ones count, and only if planes alone would cut across them.
        deep = self._natural[self.tree.borders.depths[self._natural] >= tuning.DEEP]
        if k <= len(deep) + 1 or not len(deep):
            return deep
        groups, segments = self._labels(deep, len(deep) + 1), self._labels(NO_EDGES, k)
        cells = overlaps(segments, groups, k, len(deep) + 1)
        pure = np.nansum(cells.purities() * cells.first_sizes) > tuning.PURE * cells.total
        return NO_EDGES if pure else deep

    @cached_property
    def _natural(self) -> Ints:
        """The real valleys. Where those leave a giant, any clear one will do."""
        edges = self.tree.extended(self._broad, self.tree.borders.real)
        if self._is_fair(edges):
            return edges
        return self.tree.extended(edges, self.tree.borders.clarity > tuning.CLEAR)

    @cached_property
    def _every(self) -> Ints:
        return self.tree.extended(self._natural, np.ones(self.tree.parts.count - 1, np.bool_))

    @cached_property
    def _broad(self) -> Ints:
        """The gaps between a few broad groups, if many fine ones fall into them."""
        borders = self.tree.borders
        real = np.flatnonzero(borders.real)
        if len(real) < tuning.HANDFUL:
            return NO_EDGES
        # Groups that do not touch, and are each many that do; or a leap in the distances.
        choices = [np.isinf(borders.clarity)] if self._ragged(real) else []
        lengths = np.sort(borders.lengths[real])[::-1][: tuning.HANDFUL]
        leaps = np.flatnonzero(lengths[:-1] > tuning.BROAD * lengths[1:])
        choices += [borders.real & (borders.lengths >= lengths[leap]) for leap in leaps[::-1]]
        for chosen in choices:
            edges = self.tree.extended(NO_EDGES, chosen)
            if len(edges) < tuning.HANDFUL and self._is_fair(edges):
                return edges
        return NO_EDGES

    def _ragged(self, real: Ints) -> bool:
        """Whether the fine groups are mere stretches of some shape, not an ellipsoid each."""
        return len(real) < tuning.RAGGED * (self.tree.parts.count - 1)

    @cached_property
    def related(self) -> bool:
        """Whether the columns are related in the largest natural group."""
        tree = self.tree
        largest = tree.branches(self._natural)[0] == tree.shares(self._natural).argmax()
        rows = tree.sample.rows[largest[tree.parts.labels]]
        columns = tree.sample.columns
        return are_related(columns[evenly(rows, max(200, 400_000 // columns.shape[1]))])

    def _is_fair(self, edges: Ints) -> bool:
        return bool(self.tree.shares(edges).max() <= tuning.GIANT)

    def _silhouette(self, edges: Ints, k: int, largest: float = 1) -> float:
        """0 if a cluster has more than the `largest` share."""
        _, labels, sizes = np.unique(
            self._labels(edges, k), return_inverse=True, return_counts=True
        )
        if len(sizes) < 2 or sizes.max() > largest * len(labels):
            return 0.0
        sums = self._distances @ (labels[:, None] == np.arange(len(sizes)))
        return float(silhouettes_from_sums(sums, labels, sizes).mean())

    def _labels(self, edges: Ints, k: int) -> Ints:
        sample = self.tree.sample
        cut = self.tree.cut(edges, k, settle=False, whole=len(edges) + 1 == k)
        return cut.model.classify(sample.table[evenly(sample.rows, JUDGED_ROWS)])[0]

    @cached_property
    def _distances(self) -> Floats:
        """Between the judged rows once blurred, or a lattice would score as many clusters."""
        points = evenly(self.tree.sample.points, JUDGED_ROWS)
        return np.sqrt(squared_distances(points, points))
