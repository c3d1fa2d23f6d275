"""A column of words, which is a feature for each of its categories."""

import math
from typing import ClassVar, Self

import numpy as np
from msgspec.structs import replace

from explorer.arrays import Floats
from explorer.data.features.automatic import APART, Plan
from explorer.data.features.columns.base import FittedColumn
from explorer.data.features.columns.number import NumberColumn
from explorer.data.features.sample import Sample
from explorer.data.limits import MAX_CATEGORIES
from explorer.data.roles import categories, find_column
from explorer.data.table import Column, Kind, Table
from explorer.errors import InputError
from explorer.language import _
from explorer.notes.reading import Reading
from explorer.wording import fill


class CategoryColumn(FittedColumn, frozen=True, tag="category"):
    """A value is a place in `levels`, or -1 for a category that training never saw."""

    levels: tuple[str, ...] = ()
    weight: float = 1.0  # a feature's value in the rows of its category
    paired: bool = False  # its two categories are one feature, named after the second

    is_share: ClassVar = True

    def __post_init__(self) -> None:
        if self.imputed not in range(len(self.levels)):
            raise ValueError("The category for missing cells is not one of the column's.")
        if not 0 < self.weight <= APART or (self.paired and len(self.levels) != 2):
            raise ValueError("The categories cannot be weighted so.")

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

    def fit(self, sample: Sample, scale: str, plan: Plan) -> Self:
        commonest = float(np.bincount(sample.values.astype(np.int64)).argmax())
        fitted = replace(self, imputed=commonest, treatment="categories")
        if scale != "auto":
            return fitted
        paired = len(self.levels) == 2
        return replace(fitted, paired=paired, weight=APART if paired else APART / math.sqrt(2))

    def ends(self, sample: Sample) -> Floats:
        return np.tile([0, self.weight], (len(self._places), 1))

    @property
    def _places(self) -> range:
        """The category of each feature."""
        return range(self.paired, len(self.levels))

    def apply(self, values: Floats) -> list[Floats]:
        if self.paired:  # an unseen category is as far from one as from the other
            return [np.where(values < 0, 0.5, values) * self.weight]
        weights = 0 * np.abs(values) + self.weight
        return [(values == place) * weights for place in self._places]

    @property
    def names(self) -> list[str]:
        return [f"{self.column} = {self.levels[place]}" for place in self._places]

    def in_file_units(self, values: Floats, feature: int) -> Floats:
        return np.where(np.isnan(values), np.nan, values == self._places[feature])

    @property
    def unit(self) -> float:
        return 1 / self.weight


class CodedColumn(CategoryColumn, frozen=True, tag="codes"):
    """Whole numbers that stand for categories. 2 and 2.0 are one category."""

    @classmethod
    def accepts(cls, column: Column) -> bool:
        return column.is_because(Reading.CODED)

    @classmethod
    def draft(cls, table: Table, column: Column) -> tuple[Self, Floats]:
        numbers = NumberColumn(column.name).read(table)
        codes = np.unique(numbers[~np.isnan(numbers)])
        drafted = cls(column.name, levels=tuple(str(int(code)) for code in codes))
        return drafted, drafted.read(table)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (np.diff(np.array(self.levels, float)) > 0).all():
            raise ValueError("The codes are not in order.")

    def read(self, table: Table) -> Floats:
        numbers, codes = NumberColumn(self.column).read(table), np.array(self.levels, float)
        places = codes.searchsorted(numbers).clip(max=len(codes) - 1)
        return np.where(np.isnan(numbers), np.nan, np.where(codes[places] == numbers, places, -1))
