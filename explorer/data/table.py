"""A file's rows, as they were written and as they were understood."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

import polars as pl

from explorer.arrays import Floats, Matrix
from explorer.data.options import ReadOptions, Role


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
    reason: str = ""  # why the default is not "feature"
    missing: int = 0
    numbers: Floats | None = None  # for Kind.NUMBER; NaN where missing


@dataclass(frozen=True, eq=False)
class Terms:
    """The term counts of a bayon or CLUTO file, one row per table row."""

    counts: Matrix
    names: Sequence[str]
    idf: bool  # the file kind's default


@dataclass(frozen=True)
class SkippedLine:
    number: int
    reason: str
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
    notes: tuple[str, ...] = ()

    @property
    def row_count(self) -> int:
        return self.cells.height
