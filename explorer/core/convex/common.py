"""What the convex modules share: how kernels are compiled, and two small array helpers."""

import numpy as np
from numba import njit

from explorer.arrays import Floats, Ints
from explorer.core.compiling import LEAN

_OPTIONS = LEAN | {"fastmath": {"contract", "reassoc", "nnan", "ninf", "nsz"}, "no_rewrites": True}
compiled = njit(nogil=True, cache=True, **_OPTIONS)
subroutine = njit(no_cpython_wrapper=True, **_OPTIONS)


def squared_distances(left: Floats, right: Floats) -> Floats:
    """The table of squared distances between two sets of centred rows."""
    table = left @ (-2 * right.T)
    table += np.einsum("ij,ij->i", left, left)[:, None]
    table += np.einsum("ij,ij->i", right, right)
    return np.maximum(table, 0, out=table)


def totals(groups: Ints, weights: Floats, count: int = 0) -> Floats:
    """The weight in each group. NumPy's own types say that these are whole numbers."""
    return np.asarray(np.bincount(groups, weights, count), float)
