"""Suggest a number of clusters from the gains of successive cuts."""

import numpy as np

from explorer.arrays import Floats


def cuts_to_see(rows: int) -> int:
    """How many cuts to make before suggesting."""
    return int(np.clip(rows**0.5, 4, 64))


def suggested_count(gains: Floats, rows: int, width: int) -> int:
    if len(gains) < 2:
        return len(gains) + 1
    gains = np.maximum(gains, 1e-300)
    return int(np.argmax(gains[:-1] / gains[1:])) + 2
