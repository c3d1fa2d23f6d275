"""The values that a column is fitted on."""

from functools import cached_property

import numpy as np

from explorer.arrays import Floats
from explorer.far_values import ordered_fences

# Order statistics that stand for a longer column. They give its spread to about 0.1%.
SKETCH = 4096


class Sample:
    """It holds them sorted, so nothing that is fitted can depend on the order of the rows."""

    def __init__(self, values: Floats) -> None:
        """Missing values are dropped."""
        ordered = np.sort(values)
        self.values = ordered[: ordered.searchsorted(np.nan)]

    def within(self, low: float, high: float) -> Floats:
        values = self.values
        if low <= values[0] and values[-1] <= high:
            return values
        return values[values.searchsorted(low) : values.searchsorted(high, "right")]

    @cached_property
    def bulk(self) -> Floats:
        """Without its far values."""
        return self.within(*ordered_fences(self.values))

    @property
    def has_far(self) -> bool:
        return len(self.bulk) < len(self.values)

    @property
    def median(self) -> float:
        count = len(self.values)
        return float(self.values[(count - 1) // 2] + self.values[count // 2]) / 2


def sketch(ordered: Floats) -> Floats:
    """Evenly spaced order statistics."""
    if len(ordered) <= SKETCH:
        return ordered
    return ordered[np.arange(1, 2 * SKETCH, 2) * len(ordered) // (2 * SKETCH)]
