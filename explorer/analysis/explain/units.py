"""Features as the file has them, before scaling."""

import math

import numpy as np

from explorer.analysis.result import Result
from explorer.arrays import Bools, Floats, Ints, Matrix
from explorer.core.matrices import unit_rows
from explorer.data.features.build import ColumnEncoder, Features
from explorer.data.roles import categories
from explorer.data.table import Table


class FileUnits:
    """Reads features back from the table that they were made from."""

    def __init__(self, table: Table, features: Features) -> None:
        self._table, self._features = table, features
        sources = features.encoder.sources if isinstance(features.encoder, ColumnEncoder) else ()
        self._columns = [source.column for source in sources for _ in source.names]
        self._numbers = {c.name: c.numbers for c in table.columns if c.numbers is not None}
        self._missing: dict[str, Bools] = {}

    def column(self, feature: int) -> str:
        return self._columns[feature]

    def is_measured(self, feature: int) -> bool:
        """False for a term, and for the yes-or-no feature of a category."""
        return not self._features.documents and self.column(feature) in self._numbers

    def values(self, feature: int, points: Ints | slice = slice(None)) -> Floats:
        """Per point: a measurement, 0 or 1 for a category, or a term's weight. NaN if imputed."""
        matrix = self._features.matrix
        if self._features.documents:
            return matrix[:, [feature]].toarray()[points, 0]
        column, rows = self.column(feature), self._features.rows[points]
        if column in self._numbers:
            return self._numbers[column][rows]
        if column not in self._missing:
            self._missing[column] = categories(self._table, column)[0] < 0
        return np.where(self._missing[column][rows], np.nan, matrix[points, feature])


def unit_terms(result: Result) -> Matrix:
    """Documents as unit vectors over their terms, even if components were clustered."""
    space = result.space
    as_clustered = space.metric == "cosine" and not space.components
    return space.points if as_clustered else unit_rows(result.features.matrix)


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


def short_exponent(text: str) -> str:
    """1e-07 as 1e-7, and 1e+06 as 1e6."""
    return text.replace("e-0", "e-").replace("e+0", "e")


def percent(share: float) -> str:
    """Never rounds a few to 0% or nearly all to 100%."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 - 1e-12 else f"{share:.0%}"
