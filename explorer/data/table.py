"""A file's rows, as they were written and as they were understood."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path

import polars as pl

from explorer.arrays import Floats, Matrix
from explorer.data.options import ReadOptions, Role
from explorer.notes import Note
from explorer.notes.reading import Reading

_UNUSABLE_NUMBERS = (
    *(Reading.LONG_CODES, Reading.LEADING_ZEROS),
    *(Reading.MIXED_WITH_TEXT, Reading.MIXED_WITH_LISTS, Reading.MIXED_UNITS),
)


class Kind(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    TEXT = "text"
    DATE = "date"
    EMPTY = "empty"


@dataclass(frozen=True, eq=False)
class Column:
    name: str  # unique in its table
    kind: Kind
    role: Role  # the default
    reason: Note | None = None  # why the default is not "feature"
    missing: int = 0
    numbers: Floats | None = None  # for Kind.NUMBER; NaN where missing

    def is_because(self, *wordings: Reading) -> bool:
        return self.reason is not None and self.reason.wording in wordings

    @property
    def is_surplus(self) -> bool:
        """Whether it holds what over-long rows had beyond the last name."""
        return self.is_because(Reading.SURPLUS)

    @property
    def has_numbers(self) -> bool:
        """Codes and mixtures count, since a user may well have expected them to be features."""
        return self.kind is Kind.NUMBER or self.is_because(*_UNUSABLE_NUMBERS)


@dataclass(frozen=True, eq=False)
class Terms:
    """The term counts of a bayon or CLUTO file, one row per table row."""

    counts: Matrix
    names: Sequence[str]
    idf: bool  # the file kind's default


@dataclass(frozen=True)
class SkippedLine:
    number: int
    reason: Note
    text: str


@dataclass(frozen=True, eq=False)
class Table:
    name: str  # for titles: the file's name
    cells: pl.DataFrame  # every cell as written, all strings, under the columns' names
    columns: tuple[Column, ...]
    terms: Terms | None = None
    path: Path | None = None
    asked: ReadOptions = field(default_factory=ReadOptions)  # what the user chose
    options: ReadOptions = field(default_factory=ReadOptions)  # what was used
    sheets: tuple[str, ...] = ()
    skipped: tuple[SkippedLine, ...] = ()
    notes: tuple[Note, ...] = ()

    @property
    def row_count(self) -> int:
        return self.cells.height

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}
