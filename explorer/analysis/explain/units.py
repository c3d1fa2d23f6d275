"""Features as the file has them, before scaling."""

import numpy as np

from explorer.analysis.result import Result
from explorer.arrays import Floats, Ints, Matrix
from explorer.core.matrices import unit_rows
from explorer.data.features.column_encoder import ColumnEncoder
from explorer.data.features.columns import AnyColumn
from explorer.data.features.encoded import Features
from explorer.data.table import Table
from explorer.numerals import percent, plain_number, short_exponent  # noqa: F401


class FileUnits:
    """Reads the features of columns back from the table that they were made from."""

    def __init__(self, table: Table, features: Features) -> None:
        assert isinstance(features.encoder, ColumnEncoder)
        self._table, self._rows, self._encoder = table, features.rows, features.encoder
        self._matrix = features.matrix
        # Per feature: its column's place in the encoder, and its own among that column's.
        self._places = [
            (place, feature)
            for place, column in enumerate(self._encoder.columns)
            for feature in range(len(column.names))
        ]
        self._read: dict[int, Floats] = {}

    def column(self, feature: int) -> AnyColumn:
        return self._encoder.columns[self._places[feature][0]]

    def values(self, feature: int, points: Ints | slice = slice(None)) -> Floats:
        """Per point: a measurement, or 0 or 1 for a category. NaN where the cell is missing."""
        place, own = self._places[feature]
        if place not in self._read:
            self._read[place] = self.column(feature).read(self._table)
        return self.column(feature).in_file_units(self._read[place][self._rows[points]], own)

    def imputed(self, feature: int, points: Ints) -> Floats:
        """The same, with what was filled in for missing cells."""
        clustered, values = self._matrix[:, feature], self.values(feature)
        known = ~np.isnan(values)
        # Scaling keeps the order, so sorting both pairs them up and shows the way back.
        return np.interp(clustered[points], np.sort(clustered[known]), np.sort(values[known]))


def unit_terms(result: Result) -> Matrix:
    """Documents as unit vectors over their terms, even if components were clustered."""
    space = result.space
    as_clustered = space.metric == "cosine" and not space.components
    return space.points if as_clustered else unit_rows(result.features.matrix)
