"""What the convex modules share: how kernels are compiled, and a small array helper."""

import numpy as np
from numba import njit

from explorer.arrays import Floats, Ints
from explorer.core.compiling import LEAN

_OPTIONS = LEAN | {"fastmath": {"contract", "reassoc", "nnan", "ninf", "nsz"}, "no_rewrites": True}
compiled = njit(nogil=True, cache=True, **_OPTIONS)
subroutine = njit(no_cpython_wrapper=True, **_OPTIONS)


def totals(groups: Ints, weights: Floats, count: int = 0) -> Floats:
    """The weight in each group. NumPy's own types say that these are whole numbers."""
    return np.asarray(np.bincount(groups, weights, count), float)
