"""What every kind of column does."""

import math
from typing import ClassVar, Self

import msgspec

from explorer.arrays import Floats
from explorer.data.features.automatic import Plan
from explorer.data.features.sample import Sample
from explorer.data.table import Column, Table
from explorer.numerals import percent, plain_number


class FittedColumn(msgspec.Struct, frozen=True, tag_field="kind"):
    """How one column of a table becomes features. A project saves its fields as they are.

    Its *values* are a number for each row, such as an amount or a category's place, or NaN.
    """

    column: str
    imputed: float = 0.0  # the value that stands in for a missing one
    treatment: str = ""  # what users are told was done to it, if not just the table's scale

    is_share: ClassVar = False  # its features are yes or no in the file, so a mean is a share

    @classmethod
    def accepts(cls, column: Column) -> bool:
        raise NotImplementedError

    @classmethod
    def draft(cls, table: Table, column: Column) -> tuple[Self, Floats]:
        """A column that can read but is not yet fitted, and its values."""
        drafted = cls(column.name)
        return drafted, drafted.read(table)

    def read(self, table: Table) -> Floats:
        """Its values in this table or in a new one."""
        raise NotImplementedError

    def fit(self, sample: Sample, scale: str, plan: Plan) -> Self:
        """`plan` is for the scale "auto"."""
        raise NotImplementedError

    def ends(self, sample: Sample) -> Floats:
        """Per feature: the least and the most that it is, far values aside."""
        raise NotImplementedError

    def apply(self, values: Floats) -> list[Floats]:
        """Each of its features, as clustered. NaN stays NaN."""
        raise NotImplementedError

    @property
    def names(self) -> list[str]:
        return [self.column]

    def in_file_units(self, values: Floats, feature: int) -> Floats:
        """One of its features, as explanations show it. NaN stays NaN."""
        return values

    @property
    def unit(self) -> float:
        """The file's units in one clustered unit. NaN unless that is the same everywhere."""
        return math.nan

    def describe(self, value: float, beside: float = math.nan) -> str:
        """A value or a mean in the file's units, in enough digits to tell it from `beside`."""
        return percent(value) if self.is_share else plain_number(value, beside)
