"""A table's rows as the numbers that are clustered."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from explorer.arrays import Ints, Matrix
from explorer.data.features.exclusions import Exclusions
from explorer.notes import Note

if TYPE_CHECKING:
    from explorer.data.features.column_encoder import ColumnEncoder
    from explorer.data.features.terms import TermEncoder


@dataclass(frozen=True, eq=False)
class Features:
    matrix: Matrix  # kept rows x features: C-ordered float64, or csr
    encoder: "ColumnEncoder | TermEncoder"
    exclusions: Exclusions
    notes: tuple[Note, ...] = ()
    estimated: Ints | None = None  # per kept row: how many of its cells, if any row has some

    @cached_property
    def rows(self) -> Ints:
        """Of the table, ascending."""
        return np.flatnonzero(self.exclusions.kept)

    @cached_property
    def estimated_by_row(self) -> Ints:
        """Per table row: how many of its cells were estimated."""
        counts = np.zeros(len(self.exclusions.codes), np.int32)
        if self.estimated is not None:
            counts[self.rows] = self.estimated
        return counts

    @cached_property
    def names(self) -> Sequence[str]:
        return self.encoder.names

    @property
    def scale(self) -> str:
        """Never "auto"."""
        return self.encoder.scale

    @cached_property
    def treatments(self) -> dict[str, str]:
        """What was done to each column. Empty for terms."""
        return getattr(self.encoder, "treatments", {})

    @property
    def sparse(self) -> bool:
        """How the matrix is stored, which says nothing of what it means."""
        return not isinstance(self.matrix, np.ndarray)

    @property
    def of_terms(self) -> bool:
        """Each feature is the weight of a term in a document."""
        return self.encoder.of_terms
