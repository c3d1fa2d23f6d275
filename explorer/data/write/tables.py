"""CSV and Excel files that a spreadsheet opens safely."""

import io
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from explorer.data.infer.kinds import unique_names
from explorer.data.infer.spelling import MISSING
from explorer.data.table import Table
from explorer.data.write.atomic import atomic_write
from explorer.data.write.scratch import scratch_path
from explorer.errors import InputError
from explorer.language import _
from explorer.monitor import checkpoint
from explorer.parallel import blocks

# Japanese Excel also runs the full-width signs.
_FORMULA = r"^(?:\s*[-+=@－＋＝＠]|[\t\r])"
_HARMLESS = r"^ *(?:[-－]+|[-+－＋] ?[$€£¥￥\\]?[.,]?\d[\d.,．，'\s]*(?:[eE][-+]?\d+)?[%％€円]?) *$"
# At most the 15 digits that Excel keeps, and no leading zero for it to drop.
_PLAIN_NUMBER = r"^-?(?:(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?|[0-9](?:\.[0-9]+)?[eE][-+][0-9]{1,3})$"
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_576, 16_384, 32_767


def with_results(table: Table, results: pl.DataFrame) -> pl.DataFrame:
    """The table's cells, then the results. An input column whose name is taken is renamed."""
    taken = {name.casefold() for name in results.columns}
    names = table.cells.columns
    clashing = [name for name in names if name.casefold() in taken]
    fresh = unique_names([*names, *(f"{name} (input)" for name in clashing)])[len(names) :]
    return table.cells.rename(dict(zip(clashing, fresh, strict=True))).hstack(results)


def write_csv(path: Path | str, frame: pl.DataFrame) -> None:
    with atomic_write(path) as temporary, temporary.open("wb") as file:
        fill_csv(file, frame)


def fill_csv(file: BinaryIO, frame: pl.DataFrame) -> None:
    """UTF-8 with a byte-order mark. Text that would run as a formula gets a leading apostrophe."""
    names = pl.DataFrame([[name.rstrip()] for name in frame.columns], orient="col")
    frame = frame.rename({name: str(index) for index, name in enumerate(frame.columns)})
    size = max(100, 400_000 // max(1, frame.width))
    file.write("\ufeff".encode() + _csv_lines(names))
    for block in blocks(frame.height, size):
        checkpoint(_("Writing"), block.start / frame.height)
        file.write(_csv_lines(frame[block]))


def _csv_lines(frame: pl.DataFrame) -> bytes:
    frame = frame.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    text = pl.col(pl.String)
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)
    safe = frame.with_columns(
        pl.when(runs).then("'" + text).when(text != "").then(text).name.keep(),
        pl.col(pl.Float32, pl.Float64).fill_nan(None),
    )
    buffer = io.BytesIO()
    safe.write_csv(buffer, include_header=False, line_terminator="\r\n")
    return buffer.getvalue()


def write_xlsx(
    path: Path | str, sheets: Mapping[str, pl.DataFrame], source: Table | None = None
) -> None:
    """Numbers, and text that is a plain number, are stored as numbers; no cell is a formula.

    `source` is the table whose cells lead the first sheet.
    """
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    for frame in sheets.values():
        _check_fits_a_sheet(frame)
    titles = unique_names(re.sub(r"[\[\]:*?/\\']", "_", title)[:26] for title in sheets)
    as_text = _misread_by_excel(source) if source else set()
    with atomic_write(path) as temporary, scratch_path(temporary.parent) as scratch:
        scratch.mkdir(0o700)
        book = Workbook(temporary, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        bold = book.add_format({"bold": True})
        try:
            for title, frame in zip(titles, sheets.values(), strict=True):
                _fill_sheet(book.add_worksheet(title), frame, bold, as_text)
                as_text = set()
            book.close()
        except FileCreateError as error:
            raise error.args[0] from error
        finally:
            # The only public way to close these files would first finish a cancelled workbook.
            for sheet in book.worksheets():
                sheet.row_data_fh.close()


def _check_fits_a_sheet(frame: pl.DataFrame) -> None:
    if frame.height >= _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
        raise InputError(
            _(
                "An Excel sheet holds {rows:,} rows and {columns:,} columns, and this "
                "table is larger. Export it as CSV."
            ).format(rows=_SHEET_ROWS, columns=_SHEET_COLUMNS)
        )
    for column in frame:
        if column.dtype == pl.String and (column.str.len_chars() > _CELL_CHARACTERS).any():
            raise InputError(
                _(
                    "An Excel cell holds {most:,} characters, and a cell of this table "
                    "has more. Export it as CSV."
                ).format(most=_CELL_CHARACTERS)
            )


def _fill_sheet(sheet: Any, frame: pl.DataFrame, bold: Any, as_text: set[int]) -> None:
    sheet.freeze_panes(1, 0)
    for index, name in enumerate(frame.columns):
        sheet.set_column(index, index, min(40, max(10, len(name.encode()) + 2)))
        sheet.write_string(0, index, name.rstrip(), bold)
    numeric = [i not in as_text and _holds_numbers(column) for i, column in enumerate(frame)]
    for block in blocks(frame.height, max(1, 2000 // max(1, frame.width))):
        checkpoint(_("Writing"), block.start / frame.height)
        for row, cells in enumerate(frame[block].rows(), block.start + 1):
            for index, cell in enumerate(cells):
                if isinstance(cell, bool):
                    sheet.write_boolean(row, index, cell)
                elif cell is None or cell == "" or cell != cell:
                    continue
                elif numeric[index] and _is_number(cell):
                    sheet.write_number(row, index, float(cell))
                else:
                    sheet.write_string(row, index, str(cell))


def _misread_by_excel(table: Table) -> set[int]:
    """The places of the columns where a cell such as 4.987 was not read as that plain number."""
    return {
        place
        for place, (column, cells) in enumerate(zip(table.columns, table.cells, strict=True))
        if column.numbers is not None
        and (abs(cells.cast(pl.Float64, strict=False).to_numpy()) < abs(column.numbers) / 2).any()
    }


def _holds_numbers(column: pl.Series) -> bool:
    """One code with a leading zero makes a column text, and so do words: 1.10 may be a version."""
    if column.dtype != pl.String:
        return column.dtype.is_numeric()
    if column.str.contains(r"^(?:0[0-9]+|[0-9]{16,})$").any():
        return False
    words = column.str.contains(r"\p{L}") & ~column.str.contains(f"{_PLAIN_NUMBER}|{MISSING}")
    return 2 * words.sum() < len(column)


def _is_number(cell: Any) -> bool:
    plain = not isinstance(cell, str) or re.fullmatch(_PLAIN_NUMBER, cell)
    return bool(plain) and math.isfinite(float(cell))


def safe_file_name(text: str) -> str:
    """A name that is valid on Windows, macOS and Linux, and stays inside its folder."""
    name = re.sub(r'[<>:"/\\|?*\x00-\x1f\x7f]', "_", text)
    name = name.encode(errors="replace")[:120].decode(errors="ignore").strip(". ")
    reserved = re.match(r"(?i)(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]) *(\.|$)", name)
    return f"_{name}" if reserved or not name else name
