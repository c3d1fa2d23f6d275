"""A column of numbers, which is one feature."""

import math
from typing import ClassVar, Self

import numpy as np
from msgspec.structs import replace

from explorer.arrays import Floats
from explorer.data.features.columns.base import FittedColumn
from explorer.data.features.scaling import LARGEST, Sample, fit_transforms
from explorer.data.features.transforms import Transform
from explorer.data.roles import find_column
from explorer.data.table import Column, Kind, Table
from explorer.errors import InputError
from explorer.language import _
from explorer.wording import fill


class NumberColumn(FittedColumn, frozen=True, tag="number"):
    transforms: tuple[Transform, ...] = ()  # applied in turn

    def __post_init__(self) -> None:
        if not abs(self.imputed) <= LARGEST:
            raise ValueError("The value for missing cells is too large.")

    @classmethod
    def accepts(cls, column: Column) -> bool:
        return column.numbers is not None

    def read(self, table: Table) -> Floats:
        column = table.by_name[find_column(table, self.column)]
        if column.kind is Kind.EMPTY:
            return np.full(table.row_count, np.nan)
        if column.numbers is None:
            problem = _(
                "Column {name:quoted} of {file} does not hold numbers ({reason}), as it did when "
                "the clusters were found. Correct its cells."
            )
            raise InputError(fill(problem, name=column.name, file=table.name, reason=column.reason))
        # Such values stand for "no data" in some programs, and their squares overflow.
        if len(huge := column.numbers[np.abs(column.numbers) > LARGEST]):
            problem = _(
                "Column {name:quoted} holds {value:g}, which is too large to cluster. "
                "Empty or rescale cells beyond {limit:g}."
            )
            raise InputError(fill(problem, name=column.name, value=huge[0], limit=LARGEST))
        return column.numbers

    def fit(self, sample: Sample, scale: str, impute: bool) -> Self:
        median = float(np.median(sample.values)) if impute else 0.0
        return replace(self, imputed=median, transforms=fit_transforms(scale, sample))

    def apply(self, values: Floats) -> list[Floats]:
        for transform in self.transforms:
            values = transform(values)
        return [values]

    @property
    def unit(self) -> float:
        return math.prod((transform.unit for transform in self.transforms), start=1.0)


class YesNoColumn(NumberColumn, frozen=True, tag="yes or no"):
    """Zeros and ones, which are scaled as any number is, and explained as shares."""

    is_share: ClassVar = True

    @classmethod
    def accepts(cls, column: Column) -> bool:
        numbers = column.numbers
        if numbers is None or np.fmin.reduce(numbers, initial=1) != 0:
            return False
        return np.fmax.reduce(numbers) == 1 and not (numbers % 1 > 0).any()
