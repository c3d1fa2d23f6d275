"""Euclidean distances by matrix products. Needs no Numba."""

import numpy as np

from explorer.arrays import Floats


def squared_distances(left: Floats, right: Floats) -> Floats:
    """The table of squared distances between two sets of centred rows."""
    table = left @ (-2 * right.T)
    table += np.einsum("ij,ij->i", left, left)[:, None]
    table += np.einsum("ij,ij->i", right, right)
    return np.maximum(table, 0, out=table)


def border_membership(own: Floats, other: Floats, power: int = 2) -> Floats:
    """From a row's distances to its own centre and the nearest other: 1 there, 0.5 on a border."""
    ratio = np.divide(own, other, out=np.where(own > 0, np.inf, 1.0), where=other > 0)
    return 1 / (1 + ratio**power)
