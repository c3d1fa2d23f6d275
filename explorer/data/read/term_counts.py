"""Build the matrix and the table of a document file."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from explorer.arrays import Floats, Ints, Matrix, checked
from explorer.compiling import kernel
from explorer.data.options import Role
from explorer.data.table import Column, Kind, Table, Terms
from explorer.monitor import checkpoint
from explorer.notes.reading import Reading


def stack_rows(parts: list[tuple[Ints, Ints, Floats]], width: int) -> Matrix:
    """Join blocks of (row sizes, columns, values). A repeated column keeps its last non-zero.

    `parts` is emptied on the way, to free its memory.
    """
    from scipy.sparse import csr_array

    total = sum(len(values) for _, _, values in parts)
    bounds = np.zeros(sum(len(sizes) for sizes, _, _ in parts) + 1, np.int32)
    kind = np.result_type(np.float32, *{values.dtype for _, _, values in parts})
    columns, values = np.empty(total, np.int32), np.empty(total, kind)
    places = np.zeros(width, np.int32)
    row = 0
    parts.reverse()
    while parts:
        checkpoint()
        sizes, given_columns, given = parts.pop()
        sizes = checked(sizes, np.int32, (None,), (0, total))
        given = checked(given, kind.type, (int(sizes.sum()),))
        given_columns = checked(given_columns, np.int32, given.shape, (0, width - 1))
        _append(sizes, given_columns, given, bounds[row:], columns, values, places)
        row += len(sizes)
    used = bounds[-1]
    return csr_array((values[:used], columns[:used], bounds), shape=(row, width))


def compact(values: Floats) -> Floats:
    """A copy of the values. Counts, as they mostly are, lose nothing in half the room."""
    counts = np.array_equal(np.clip(values, 0, 1 << 24).round(), values)
    return values.astype(np.float32 if counts else np.float64)


@kernel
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
) -> Table:
    cells = {"id": pl.Series(ids).cast(pl.String)}
    columns = [Column("id", Kind.TEXT, Role.NAME, Reading.DOCUMENT_NAMES())]
    if classes is not None:
        cells["class"] = pl.Series(classes, dtype=pl.String)
        columns.append(Column("class", Kind.CATEGORY, Role.CLASS, Reading.KNOWN_CLASSES()))
    return Table(name, pl.DataFrame(cells), tuple(columns), terms)
