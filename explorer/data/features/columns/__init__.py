"""The kinds of column that become features. A new one is a module here, named in `AnyColumn`."""

from typing import TypeAlias, get_args

from explorer.data.features.columns.category import CategoryColumn
from explorer.data.features.columns.number import NumberColumn, YesNoColumn
from explorer.data.table import Column

AnyColumn: TypeAlias = YesNoColumn | NumberColumn | CategoryColumn


def kind_of(column: Column) -> type[AnyColumn]:
    """The first kind that accepts the column."""
    return next(kind for kind in get_args(AnyColumn) if kind.accepts(column))
