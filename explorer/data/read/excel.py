"""Workbooks, as grids of text."""

import re
import zipfile
import zlib
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from explorer.data.limits import MAX_CELLS, check_size
from explorer.data.read.delimited import Grid
from explorer.errors import InputError
from explorer.isolated import Isolated
from explorer.monitor import checkpoint
from explorer.wording import listed, quoted

if TYPE_CHECKING:
    from fastexcel import ExcelReader

# A sheet with fewer filled cells than this may be a cover or notes, so later ones are looked at.
_TABLE_CELLS = 30
# The reader holds the GIL and cannot be cancelled, so a larger file is read in a child process.
_APART_BYTES = 1_500_000
_READER = Isolated(__name__, "Reading")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]{1,3})([0-9]{1,9})"[^>/]*>')


def read_workbook(
    path: Path, sheet: str | None, rows: int | None
) -> tuple[Grid, str, tuple[str, ...]]:
    """The chosen sheet, or the first that holds a table; its name; and the names of all."""
    if path.stat().st_size < _APART_BYTES:
        return read_here(path, sheet, rows)
    with closing(_READER):
        return _READER.call("read_here", path.resolve(), sheet, rows)


def read_here(path: Path, sheet: str | None, rows: int | None) -> tuple[Grid, str, tuple[str, ...]]:
    import fastexcel

    try:
        if zipfile.is_zipfile(path):
            _check_archive(path)
        book = fastexcel.read_excel(path.read_bytes())
        names = tuple(book.sheet_names)
        if sheet is not None and sheet not in names:
            raise InputError(
                f"{path.name} has no sheet {quoted(sheet)}. "
                f"Choose one of {listed([quoted(name) for name in names], 8)}."
            )
        best: tuple[int, str, pl.DataFrame] = (-1, "", pl.DataFrame())
        for name in names if sheet is None else (sheet,):
            checkpoint("Reading")
            cells, visible = _load_sheet(book, name, rows)
            filled = cells.height * cells.width - sum(column.null_count() for column in cells)
            merit = (filled if cells.width > 1 else filled // 4) if visible else 0
            if merit > best[0]:
                best = (merit, name, cells)
            if merit >= _TABLE_CELLS:
                break
    except (
        fastexcel.FastExcelError,
        UnicodeError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,  # An encrypted archive, or an unknown compression.
    ) as error:
        raise InputError(
            f"{path.name} is not a workbook that can be read: it may be damaged, protected by a "
            "password, or another kind of archive. Save it again as .xlsx or CSV."
        ) from error
    _, name, cells = best
    if cells.is_empty():
        raise InputError(f"{path.name} is empty on this sheet. Choose one that has rows of data.")
    return Grid(cells, np.arange(1, cells.height + 1)), name, names


def _check_archive(path: Path) -> None:
    """The reader allocates a sheet's whole rectangle, so one far cell could exhaust memory."""
    with zipfile.ZipFile(path) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), unpacked=True)
        for member in archive.infolist():
            if "worksheets/" not in member.filename:
                continue
            letters, last_row = {b"A"}, 1
            with archive.open(member) as xml:
                tail = b""
                while block := xml.read(1 << 18):
                    checkpoint("Reading")
                    if found := _FILLED_CELL.findall(tail + block):
                        letters.update(column for column, _ in found)
                        last_row = max(last_row, int(found[-1][1]))
                    tail = block[-100:]
            width = 0
            for letter in max(letters, key=lambda column: (len(column), column)):
                width = 26 * width + letter - ord("A") + 1
            if last_row * width > MAX_CELLS // 4:
                raise InputError(
                    f"A sheet of {path.name} spans {last_row:,} rows and {width:,} columns, over "
                    f"the limit of {MAX_CELLS // 4:,} cells. Clear stray cells, or save it as CSV."
                )


def _load_sheet(book: "ExcelReader", name: str, rows: int | None) -> tuple[pl.DataFrame, bool]:
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=rows, dtypes="string")
    texts = sheet.to_polars()
    checkpoint("Reading")
    # As text, numbers come rounded to nine decimals, so they are fetched as numbers too.
    numbers = book.load_sheet(
        name, header_row=None, skip_rows=0, n_rows=rows, dtypes="float"
    ).to_polars()
    columns = []
    for index, (text, number) in enumerate(zip(texts, numbers, strict=True)):
        checkpoint("Reading")
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        exact = number.cast(pl.String).zip_with(rounded, text) if rounded.any() else text
        columns.append(_as_excel_shows(exact, number).alias(str(index)))
    return pl.DataFrame(columns), sheet.visible == "visible"


def _as_excel_shows(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """The reader writes TRUE as true, and a time or a duration as a date counted from 1900."""
    truths = texts.is_in(["true", "false"]) & numbers.is_not_null()
    if truths.any():
        texts = texts.str.to_uppercase().zip_with(truths.fill_null(False), texts)
    texts = texts.str.replace(r"^1899-12-31 (\d\d:\d\d:\d\d)", "$1")
    texts = texts.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
    rows = texts.str.contains(r"^1900-01-\d\d \d\d:\d\d:\d\d$").arg_true()
    hours = [f"{24 * int(text[8:10]) + int(text[11:13])}{text[13:]}" for text in texts.gather(rows)]
    return texts.scatter(rows, hours) if hours else texts
