"""One tree for a width: parts join across valleys above, and planes divide them below."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.arrays import Bools, Floats, Ints
from explorer.core.convex.labels.model import TreeModel, projected
from explorer.core.convex.labels.parts import Parts, improved
from explorer.core.convex.labels.sample import Sample, evenly
from explorer.core.convex.labels.segments import Divider, shared_shapes
from explorer.core.convex.labels.student_mixture import Shapes
from explorer.core.convex.labels.valleys import spanning_borders
from explorer.core.convex.selection import tuning
from explorer.core.projections import principal_axes

NO_EDGES: Ints = np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class Cut:
    model: TreeModel
    parents: Ints  # per split: the branch that it divides. Split i makes branch i + 1.
    edges: Ints  # the borders that the first splits follow


class ClusterTree:
    """Edges are places in `borders`. A list of them is in the order in which they are cut."""

    def __init__(
        self, sample: Sample, parts: Parts, centre: Floats, *, quick: bool = False
    ) -> None:
        self.sample, self.parts, self._centre = sample, parts, centre
        self.borders = spanning_borders(sample, parts)
        self._beyond = _far_sides(parts.count, self.borders.pairs)
        self._rows, self._shapes = sample.rows if quick else sample.larger, parts.shapes
        if len(self._rows) > len(sample.rows):
            polished = improved(parts.shapes, sample.blurred(self._rows))
            self._shapes = polished if len(polished.means) == parts.count else parts.shapes
        self._divider = Divider(sample.exact(self._rows))
        self._verdict = self._shapes.judge(self._divider.points)
        self._sizes = np.bincount(self._verdict.labels, minlength=parts.count).astype(float)

    def branches(self, edges: Ints) -> tuple[Ints, Ints]:
        """Each part's branch once these edges are cut, and the branch that each one divided."""
        branches, parents = np.zeros(self.parts.count, np.int32), []
        for edge in edges:
            parents.append(branches[self.borders.pairs[edge, 0]])
            branches[(branches == parents[-1]) & self._beyond[edge]] = len(parents)
        return branches, np.array(parents, np.int64)

    def shares(self, edges: Ints) -> Floats:
        return np.bincount(self.branches(edges)[0], self._sizes) / self._sizes.sum()

    def extended(self, edges: Ints, allowed: Bools) -> Ints:
        """These edges and then the allowed ones: deep valleys between large branches first.

        Those that would cut off a speck are left out, unless it lies beyond a deep valley.
        """
        depths, found = self.borders.depths, edges.tolist()
        branches, waiting = self.branches(edges)[0], np.setdiff1d(np.flatnonzero(allowed), edges)
        speck = tuning.SPECK * self._sizes.sum() / (len(edges) + len(waiting) + 1)
        specks = np.where(depths < tuning.DEEP, speck, min(speck, tuning.FEWEST_ROWS - 1))
        while len(waiting):
            sides, far, near = self._sides(branches, waiting)
            fair = np.minimum(far, near) > specks[waiting]
            if not fair.any():
                break
            best = (fair * far * near / (far + near + 1) / (1.05 - depths[waiting])).argmax()
            found.append(waiting[best])
            branches[sides[best]], fair[best] = len(found), False
            waiting = waiting[fair]
        return np.array(found, np.int64)

    def cut(self, edges: Ints, k: int, *, settle: bool = True, whole: bool = False) -> Cut:
        """k branches: along the edges that cut off no speck, and then by planes.

        With `settle`, borders that are no valleys may move to those of a mixture. With
        `whole`, the edges are k - 1 and are all followed, since a small group is then a finding.
        """
        speck = tuning.SPECK * len(self._rows) / k
        edges = edges if whole else self._fair(edges, k, speck)
        branches, parents = self.branches(edges)
        model = self._model(self._shapes, branches, self._reach)
        if len(edges) + 1 == k:
            return Cut(model, parents, edges)
        divider, labels = self._divider, branches[self._verdict.labels]
        planes = divider.planes(labels, k, speck)
        if len(edges) + 1 + len(planes) < k or speck < 2:
            divider = self._every_row
            labels = model.place(divider.points)[0]
            planes = divider.planes(labels, k, tuning.SPECK * len(labels) / k)
        model = model.with_planes(planes)
        shaped = self.sample.narrow and self.parts.count > len(edges) + 1 > 1
        if short := len(model.labels) < k:
            model = self._off_the_axes(model, k)
        parents = np.concatenate((parents, model.planes[:, 0].astype(np.int64)))
        if settle and not (shaped or short) and speck >= 1 and k <= 4 * tuning.HANDFUL:
            model = self._settled(model, speck)
        return Cut(model, parents, edges)

    def _off_the_axes(self, model: TreeModel, k: int) -> TreeModel:
        """Divide rows that differ only in directions too faint or rare for the sample's axes."""
        if len(self.sample.distinct) <= len(model.labels):
            return model
        rows = self.sample.table[self.sample.distinct]
        _, firsts, own = np.unique(model.classify(rows)[0], return_index=True, return_inverse=True)
        extents = np.abs(rows).max(axis=0).clip(1e-300)
        unseen = principal_axes((rows - rows[firsts[own]]) / extents, tuning.AXES)
        model = model.with_axes((unseen.components[unseen.explained > 0] / extents).T)
        points = projected(rows, model.axes)
        return model.with_planes(Divider(points).planes(model.place(points)[0], k, 0))

    def _settled(self, model: TreeModel, speck: float) -> TreeModel:
        points, k = self._divider.points, len(model.labels)
        few = evenly(points, tuning.NARROW_ROWS)
        labels = np.unique(model.place(few)[0], return_inverse=True)[1]
        if labels.max() + 1 == k and (shapes := shared_shapes(few, labels, self.sample.blur)):
            verdict = shapes.judge(points)
            if np.bincount(verdict.labels, minlength=k).min() > speck:
                return self._model(shapes, np.arange(k), _reach(shapes, verdict.distances))
        return model

    def _fair(self, edges: Ints, k: int, speck: float) -> Ints:
        branches, kept = np.zeros(self.parts.count, np.int64), list[int]()
        for edge in edges.tolist():
            if len(kept) + 1 == k:
                break
            side, far, near = self._sides(branches, edge)
            if min(far, near) > speck:
                kept.append(edge)
                branches[side] = len(kept)
        return np.array(kept, np.int64)

    def _sides(self, branches: Ints, edges: Ints) -> tuple[Bools, Floats, Floats]:
        """For each edge: the parts that it would cut off its branch, their rows, and those left."""
        inside = branches == branches[self.borders.pairs[edges, :1]]
        sides = inside & self._beyond[edges]
        far = sides @ self._sizes
        return sides, far, inside @ self._sizes - far

    def _model(self, shapes: Shapes, branches: Ints, reach: float) -> TreeModel:
        count, axes = branches.max() + 1, self.sample.axes
        ellipsoids = shapes.means, shapes.whiteners, shapes.heights
        undivided = np.empty((0, 2 + axes.shape[1])), np.arange(count), np.ones(count)
        return TreeModel(self._centre, axes, *ellipsoids, branches, *undivided, reach)

    @cached_property
    def _reach(self) -> float:
        return _reach(self._shapes, self._verdict.distances)

    @cached_property
    def _every_row(self) -> Divider:
        """For counts that the sample has too few distinct rows for."""
        return Divider(self.sample.exact(self.sample.order))


def _reach(shapes: Shapes, distances: Floats) -> float:
    """Well beyond where a Gaussian ends, and beyond the tails that these rows have."""
    return 2 * max(shapes.rim, float(np.quantile(distances, 0.99, method="lower")))


def _far_sides(count: int, pairs: Ints) -> Bools:
    """Edges × parts: which parts lie beyond each edge of a spanning tree, seen from part 0."""
    touching: list[list[tuple[int, int]]] = [[] for _ in range(count)]
    for edge, (first, second) in enumerate(pairs.tolist()):
        touching[first].append((second, edge))
        touching[second].append((first, edge))
    paths, waiting = np.zeros((count, len(pairs)), np.bool_), [0]
    while waiting:
        part = waiting.pop()
        for other, edge in touching[part]:
            if not paths[part, edge]:
                paths[other] = paths[part]
                paths[other, edge] = True
                waiting.append(other)
    return paths.T.copy()
