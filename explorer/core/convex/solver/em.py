"""Classic EM on the full kernel table."""

import math
from collections.abc import Iterator

import numpy as np

from explorer.arrays import Floats
from explorer.compiling import fastmath_kernel
from explorer.core.convex.kernel_sums.exponentials import DEEPEST
from explorer.core.convex.solver.step import Iterate
from explorer.language import _
from explorer.parallel import blocks, parallel_map

# Its product with the smallest kernel is still a normal number; subnormal ones are very slow.
LEAST_WEIGHT = 1e-150


def iterate_em(points: Floats, masses: Floats, s: float) -> Iterator[Iterate]:
    """Start from the masses, and multiply each weight by its gradient for as long as asked."""
    from scipy.spatial.distance import cdist

    count = len(points)
    table, rows, weights = np.empty((count, count)), np.arange(count), masses

    def fill(part: slice) -> None:
        squares = np.minimum(cdist(points[part], points, "sqeuclidean"), DEEPEST * 2 * s * s)
        np.exp(squares / (-2 * s * s), out=table[part])

    def pull(part: slice) -> Floats:
        gradient = np.zeros(count)
        _add_pulls(table[part], weights, masses[part], z[part], gradient)
        return gradient

    parallel_map(
        fill, blocks(count, 1 + 10_000_000 // (points.size + 20 * count)), _("Preparing EM")
    )
    z, parts = np.empty(count), blocks(count, 1 + 1_000_000 // min(count, 2000))
    while True:
        gradient = np.sum(parallel_map(pull, parts), axis=0)
        yield Iterate(rows, weights, float(masses @ np.log(z)), max(math.log(gradient.max()), 0.0))
        weights = np.maximum(weights * gradient, LEAST_WEIGHT)


@fastmath_kernel
def _add_pulls(table: Floats, weights: Floats, masses: Floats, z: Floats, gradient: Floats) -> None:
    """Both of EM's products in one reading of the table.

    table: (rows, all rows); masses, z: (rows,); weights, gradient: (all rows,).
    """
    for i in range(len(table)):
        line, mixture = table[i], 0.0
        for j in range(len(line)):
            mixture += line[j] * weights[j]
        z[i], pull = mixture, masses[i] / mixture
        for j in range(len(line)):
            gradient[j] += line[j] * pull
