"""The seven criteria that follow from composite vectors.

A cluster's composite D_r is the sum of its rows. Every criterion needs three figures per cluster:
its size n_r, its square ‖D_r‖², and its overlap D_r·D with the sum of all rows.
"""

from typing import Any

import numpy as np

from explorer.arrays import Floats, Ints, Matrix
from explorer.core.matrices import row_squares

CRITERIA = ("i2", "i1", "e1", "g1", "g1p", "h1", "h2")
# A criterion's code is its place above. Those from E1 on need overlaps, and from H1 on are ratios.
I2, I1, E1, G1, G1P, H1, H2 = range(7)
# Keeps a cluster whose rows cancel out from dividing by zero.
LEAST_SQUARE = 1e-20


def share(code: int, size: Any, square: Any, overlap: Any) -> Any:
    """A cluster's term in the sum that makes a criterion; for H1 and H2, in the numerator.

    Only operators are used, so that the kernels can compile this very function.
    """
    if code == I2 or code == H2:  # noqa: SIM109
        return square**0.5
    if code == I1 or code == H1:  # noqa: SIM109
        return square / size
    if code == E1:
        return size * overlap / square**0.5
    if code == G1:
        return overlap / square
    return size * size * overlap / square


def direction(code: int) -> float:
    """1 for a criterion that is maximised, -1 for one that is minimised."""
    return -1.0 if code in (E1, G1, G1P) else 1.0


def fraction(code: int, figures: Floats) -> Floats:
    """The numerator and denominator of a criterion. Only H1 and H2 have a denominator.

    `figures` holds sizes, squares and overlaps, with the clusters on its last axis.
    """
    size, square, overlap = figures[0], np.maximum(figures[1], LEAST_SQUARE), figures[2]
    above = share(code, size, square, overlap).sum(axis=-1)
    below = share(E1, size, square, overlap).sum(axis=-1) if code >= H1 else 0 * above
    return np.array([above, below])


def value(code: int, parts: Floats) -> Any:
    """The criterion with this numerator and denominator."""
    return parts[0] / np.maximum(parts[1], LEAST_SQUARE**0.5) if code >= H1 else parts[0]


def figures_of(sums: Matrix, sizes: Ints) -> Floats:
    """Sizes, squares and overlaps, from the composites."""
    total = sums.sum(axis=0)
    # Not through BLAS, whose last digits can depend on its number of threads.
    overlaps = np.einsum("ij,j", sums, total) if isinstance(sums, np.ndarray) else sums @ total
    return np.array([sizes, row_squares(sums), overlaps], float)
