"""The largest tables that are read. docs/tables.md states the same figures."""

from explorer.errors import InputError
from explorer.language import _
from explorer.wording import fill

MAX_FILE_BYTES = 2_000_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_ROWS = 20_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 200_000_000
MAX_CATEGORIES = 200  # of one column that is used as a feature


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        _refuse(_("The table has more than {limit:,} columns, which is the limit."), MAX_COLUMNS)
    if rows > MAX_ROWS:
        _refuse(_("The table has more than {limit:,} rows, which is the limit."), MAX_ROWS)
    if rows * columns > MAX_CELLS:
        _refuse(_("The table has more than {limit:,} cells, which is the limit."), MAX_CELLS)


def check_size(size: int, *, unpacked: bool = False) -> None:
    if size > (limit := MAX_UNPACKED_BYTES if unpacked else MAX_FILE_BYTES):
        if unpacked:
            _refuse(
                _("The file unpacks to more than {limit:g} GB, which is the limit."), limit / 1e9
            )
        _refuse(_("The file holds more than {limit:g} GB, which is the limit."), limit / 1e9)


def _refuse(cause: str, limit: float) -> None:
    advice = _("{cause} Save a part of it and open that.")
    raise InputError(fill(advice, cause=fill(cause, limit=limit)))


def empty_file(name: str) -> InputError:
    return InputError(fill(_("{file} is empty. Open a file that has rows of data."), file=name))
