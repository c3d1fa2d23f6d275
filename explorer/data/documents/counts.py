"""Build the matrix and the table of a document file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numba import njit

from explorer.arrays import Floats, Ints, Matrix
from explorer.data.options import Role
from explorer.data.table import Column, Kind, Table, Terms
from explorer.monitor import checkpoint


def stack_rows(parts: list[tuple[Ints, Ints, Floats]], width: int) -> Matrix:
    """Join blocks of (row sizes, columns, values). A repeated column keeps its last non-zero.

    `parts` is emptied on the way, to free its memory.
    """
    from scipy.sparse import csr_array

    total = sum(len(values) for _, _, values in parts)
    bounds = np.zeros(sum(len(sizes) for sizes, _, _ in parts) + 1, np.int32)
    # Counts, as most values are, lose nothing in half the room.
    kind = np.float32 if all(map(_are_counts, parts)) else np.float64
    columns, values = np.empty(total, np.int32), np.empty(total, kind)
    places = np.zeros(width, np.int32)
    row = 0
    parts.reverse()
    while parts:
        checkpoint()
        part = parts.pop()
        _append(part[0].astype(np.int32), part[1], part[2], bounds[row:], columns, values, places)
        row += len(part[0])
    used = bounds[-1]
    return csr_array((values[:used], columns[:used], bounds), shape=(row, width))


def _are_counts(part: tuple[Ints, Ints, Floats]) -> bool:
    checkpoint()
    return np.array_equal(np.clip(part[2], 0, 1 << 24).round(), part[2])


@njit(nogil=True, cache=True)
def _append(
    sizes: Ints,
    given_columns: Ints,
    given_values: Floats,
    bounds: Ints,
    columns: Ints,
    values: Floats,
    places: Ints,
) -> None:
    source, used = 0, np.int64(bounds[0])
    for row in range(len(sizes)):
        for at in range(source, source + sizes[row]):
            column = given_columns[at]
            if given_values[at] != 0:
                if places[column] <= bounds[row]:
                    columns[used] = column
                    used += 1
                    places[column] = used
                values[places[column] - 1] = given_values[at]
        source += sizes[row]
        bounds[row + 1] = used


def document_table(
    name: str,
    terms: Terms,
    ids: Sequence[str] | pl.Series,
    classes: Sequence[str] | None = None,
    path: Path | None = None,
) -> Table:
    cells = {"id": pl.Series(ids).cast(pl.String)}
    columns = [Column("id", Kind.TEXT, Role.NAME, "names the documents")]
    if classes is not None:
        cells["class"] = pl.Series(classes, dtype=pl.String)
        columns.append(Column("class", Kind.CATEGORY, Role.CLASS, "holds the known classes"))
    return Table(name, pl.DataFrame(cells), tuple(columns), terms, path)
