"""Features as the file has them, before scaling."""

import math

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.data.features import Features
from explorer.data.table import Table


class FileUnits:
    """Reads a feature back from the table, or from the matrix if no column of numbers holds it."""

    def __init__(self, table: Table | None, features: Features) -> None:
        self._features = features
        columns = table.columns if table and not features.documents else ()
        self._numbers = {c.name: c.numbers for c in columns if c.numbers is not None}

    def is_measured(self, feature: int) -> bool:
        """False for a term, and for the yes-or-no column of a category."""
        return self._features.names[feature] in self._numbers

    def values(self, feature: int, points: Ints | slice = slice(None)) -> Floats:
        """Per point: a measurement (NaN if imputed), 0 or 1 for a category, or a term's weight."""
        matrix = self._features.matrix
        if self.is_measured(feature):
            return self._numbers[self._features.names[feature]][self._features.rows[points]]
        if isinstance(matrix, np.ndarray):
            return matrix[points, feature]
        return matrix[:, [feature]].toarray()[points, 0]


def plain_number(value: float, beside: float = math.nan) -> str:
    """Three significant digits, or as many as it takes to tell `value` from `beside`."""
    if not math.isfinite(value):
        return "–"
    sizes = [(abs(value), 2), (abs(value - beside), 1)]
    decimals = max(
        (extra - math.floor(math.log10(size)) for size, extra in sizes if 0 < size < math.inf),
        default=0,
    )
    if abs(value) >= 1e15 or decimals > 9:
        return f"{value:.{3 if abs(value) < 1e-6 else 6}g}"
    text = f"{value:,.{max(decimals, 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def percent(share: float) -> str:
    """Never rounds a few to 0% or nearly all to 100%."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 - 1e-12 else f"{share:.0%}"
