"""The choices about reading a file and making features. Light enough for the window's start."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self


class Role(StrEnum):
    FEATURE = "feature"
    NAME = "name"
    CLASS = "known class"
    TEXT = "text"
    IGNORED = "ignored"


FORMATS = ("table", "bayon", "cluto")
SCALES = ("auto", "none", "standard", "robust", "log")
MISSING = ("skip", "impute")


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. `None` is worked out from the file."""

    encoding: str | None = None
    separator: str | None = None  # " " stands for runs of white space
    decimal: str | None = None
    header_row: int | None = None  # a line number from 1; 0 for no header
    sheet: str | None = None
    format: str | None = None  # one of FORMATS

    def changed(self, **changes: Any) -> Self:
        return replace(self, **changes)


@dataclass(frozen=True)
class FeatureSettings:
    """How a table becomes the rows to cluster."""

    roles: tuple[tuple[str, Role], ...] = ()  # the columns whose role is not their default
    scale: str = "auto"
    missing: str = "skip"
    idf: bool | None = None  # None: the file kind's default
    max_terms: int | None = None  # per row
