"""The largest tables that are read. docs/tables.md states the same figures."""

from explorer.errors import InputError

MAX_FILE_BYTES = 2_000_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_ROWS = 20_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 200_000_000
MAX_CATEGORIES = 200  # of one column that is used as a feature


def check_shape(rows: int, columns: int) -> None:
    for count, limit, what in (
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(
                f"The table has more than {limit:,} {what}, which is the limit. "
                "Save a part of it and open that."
            )


def check_size(size: int, *, unpacked: bool = False) -> None:
    limit = MAX_UNPACKED_BYTES if unpacked else MAX_FILE_BYTES
    if size > limit:
        raise InputError(
            f"The file {'unpacks to' if unpacked else 'holds'} more than {limit / 1e9:g} GB, "
            "which is the limit. Save a part of it and open that."
        )
