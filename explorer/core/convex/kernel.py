"""The Gaussian kernel, without its constant."""

import math

import numpy as np
from numba import njit

from explorer.arrays import Floats

# Exponents are clamped here: subnormal products are very slow.
DEEPEST = 300.0
FAST = {"contract", "reassoc", "nnan", "ninf", "nsz"}

_LOG_2 = math.log(2)
_SERIES = tuple((-1) ** power / math.factorial(power) for power in range(11, -1, -1))


@njit(fastmath={"contract", "nnan", "ninf", "nsz"}, forceinline=True, cache=True)
def decay(exponent: float) -> float:
    """exp(-exponent) to 1e-14, for exponents from 0, in a form that loops can vectorise."""
    exponent = exponent if exponent < DEEPEST else DEEPEST
    shifted = exponent * (1 / _LOG_2) + 1.5 * 2.0**52
    rest = exponent - (shifted - 1.5 * 2.0**52) * _LOG_2
    value = 0.0
    for coefficient in _SERIES:
        value = value * rest + coefficient
    halvings = np.float64(shifted).view(np.int64) << 52
    return np.int64(np.float64(value).view(np.int64) - halvings).view(np.float64)


def squared_distances(left: Floats, right: Floats) -> Floats:
    """The table of squared distances between two sets of centred rows."""
    table = left @ (-2 * right.T)
    table += np.einsum("ij,ij->i", left, left)[:, None]
    table += np.einsum("ij,ij->i", right, right)
    return np.maximum(table, 0, out=table)


def kernel_table(left: Floats, right: Floats, s: float) -> Floats:
    """The kernel between two sets of centred rows."""
    return np.exp(-np.minimum(squared_distances(left, right) / (2 * s * s), DEEPEST))
