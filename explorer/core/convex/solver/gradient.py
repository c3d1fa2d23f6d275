"""The gradient g = K pulls at every row, as accurately as the solver needs it.

Direct sums serve everywhere. The lattice is 25 times quicker at 30,000 × 2, the upper bound 4 times
at 10,000 × 10, and the stored kernel 4 times at 2,000 × 10 when most rows are exemplars.
"""

import math

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.convex.kernel_sums.bound import UpperBound
from explorer.core.convex.kernel_sums.direct import kernel_sums
from explorer.core.convex.kernel_sums.kdtree import NARROW, KDTree, TreeRows
from explorer.core.convex.kernel_sums.lattice import Lattice
from explorer.core.convex.kernel_sums.stored import multiply, stored_kernel
from explorer.core.convex.solver.hessian import Sparse
from explorer.core.groups import totals

LATTICE_ROWS = 1000
BOUND_ROWS = 1500
STORE_ROWS = 400
BOUND_BIAS = 1.04  # by how much the upper bound is too high on average


class Gradient:
    """Finds g at all rows, again and again, at one width.

    After `update`, `values` is an estimate at each row, `largest` bounds it from above over all
    rows, and `error` bounds the relative error of `at`.
    """

    def __init__(self, tree: KDTree, s: float, tol: float, least_mass: float) -> None:
        self._tree, self._s, self._tol = tree, s, tol
        rows, columns = tree.points.shape
        self._lattice = Lattice(tree, s) if columns <= NARROW and rows > LATTICE_ROWS else None
        self._bound = UpperBound(tree, s) if columns > NARROW and rows > BOUND_ROWS else None
        self._dropped = min(tol / 100, 1e-8)  # the most that pairs out of reach may add to g
        # Enough for any step, since pulls are at most 2 and z is at least a row's mass.
        self._full_depth = math.log(max(2 * rows, 1 / least_mass) / self._dropped)
        self._may_store = columns > NARROW and rows > STORE_ROWS
        self._pulls: Floats = np.empty(0)
        self._bounds: Floats = np.empty(0)
        self.values: Floats = np.empty(0)
        self._rough = np.zeros(rows, bool)  # where `values` is only an estimate
        self.stored: Sparse | None = None
        self.largest, self.error = math.inf, self._dropped

    def expect(self, exemplars: int) -> None:
        """With this many exemplars it may pay to keep the whole kernel, if it fits."""
        if self._may_store and 4 * exemplars > len(self._tree.points):
            self.stored = stored_kernel(self._tree, self._s, self._full_depth)
            self._may_store = False

    def mixture(self, rows: Ints, weights: Floats) -> Floats:
        """z at every row. What is left out only lowers it, which raises the gap."""
        tree = self._tree
        if self.stored:
            return multiply(self.stored, totals(rows, weights, len(tree.points)))
        sources = tree.subset(rows)
        return kernel_sums(tree, tree.everything, sources, weights, self._s, self._full_depth)

    def update(self, pulls: Floats, exemplars: int) -> None:
        previous, self._pulls, self.error = self._pulls, pulls, self._dropped
        self._rough[:] = False
        if self._lattice:
            self.values = self._lattice.sums(pulls, self._depth())
            top, error = self.values.max(), self._lattice.error + self._dropped
            if error < max(self._tol / 2, (top - 1) / 20):
                self.largest, self.error = top * (1 + error), error
                return
            self._bounds, self._rough[:] = self.values + top * error, True
        elif self._bound and not self.stored and 2 * exemplars < len(pulls):
            self._bounds, self._rough[:] = self._bounded(self._bound, previous, pulls), True
            self.values = self._bounds / BOUND_BIAS
            self.at((self._bound.loose & (self._bounds > 1)).nonzero()[0])
        else:
            self.values = self._exact(self._tree.everything)
            self._bounds = self.values + self._dropped
        # Far from the optimum, rough bounds are good enough.
        if self._bounds.max() < 1.15:
            self.at((self._bounds > 1).nonzero()[0])
        self.largest = self._bounds.max()

    def at(self, rows: Ints) -> Floats:
        """The accurate gradient at these ascending rows."""
        if len(rough := rows[self._rough[rows]]):
            self.values[rough], self._rough[rough] = self._exact(self._tree.subset(rough)), False
            self._bounds[rough] = self.values[rough] + self._dropped
        return self.values[rows]

    def _depth(self) -> float:
        return math.log(max(self._pulls.sum(), 1) / self._dropped)

    def _exact(self, targets: TreeRows) -> Floats:
        tree = self._tree
        if self.stored:
            return multiply(self.stored, self._pulls)[targets.rows]
        return kernel_sums(tree, targets, tree.everything, self._pulls, self._s, self._depth())

    def _bounded(self, bound: UpperBound, previous: Floats, pulls: Floats) -> Floats:
        """Upper bounds. Where the last ones show that g is still under 1, they are carried over."""
        tree = self._tree
        if self.largest < 3:
            growth = pulls / previous
            usual = np.partition(growth, -len(growth) // 20)[-len(growth) // 20]
            bounds = self._bounds * usual
            if (bounds > 1).mean() < 0.5:
                if len(grown := (growth > usual).nonzero()[0]):
                    extra = previous[grown] * (growth[grown] - usual)
                    bounds += bound.bounds(
                        tree.everything,
                        tree.subset(grown),
                        extra,
                        0.003 * min(growth.max() - usual, 1),
                    )
                if len(stale := (bounds > 1).nonzero()[0]):
                    bounds[stale] = bound.bounds(tree.subset(stale), tree.everything, pulls)
                return bounds
        return bound.bounds(tree.everything, tree.everything, pulls)
