"""Finding and ordering a table's rows."""

import re

import numpy as np
import polars as pl

from explorer.analysis.result import Result
from explorer.arrays import Ints
from explorer.language import _
from explorer.monitor import checkpoint

# What the rows can be ordered by, besides a column's index.
ROW, CLUSTER, MEMBERSHIP, ESTIMATED = -4, -3, -2, -1


def row_memberships(result: Result) -> np.ndarray:
    values = np.full(result.table.row_count, np.nan, np.float32)
    values[result.features.rows] = result.fit.membership
    return values


def listed_rows(result: Result, among: Ints | None, query: str, key: int, falling: bool) -> Ints:
    """The rows with `query` in a cell or their cluster's name, in order. Missing values go last."""
    rows = np.arange(result.table.row_count) if among is None else among
    if query:
        rows = rows[_holding(result, query)[rows]]
    if key == ROW:
        return rows[::-1] if falling else rows
    checkpoint()
    if key == CLUSTER:
        values = pl.Series(result.row_labels).replace(-1, None)
    elif key == MEMBERSHIP:
        values = pl.Series(row_memberships(result), nan_to_null=True)
    elif key == ESTIMATED:
        values = pl.Series(result.features.estimated_by_row)
    elif (numbers := result.table.columns[key].numbers) is not None:
        values = pl.Series(numbers, nan_to_null=True)
    else:
        values = result.table.cells.to_series(key)
    return rows[values.gather(rows).arg_sort(descending=falling, nulls_last=True).to_numpy()]


def _holding(result: Result, query: str) -> np.ndarray:
    named = [
        bool(re.search(re.escape(query), result.given_name(c), re.I))
        for c in range(result.cluster_count)
    ]
    found = np.array([*named, False])[result.row_labels]
    # Ignoring case is slower, and means nothing for digits or Japanese.
    caseless = query.lower() == query.upper()
    pattern = query if caseless else "(?i)" + pl.escape_regex(query)
    for index, cells in enumerate(result.table.cells.iter_columns()):
        checkpoint(_("Searching"), index / result.table.cells.width)
        found |= cells.str.contains(pattern, literal=caseless).fill_null(False).to_numpy()
    return found
