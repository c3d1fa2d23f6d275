"""A column of words, which is a feature for each of its categories."""

from typing import ClassVar, Self

import numpy as np
from msgspec.structs import replace

from explorer.arrays import Floats
from explorer.data.features.columns.base import FittedColumn
from explorer.data.features.scaling import Sample
from explorer.data.limits import MAX_CATEGORIES
from explorer.data.roles import categories, find_column
from explorer.data.table import Column, Kind, Table
from explorer.errors import InputError
from explorer.language import _
from explorer.wording import fill


class CategoryColumn(FittedColumn, frozen=True, tag="category"):
    """A value is a place in `levels`, or -1 for a category that training never saw."""

    levels: tuple[str, ...] = ()

    is_share: ClassVar = True

    def __post_init__(self) -> None:
        if self.imputed not in range(len(self.levels)):
            raise ValueError("The category for missing cells is not one of the column's.")

    @classmethod
    def accepts(cls, column: Column) -> bool:
        return True

    @classmethod
    def draft(cls, table: Table, column: Column) -> tuple[Self, Floats]:
        codes, levels = categories(table, column.name)
        if not levels or column.kind is Kind.EMPTY:
            problem = _("Column {name:quoted} is empty. Leave it out of the features.")
            raise InputError(fill(problem, name=column.name))
        if len(levels) > MAX_CATEGORIES:
            problem = _(
                "Column {name:quoted} is not numeric ({reason}) and has {count:,} different "
                "values, over the limit of {limit} categories. Leave it out, or cluster it as text."
            )
            figures = {"count": len(levels), "limit": MAX_CATEGORIES}
            raise InputError(fill(problem, name=column.name, reason=column.reason, **figures))
        return cls(column.name, levels=tuple(levels)), np.where(codes < 0, np.nan, codes)

    def read(self, table: Table) -> Floats:
        codes, levels = categories(table, find_column(table, self.column))
        # Some of a file's rows may pass NA for a category, where all of them showed it is none.
        places = {"NA": np.nan} | {level: place for place, level in enumerate(self.levels)}
        return np.array([*(places.get(level, -1) for level in levels), np.nan])[codes]

    def fit(self, sample: Sample, scale: str, impute: bool) -> Self:
        return replace(self, imputed=float(np.bincount(sample.values.astype(np.int64)).argmax()))

    def apply(self, values: Floats) -> list[Floats]:
        return [values == place for place in range(len(self.levels))]

    @property
    def names(self) -> list[str]:
        return [f"{self.column} = {level}" for level in self.levels]

    def in_file_units(self, values: Floats, feature: int) -> Floats:
        return np.where(np.isnan(values), np.nan, values == feature)

    @property
    def unit(self) -> float:
        return 1.0
