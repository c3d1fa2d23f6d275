"""A column of numbers, which is one feature."""

import math
from typing import ClassVar, Self

import numpy as np
from msgspec.structs import replace

from explorer.arrays import Floats
from explorer.data.features.automatic import Plan, fit_measurement
from explorer.data.features.columns.base import FittedColumn
from explorer.data.features.sample import Sample
from explorer.data.features.scaling import LARGEST, fit_transforms
from explorer.data.features.transforms import Linear, Transform
from explorer.data.infer.carrying import is_yes_no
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

    def fit(self, sample: Sample, scale: str, plan: Plan) -> Self:
        if scale == "auto":
            scale, transforms = self._automatic(sample, plan)
        else:
            transforms = fit_transforms(scale, sample)
        return replace(self, imputed=sample.median, treatment=scale, transforms=transforms)

    def _automatic(self, sample: Sample, plan: Plan) -> tuple[str, tuple[Transform, ...]]:
        return fit_measurement(self.column, sample, plan)

    def ends(self, sample: Sample) -> Floats:
        return np.array(self.apply(sample.bulk[[0, -1]]))

    def apply(self, values: Floats) -> list[Floats]:
        for transform in self.transforms:
            values = transform(values)
        return [values]

    @property
    def unit(self) -> float:
        return math.prod((transform.unit for transform in self.transforms), start=1.0)


class YesNoColumn(NumberColumn, frozen=True, tag="yes or no"):
    """Zeros and ones, which are explained as shares."""

    is_share: ClassVar = True

    @classmethod
    def accepts(cls, column: Column) -> bool:
        return column.numbers is not None and is_yes_no(column.numbers)

    def _automatic(self, sample: Sample, plan: Plan) -> tuple[str, tuple[Transform, ...]]:
        return "yes or no", (Linear(0.0, 1 / plan.ticks_apart),)
