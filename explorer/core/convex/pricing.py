"""The gradient at every row, or a bound on it where that shows the row is of no use."""

import math

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.convex.grid import GRID_ERROR, Grid
from explorer.core.convex.sums import kernel_sums
from explorer.core.convex.tree import Tree

GRID_ROWS = 1000
LOG = None


class Pricer:
    """Prices all rows, again and again, at one width."""

    def __init__(self, tree: Tree, s: float, tol: float) -> None:
        self._tree, self._s, self._tol = tree, s, tol
        rows, columns = tree.points.shape
        self._grid = Grid(tree, s) if columns <= 3 and rows > GRID_ROWS else None
        self._pulls: Floats | None = None
        self.largest = math.inf  # bounds the last gradient

    def price(self, pulls: Floats, exemplars: Ints) -> Floats:
        """g = K pulls. It is accurate at the exemplars and where over 1, and too high elsewhere."""
        tree = self._tree
        dropped = min(self._tol / 100, 1e-8)
        depth = math.log(max(pulls.sum(), 1) / dropped)
        if self._grid:
            gradient = self._grid.sums(pulls, depth)
            top = gradient.max()
            error = GRID_ERROR * top
            if error < max(self._tol, top - 1) / 20:
                self.largest = top + error + dropped
                return gradient
            gradient += error
        elif self._pulls is None:
            gradient = np.full(len(pulls), np.inf)
        else:
            gradient = self._gradient * (pulls / self._pulls).max()
        doubtful = gradient + dropped > 1
        doubtful[exemplars] = True
        rows = doubtful.nonzero()[0]
        if LOG:
            LOG("priced", len(rows))
        sums = kernel_sums(
            tree, tree.subset(rows), tree.everything, pulls, self._s, depth, "Checking every row"
        )
        gradient[rows] = sums
        self._pulls, self._gradient = pulls, gradient + dropped
        self.largest = gradient.max() + dropped
        return gradient
