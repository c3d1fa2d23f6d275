"""Whether a table's categories, rather than its measurements, are what it is about."""

import math
from collections.abc import Mapping

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.monitor import checkpoint

# With more levels than this, a column names things rather than sorts them.
MOST_LEVELS = 20
# Cramér's V from which a relation is of fair strength. In a long table, any is beyond chance.
FAIR_STRENGTH = 0.3
# How often a column that is related to nothing may pass for related.
CHANCE = 0.05
# So many columns of each sort stand for the rest, since every pair is tried.
_JUDGED = 60


def is_yes_no(numbers: Floats) -> bool:
    if np.fmax.reduce(numbers, initial=0) != 1 or np.fmin.reduce(numbers) != 0:
        return False
    return not ((numbers > 0) & (numbers < 1)).any()


def categories_carry(categories: Mapping[str, Floats], measured: Mapping[str, Floats]) -> bool:
    """Whether as many categories are related to some other column as there are measurements.

    A category's values are 0, 1, 2 and so on. Missing values are NaN.
    """
    if not categories or not measured or len(categories) < len(measured):
        return bool(categories) and not measured
    judged = [_codes(values) for values in _some(categories)]
    columns = judged + [_quartiles(values) for values in _some(measured)]
    needed = len(measured) * len(judged) / len(categories)
    deviations = math.sqrt(2 * math.log((len(columns) - 1) / CHANCE))
    related = 0
    for place, own in enumerate(judged):
        if not related < needed <= related + len(judged) - place:
            break
        related += any(_related(own, other, deviations) for other in columns if other is not own)
    return related >= needed


def _some(columns: Mapping[str, Floats]) -> list[Floats]:
    return [columns[name] for name in sorted(columns)[:: math.ceil(len(columns) / _JUDGED)]]


def _codes(values: Floats) -> Ints:
    """From 1, with 0 for missing."""
    return np.fmax(values + 1, 0).astype(np.int32)


def _quartiles(values: Floats) -> Ints:
    known = np.sort(values[~np.isnan(values)])
    cuts = known[np.arange(1, 4) * len(known) // 4] if len(known) else ()
    return _codes(sum((values > cut for cut in cuts), 0 * values))


def _related(first: Ints, second: Ints, deviations: float) -> bool:
    """By χ², over the rows that have both."""
    checkpoint()
    height, width = int(first.max()) + 1, int(second.max()) + 1
    counts = np.bincount(first * width + second, minlength=height * width)
    counts = counts.reshape(height, width)[1:, 1:]
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return False
    total, freedom = counts.sum(), (counts.shape[0] - 1) * (counts.shape[1] - 1)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / total
    chi2 = ((counts - expected) ** 2 / expected).sum()
    variance = 2 / (9 * freedom)  # of the cube root, which is near normal (Wilson and Hilferty)
    by_chance = freedom * (1 - variance + deviations * math.sqrt(variance)) ** 3
    return bool(chi2 > max(by_chance, FAIR_STRENGTH**2 * total * (min(counts.shape) - 1)))
