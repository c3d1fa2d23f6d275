"""The kinds of column that become features. A new one is a module here, named in `AnyColumn`."""

from typing import TypeAlias, get_args

from explorer.data.features.columns.category import CategoryColumn, CodedColumn
from explorer.data.features.columns.number import NumberColumn, YesNoColumn
from explorer.data.table import Column

AnyColumn: TypeAlias = YesNoColumn | CodedColumn | NumberColumn | CategoryColumn
_KINDS = get_args(AnyColumn)


def kind_of(column: Column, codes: bool) -> type[AnyColumn]:
    """The first kind that accepts the column. Without `codes`, numbers are never categories."""
    kinds = (kind for kind in _KINDS if codes or kind is not CodedColumn)
    return next(kind for kind in kinds if kind.accepts(column))
