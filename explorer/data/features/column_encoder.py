"""Fitted columns, which encode their table's rows or another table's."""

from collections.abc import Sequence
from typing import ClassVar

import msgspec
import numpy as np

from explorer.arrays import Floats, Ints
from explorer.data.features.columns import AnyColumn
from explorer.data.features.encoded import Features
from explorer.data.features.exclusions import Exclusions
from explorer.data.features.gaps import GapModel
from explorer.data.features.missing import count_gaps, leave_out_incomplete
from explorer.data.limits import check_shape
from explorer.data.table import Table
from explorer.monitor import checkpoint
from explorer.notes import Note
from explorer.parallel import blocks, parallel_map


class ColumnEncoder(msgspec.Struct, frozen=True, tag_field="kind", tag="columns"):
    columns: tuple[AnyColumn, ...]
    scale: str  # of the columns that have none of their own
    impute: bool  # rows with missing cells are kept
    estimate: bool = False  # they are marked, and those with too few cells are not kept after all
    gaps: GapModel | None = None  # without it, a gap gets its column's `imputed`

    of_terms: ClassVar = False

    def __post_init__(self) -> None:
        if not self.columns:
            raise ValueError("There is no column to encode.")
        if self.gaps and len(self.gaps.means) != len(self.names):
            raise ValueError("The model of missing cells is not of these columns.")

    @property
    def used_columns(self) -> tuple[str, ...]:
        return tuple(column.column for column in self.columns)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for column in self.columns for name in column.names)

    @property
    def treatments(self) -> dict[str, str]:
        """Per column: a scale other than "auto", or "categories", or "yes or no"."""
        return {column.column: column.treatment or self.scale for column in self.columns}

    def encode(self, table: Table) -> Features:
        """Another table's rows, with the scaling and imputation of the training rows."""
        values = self.read(table)
        missing = "estimate" if self.estimate else "impute" if self.impute else "skip"
        exclusions, notes = leave_out_incomplete(
            self.used_columns, values, Exclusions.of(table), missing
        )
        return self.features(values, exclusions, notes)

    def read(self, table: Table) -> list[Floats]:
        return [column.read(table) for column in self.columns]

    def scaled(self, values: Sequence[Floats], rows: Ints, keep_gaps: bool) -> Floats:
        """The features of these ascending rows. A gap is NaN, or else its column's `imputed`."""
        width, every = len(self.names), len(rows) == len(values[0])
        check_shape(len(rows), width)
        matrix = np.empty((len(rows), width))

        def scale(block: slice) -> None:
            parts, chosen = [], block if every else rows[block]
            for column, own in zip(self.columns, values, strict=True):
                checkpoint()
                part = own[chosen]
                if not keep_gaps and (absent := np.isnan(part)).any():
                    part = np.where(absent, column.imputed, part)
                parts += column.apply(part)
            matrix[block] = np.array(parts, np.float64).T

        parallel_map(scale, blocks(len(rows), max(2000, 200_000 // width)))
        return matrix

    def features(
        self,
        values: Sequence[Floats],
        exclusions: Exclusions,
        notes: Sequence[Note],
        scaled: Floats | None = None,
    ) -> Features:
        """`scaled` saves scaling the kept rows again. Its gaps are filled in place."""
        rows = np.flatnonzero(exclusions.kept)
        matrix = self.scaled(values, rows, bool(self.gaps)) if scaled is None else scaled
        counts = count_gaps(values)[0][rows] if self.estimate else None
        if counts is None or not counts.any():
            return Features(matrix, self, exclusions, tuple(notes))
        if self.gaps:
            self.gaps.fill(matrix)
        return Features(matrix, self, exclusions, tuple(notes), counts)
