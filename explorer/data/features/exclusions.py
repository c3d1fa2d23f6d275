"""The rows that are left out, each with the first reason that applied."""

from collections.abc import Iterable
from typing import Self

import msgspec
import numpy as np
import polars as pl

from explorer.arrays import Bools, Ints
from explorer.data.table import Table
from explorer.notes import Note
from explorer.notes.preparing import Preparing


class Exclusions(msgspec.Struct, frozen=True, eq=False):
    codes: Ints  # per table row: its place in `reasons`, or -1 if it is kept
    reasons: tuple[Note, ...] = ()

    def __post_init__(self) -> None:
        codes = self.codes
        if codes.dtype.kind != "i" or ((codes < -1) | (codes >= len(self.reasons))).any():
            raise ValueError("A row is left out for no known reason.")

    @classmethod
    def of(cls, table: Table, within: Ints | None = None) -> Self:
        """The rows that are left out whatever the features are."""
        causes = [
            ((table.cells[column.name].fill_null("") != "").to_numpy(), Preparing.TOO_LONG())
            for column in table.columns
            if column.is_surplus
        ]
        if within is not None:
            outside = np.ones(table.row_count, bool)
            outside[within] = False
            causes.insert(0, (outside, Preparing.NOT_CHOSEN()))
        return cls(np.full(table.row_count, -1, np.int32)).adding(causes)

    def adding(self, causes: Iterable[tuple[Bools, Note]]) -> Self:
        codes, reasons = self.codes.astype(np.int32), list(self.reasons)
        for mask, reason in causes:
            codes[mask & (codes < 0)] = len(reasons)
            reasons.append(reason)
        return type(self)(codes, tuple(reasons))

    @property
    def kept(self) -> Bools:
        return self.codes < 0

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.codes >= 0))

    def reason(self, row: int) -> Note | None:
        return None if self.codes[row] < 0 else self.reasons[self.codes[row]]

    def in_words(self) -> pl.Series:
        """Per table row: its reason, or null."""
        return pl.Series([*map(str, self.reasons), None], dtype=pl.String).gather(self.codes)
