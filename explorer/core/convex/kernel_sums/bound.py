"""A quick upper bound on kernel sums, within a few percent, for any number of columns.

Exponents are dot products in single precision, and 2^x is taken as the line between whole powers
of two, which lies above it. Each rounding error is allowed for upwards.
"""

import math

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.compiling import fastmath_kernel
from explorer.core.convex.kernel_sums.direct import SLAB_ROWS, slabs
from explorer.core.convex.kernel_sums.exponentials import power_of_two
from explorer.core.convex.kernel_sums.kdtree import (
    KDTree,
    Nodes,
    TreeRows,
    find_near,
    in_batches,
    sizes,
)
from explorer.core.simd import aligned, load, store, zeros
from explorer.language import _

WIDTH = 32
EPSILON = 2.0**-23
# Clipping brings rows closer, so the bound holds, and nothing overflows.
FARTHEST = 1e6


class UpperBound:
    """The rows in single precision, for one width."""

    def __init__(self, tree: KDTree, s: float) -> None:
        self._tree, self._s = tree, s
        unit = s / math.sqrt(math.log2(math.e))
        self._scaled = np.empty(tree.points.shape, np.float32)

        def convert(part: slice) -> None:
            self._scaled[part] = (
                np.clip(tree.points[part], -FARTHEST * unit, FARTHEST * unit) / unit
            )

        in_batches(convert, np.full(len(tree.points), 3.0 * tree.points.shape[1]))
        squares = np.einsum("ij,ij->i", self._scaled, self._scaled, dtype=float)
        rounding = (tree.points.shape[1] + 8) * EPSILON
        self._offsets = rounding * (squares + 64) - squares / 2
        self.loose = rounding * squares > 0.02  # rows so far out that their bounds say little

    def bounds(
        self, targets: TreeRows, sources: TreeRows, weights: Floats, dropped: float = 0.003
    ) -> Floats:
        """At least Σ weight × kernel over the sources, for each target.

        Sources that add up to less than `dropped` may be counted as that.
        """
        tree, sums = self._tree, np.zeros(len(targets.rows))
        columns = tree.points.shape[1]
        reach = 2 * self._s**2 * math.log(1 + weights.sum() / dropped)
        offsets = self._offsets[targets.rows].astype(np.float32)
        shifts = (self._offsets[sources.rows] + np.log2(weights)).astype(np.float32)
        groups = tree.groups(targets)

        def add(part: slice) -> None:
            lanes = aligned((tree.leaf_rows // WIDTH, columns + 1, WIDTH), np.float32)
            work = lanes, np.empty((2, columns)), np.empty(len(shifts) + 1, np.int64)
            rows = targets.rows, offsets, groups[part], slab, shifts
            _add_bounds(
                tree.nodes, self._scaled, *rows, reach, *work, np.empty(WIDTH, np.float32), sums
            )

        for slab in slabs(sources, columns):
            count = sizes(slab.spans[:1])[0]
            in_batches(
                add, sizes(groups) * (10 + (0.1 + 0.02 * columns) * count), _("Checking every row")
            )
        return sums * (1 + EPSILON * min(len(shifts), SLAB_ROWS) / 2) + dropped


@fastmath_kernel
def _add_bounds(
    nodes: Nodes,
    scaled: Floats,
    targets: Ints,
    offsets: Floats,
    groups: Ints,
    sources: TreeRows,
    shifts: Floats,
    reach: float,
    lanes: Floats,
    box: Floats,
    found: Ints,
    row: Floats,
    sums: Floats,
) -> None:
    """scaled: (rows, columns); offsets, sums: (targets,); groups: (groups, 2); shifts: (sources,).
    The rest is scratch.
    """
    columns = scaled.shape[1]
    for group in range(len(groups)):
        first, last = groups[group, 0], groups[group, 1]
        vectors = (last - first + WIDTH - 1) // WIDTH
        for i in range(vectors * WIDTH):
            target = first + i if first + i < last else last - 1
            lanes[i // WIDTH, columns, i % WIDTH] = offsets[target]
            for k in range(columns):
                lanes[i // WIDTH, k, i % WIDTH] = scaled[targets[target], k]
                value = nodes.points[targets[target], k]
                box[0, k] = value if i == 0 or value < box[0, k] else box[0, k]
                box[1, k] = value if i == 0 or value > box[1, k] else box[1, k]
        count = find_near(nodes, sources, box, reach, found)
        for vector in range(vectors):
            start, totals = vector * (columns + 1) * WIDTH, zeros(row, WIDTH)
            # Two sources at a time keep the processor's pipelines full.
            for index in range(0, count, 2):
                paired = index + 1 < count
                one, two = np.uint64(found[index]), np.uint64(found[index + paired])
                p, q = scaled[np.uint64(sources.rows[one])], scaled[np.uint64(sources.rows[two])]
                own = load(lanes, start + columns * WIDTH, WIDTH)
                with_p, with_q = own + shifts[one], own + shifts[two]
                for k in range(columns):
                    column = load(lanes, start + k * WIDTH, WIDTH)
                    with_p, with_q = with_p + column * p[k], with_q + column * q[k]
                totals += power_of_two(with_p)
                if paired:
                    totals += power_of_two(with_q)
            store(row, 0, totals)
            own_sums = sums[first + vector * WIDTH : last]
            for i in range(WIDTH if len(own_sums) > WIDTH else len(own_sums)):
                own_sums[i] += row[i]
