"""Whether columns tell anything about each other. If none does, any division is arbitrary."""

import math

import numpy as np

from explorer.arrays import Bools, Floats
from explorer.core.convex.selection import tuning

PAIRED_COLUMNS = 300  # with more, only a factor that many columns share can beat chance


def are_related(values: Floats) -> bool:
    """By the correlations of the values, or of their distances from the middle, as in a cross."""
    low, middle, high = np.quantile(values, (0.02, 0.5, 0.98), axis=0, method="lower")
    varied = high > low
    values = ((values.clip(low, high) - middle)[:, varied]) / (high - low)[varied]
    rows, columns = values.shape
    if columns < 2:
        return False
    paired = columns <= max(rows, PAIRED_COLUMNS)
    telling = ~_levels_of_one(values) if paired else True
    values = _standardised(values)
    table = telling * (values.T @ values if paired else values @ values.T) / rows
    # The most that one factor of independent columns holds by chance (Marchenko and Pastur).
    chance = (1 + 1.1 * math.sqrt(columns / rows) + 1 / math.sqrt(rows)) ** 2
    if np.linalg.eigvalsh(table)[-1] > max(chance, 1 + 2 * tuning.RELATED):
        return True
    luck = math.tanh((math.sqrt(4 * math.log(columns)) + 1.6) / math.sqrt(max(rows - 3, 1)))
    if not paired:
        return False
    sizes = _standardised(np.abs(values))
    tables = telling * np.abs([table, values.T @ sizes / rows, sizes.T @ sizes / rows])
    return bool(tables[:, ~np.eye(columns, dtype=bool)].max() > max(luck, tuning.RELATED))


def is_lattice(values: Floats) -> bool:
    """Whether a few kinds of row are only combinations of unrelated columns, as of two coins."""
    varied = values[:, np.ptp(values, axis=0) > 0]
    if varied.shape[1] > tuning.HANDFUL:
        return False
    high = varied > varied.min(axis=0)
    crossed = (high.T @ high) & (high.T @ ~high) & (~high.T @ high) & (~high.T @ ~high)
    return bool(crossed.any()) and not are_related(values)


def _levels_of_one(values: Floats) -> Bools:
    """Columns × columns: yes-or-no columns that are never both yes, as a category's levels are."""
    yes = values == values.max(axis=0)
    binary = (yes | (values == values.min(axis=0))).all(axis=0)
    marks = yes[:, binary].astype(np.float32)
    exclusive = np.zeros((len(binary),) * 2, np.bool_)
    exclusive[np.ix_(binary, binary)] = marks.T @ marks == 0
    return exclusive


def _standardised(values: Floats) -> Floats:
    return (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-9)
