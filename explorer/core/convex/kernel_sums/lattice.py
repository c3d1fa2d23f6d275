"""Kernel sums between all rows in linear time, for up to three columns.

A Gaussian is the convolution of two narrower ones, so the weights are spread onto a lattice and
read back. The lattice exists only under patches of rows; rows too scattered for one go direct.
"""

import math

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.compiling import fastmath_kernel
from explorer.core.convex.kernel_sums.direct import kernel_sums
from explorer.core.convex.kernel_sums.exponentials import exp_minus
from explorer.core.convex.kernel_sums.kdtree import KDTree, in_batches, sizes
from explorer.core.simd import load, store, total, zeros
from explorer.monitor import checkpoint

Slices = tuple[slice, ...]

WINDOW = 16  # the nodes that a row touches along each column
SPACING = 0.52  # in units of s; it balances aliasing against the window's truncation
ANCESTORS = 8
ERROR_PER_COLUMN = 1.3e-7  # bounds the error of a sum, as a share of the largest sum


class Lattice:
    """The patches for one width."""

    def __init__(self, tree: KDTree, s: float) -> None:
        self._tree, self._s = tree, s
        columns = tree.points.shape[1]
        self.error = ERROR_PER_COLUMN * columns
        # Few binary digits, so that multiples of the spacing are exact even far from the origin.
        fraction, exponent = math.frexp(SPACING * s)
        self._spacing = math.ldexp(round(fraction * 1024), exponent - 10)
        self._steps = self._spacing / s * (np.arange(WINDOW) - (WINDOW // 2 - 1))
        corners = np.floor(tree.boxes / self._spacing)
        rows = sizes(tree.everything.spans)
        shapes = np.minimum(corners[:, 1] - corners[:, 0] + WINDOW, 1e9)
        volumes = shapes.prod(axis=1)
        # Rough nanoseconds for each node of the tree as a patch, against summing it directly.
        costs = rows * (30.0 * columns + WINDOW**columns / 6) + volumes
        neighbours = rows * (2 * WINDOW / (shapes + WINDOW)).prod(axis=1)
        # A few rows on the rim of a dense cluster have that cluster for neighbours too.
        for _ in range(ANCESTORS):
            neighbours = np.maximum(neighbours, neighbours[tree.parents])
        worthwhile = (costs < rows * (200 + neighbours)) & (abs(corners).max(axis=(1, 2)) < 2.0**42)
        nodes = tree.largest(worthwhile & (costs < 8e6) & (volumes < 40 * rows + 50_000))
        patches, scattered = nodes[worthwhile[nodes]], ~worthwhile[nodes]

        self._spans, self._costs = tree.everything.spans[patches], costs[patches]
        # Missing columns are leading axes of one node.
        self._low = np.zeros((len(patches), 3), np.int64)
        self._high = self._low + 1
        self._low[:, -columns:] = corners[patches, 0] - (WINDOW // 2 - 1)
        self._high[:, -columns:] = corners[patches, 1] + (WINDOW // 2 + 1)
        self._overlaps = [self._overlaps_of(patch) for patch in range(len(patches))]
        is_scattered = np.repeat(scattered, rows[nodes])
        self._scattered = tree.subset(is_scattered.nonzero()[0])
        self._covered = tree.subset((~is_scattered).nonzero()[0])

    def sums(self, weights: Floats, depth: float) -> Floats:
        """Σ weight × kernel over all rows, for each row."""
        tree, low, high = self._tree, self._low, self._high
        sums, patches = np.zeros(len(weights)), range(len(low))
        lattices = [np.zeros(shape) for shape in high - low]

        def spread(part: slice) -> None:
            for patch in patches[part]:
                self._transfer(patch, weights, lattices[patch], spreading=True)

        def read(part: slice) -> None:
            for patch in patches[part]:
                lattice = np.zeros_like(lattices[patch])
                for other, here, there in self._overlaps[patch]:
                    lattice[here] += lattices[other][there]
                self._transfer(patch, sums, lattice, spreading=False)

        in_batches(spread, self._costs)
        in_batches(read, self._costs)
        scattered, covered = self._scattered, self._covered
        if len(scattered.rows):
            sums[scattered.rows] = kernel_sums(
                tree, scattered, tree.everything, weights, self._s, depth
            )
            sums[covered.rows] += kernel_sums(
                tree, covered, scattered, weights[scattered.rows], self._s, depth
            )
        return sums

    def _overlaps_of(self, patch: int) -> list[tuple[int, Slices, Slices]]:
        """Each patch that shares nodes with this one, and those nodes here and there."""
        checkpoint()
        low, high = self._low, self._high
        shared = np.stack((np.maximum(low, low[patch]), np.minimum(high, high[patch])), axis=1)
        others = np.flatnonzero((shared[:, 0] < shared[:, 1]).all(axis=1))
        heres, theres = shared[others] - low[patch], shared[others] - low[others, None]
        return [
            (other, tuple(map(slice, *here)), tuple(map(slice, *there)))
            for other, here, there in zip(
                others.tolist(), heres.tolist(), theres.tolist(), strict=True
            )
        ]

    def _transfer(self, patch: int, values: Floats, lattice: Floats, *, spreading: bool) -> None:
        rows = slice(*self._spans[patch])
        geometry = self._low[patch], self._spacing, self._s, self._steps
        windows = np.ones((2, WINDOW))
        _transfer(self._tree.points[rows], values[rows], lattice, *geometry, spreading, windows)


@fastmath_kernel
def _transfer(
    points: Floats,
    values: Floats,
    lattice: Floats,
    low: Ints,
    spacing: float,
    s: float,
    steps: Floats,
    spreading: bool,
    windows: Floats,
) -> None:
    """Add each row's value to the nodes around it, or set it from them.

    points: (rows, columns); values: (rows,); lattice: 3-D, from node `low`; steps: (WINDOW,).
    """
    columns, height, width = points.shape[1], lattice.shape[1], lattice.shape[2]
    factor = (spacing / s * math.sqrt(2 / math.pi)) ** float(columns)
    for row in range(len(points)):
        corner, window = 0, zeros(lattice, WINDOW)
        for k in range(columns):
            axis = 3 - columns + k
            if k:
                store(windows, (axis - 1) * WINDOW, window)
            node = math.floor(points[row, k] / spacing)
            corner = corner * lattice.shape[axis] + node - (WINDOW // 2 - 1) - low[axis]
            offsets = load(steps, 0, WINDOW) - (points[row, k] - node * spacing) / s
            window = exp_minus(offsets * offsets)
        weighted, gathered = window * values[row], zeros(lattice, WINDOW)
        for a in range(WINDOW if columns > 2 else 1):
            for b in range(WINDOW if columns > 1 else 1):
                start, share = corner + (a * height + b) * width, windows[0, a] * windows[1, b]
                if spreading:
                    store(lattice, start, load(lattice, start, WINDOW) + weighted * share)
                else:
                    gathered += load(lattice, start, WINDOW) * share
        if not spreading:
            values[row] = total(gathered * window) * factor
