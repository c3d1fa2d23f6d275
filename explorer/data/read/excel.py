"""Workbooks, as grids of text."""

import io
import re
import zipfile
import zlib
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree import ElementTree

import numpy as np
import polars as pl

from explorer.data.limits import MAX_CELLS, check_size
from explorer.data.read.delimited import CellGrid
from explorer.errors import InputError
from explorer.isolated import Isolated
from explorer.language import N_, _
from explorer.monitor import checkpoint
from explorer.notes import Note
from explorer.notes.reading import Reading, on_lines
from explorer.wording import file_name, fill

if TYPE_CHECKING:
    from fastexcel import ExcelReader

# A sheet with fewer filled cells than this may be a cover or notes, so later ones are looked at.
_TABLE_CELLS = 30
# The reader holds the GIL and cannot be cancelled, so a larger file is read in a child process.
_APART_BYTES = 1_500_000
_READER = Isolated(__name__, N_("Reading"))
_DAY = 86_400_000  # milliseconds
_BOOK, _LINKS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]{1,3})([0-9]{1,9})"[^>/]*>')
_ROW_TAG = re.compile(rb'<(?:\w+:)?row [^>]*hidden="(?:1|true)"[^>]*>')
_MERGE = re.compile(rb'mergeCell ref="([A-Z]{1,3})([0-9]{1,9}):[A-Z]{1,3}([0-9]{1,9})"')
# The reader refuses a sheet with an error that it does not know, such as #SPILL!.
_NEWER_ERROR = re.compile(
    rb'(t="e"[^>]*>(?:[^<]|<(?!/?(?:\w+:)?[cv]\b))*<(?:\w+:)?v>)'
    rb"#(?!N/A|DIV/0|NAME|NULL|NUM|REF|VALUE)[^<]*"
)


@dataclass
class _Layout:
    """What an .xlsx sheet says beside its values, which the reader does not pass on."""

    hidden: set[int] = field(default_factory=set)  # lines
    merged: set[tuple[int, int, int]] = field(default_factory=set)  # column, first and last line
    newer_errors: bool = False


@dataclass(frozen=True)
class Sheet:
    name: str
    names: tuple[str, ...]  # of all the workbook's sheets
    grid: CellGrid
    first_column: int  # the reader leaves out an empty margin
    layout: _Layout

    def below(self, start: int) -> tuple[CellGrid, tuple[Note, ...]]:
        """The grid with merged cells filled down from row `start` on, and notes on those rows."""
        columns = self.grid.cells.get_columns()
        # A record that is merged across all its columns is one row.
        used = np.logical_or.reduce([column.is_not_null().to_numpy() for column in columns])
        sources: dict[int, dict[int, int]] = {}
        for column, first, last in self.layout.merged:
            index, rows = column - self.first_column, first + np.flatnonzero(used[first:last])
            if (
                first > start
                and len(rows)
                and 0 <= index < len(columns)
                and columns[index][first - 1]
            ):
                sources.setdefault(index, {}).update(dict.fromkeys(rows.tolist(), first - 1))
        for index, tops in sources.items():
            rows = np.arange(len(used))
            rows[list(tops)] = list(tops.values())
            columns[index] = columns[index].gather(rows)
        merged = sorted({top + 1 for tops in sources.values() for top in tops.values()})
        notes = (on_lines(Reading.MERGED_CELLS, merged),) if merged else ()
        return replace(self.grid, cells=pl.DataFrame(columns)), notes


def read_workbook(path: Path, sheet: str | None, rows: int | None, preferred: str | None) -> Sheet:
    """The chosen sheet, else the preferred one if it is there, else the first with a table."""
    if path.stat().st_size < _APART_BYTES:
        return read_here(path, sheet, rows, preferred)
    with closing(_READER):
        return _READER.call("read_here", path.resolve(), sheet, rows, preferred)


def read_here(path: Path, sheet: str | None, rows: int | None, preferred: str | None) -> Sheet:
    import fastexcel

    try:
        content, layouts = (
            _open_archive(path) if zipfile.is_zipfile(path) else (path.read_bytes(), {})
        )
        book = fastexcel.read_excel(content)
        names = tuple(book.sheet_names)
        if sheet is not None and sheet not in names:
            problem = _("{file} has no sheet {sheet:quoted}. Choose one of {names:names8}.")
            raise InputError(fill(problem, file=file_name(path), sheet=sheet, names=list(names)))
        sheet = sheet or (preferred if preferred in names else None)
        best: tuple[int, str, pl.DataFrame, int] = (-1, "", pl.DataFrame(), 0)
        for name in names if sheet is None else (sheet,):
            checkpoint(_("Reading"))
            cells, visible, margin = _load_sheet(book, name, rows)
            filled = cells.height * cells.width - sum(column.null_count() for column in cells)
            merit = (filled if cells.width > 1 else filled // 4) if visible else 0
            if merit > best[0]:
                best = (merit, name, cells, margin)
            if merit >= _TABLE_CELLS:
                break
    except (
        fastexcel.FastExcelError,
        UnicodeError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        ElementTree.ParseError,
        RuntimeError,  # An encrypted archive, or an unknown compression.
    ) as error:
        problem = _(
            "{file} is not a workbook that can be read: it may be damaged, protected by a "
            "password, or another kind of archive. Save it again as .xlsx or CSV."
        )
        raise InputError(fill(problem, file=file_name(path))) from error
    _merit, name, cells, margin = best
    if cells.is_empty():
        problem = _("{file} is empty on this sheet. Choose one that has rows of data.")
        raise InputError(fill(problem, file=file_name(path)))
    layout = layouts.get(name, _Layout())
    grid = CellGrid(cells, np.arange(1, cells.height + 1), hidden=frozenset(layout.hidden))
    return Sheet(name, names, grid, margin, layout)


def _open_archive(path: Path) -> tuple[bytes, dict[str, _Layout]]:
    """The workbook as the reader can take it, and its sheets' layouts by name."""
    with zipfile.ZipFile(path) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), unpacked=True)
        members = archive.namelist()
        layouts = {name: _scan(archive, name, path) for name in members if "worksheets/" in name}
        named = {}
        if {_BOOK, _LINKS} <= set(members):
            links = ElementTree.fromstring(archive.read(_LINKS))
            files = {link.get("Id"): link.get("Target", "").rpartition("/")[2] for link in links}
            by_file = {name.rpartition("/")[2]: layout for name, layout in layouts.items()}
            for sheet in ElementTree.fromstring(archive.read(_BOOK)).iterfind(".//{*}sheet"):
                link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
                named[sheet.get("name", "")] = by_file.get(files.get(link, ""), _Layout())
        if not any(layout.newer_errors for layout in layouts.values()):
            return path.read_bytes(), named
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as mended:
            for name in dict.fromkeys(members):
                checkpoint(_("Reading"))
                part = archive.read(name)
                mended.writestr(
                    name, _NEWER_ERROR.sub(rb"\1#N/A", part) if name in layouts else part
                )
        return content.getvalue(), named


def _scan(archive: zipfile.ZipFile, member: str, path: Path) -> _Layout:
    layout, letters, last_row = _Layout(), {b"A"}, 1
    with archive.open(member) as xml:
        block = b""
        while more := xml.read(1 << 18):
            checkpoint(_("Reading"))
            block = block[-10_000:] + more  # A cell may straddle two reads.
            if found := _FILLED_CELL.findall(block):
                letters.update(column for column, _row in found)
                last_row = max(last_row, int(found[-1][1]))
            hidden = b"".join(_ROW_TAG.findall(block)) if b"hidden=" in block else b""
            layout.hidden.update(map(int, re.findall(rb' r="([0-9]{1,9})"', hidden)))
            layout.merged.update((_index(c), int(a), int(b)) for c, a, b in _MERGE.findall(block))
            layout.newer_errors |= bool(_NEWER_ERROR.search(block))
    # The reader allocates a sheet's whole rectangle, so one far cell could exhaust memory.
    width = max(map(_index, letters)) + 1
    if last_row * width > MAX_CELLS // 4:
        problem = _(
            "A sheet of {file} spans {rows:,} rows and {width:,} columns, over the limit of "
            "{limit:,} cells. Clear stray cells, or save it as CSV."
        )
        raise InputError(
            fill(problem, file=file_name(path), rows=last_row, width=width, limit=MAX_CELLS // 4)
        )
    return layout


def _index(letters: bytes) -> int:
    """Column A is 0."""
    return sum(26**place * (letter - 64) for place, letter in enumerate(letters[::-1])) - 1


def _load_sheet(book: "ExcelReader", name: str, rows: int | None) -> tuple[pl.DataFrame, bool, int]:
    """The cells, whether the sheet is visible, and its first column that is used."""
    load = partial(book.load_sheet, name, header_row=None, skip_rows=0, n_rows=rows)
    sheet = load(dtypes="string")
    texts = sheet.to_polars()
    checkpoint(_("Reading"))
    # As text, numbers come rounded to nine decimals, so they are fetched as numbers too.
    numbers = load(dtypes="float").to_polars()
    durations = cache(lambda: load(dtypes="duration").to_polars())
    probe = cache(lambda row: load(skip_rows=row, n_rows=1).to_polars().dtypes)
    columns = []
    for index, (text, number) in enumerate(zip(texts, numbers, strict=True)):
        checkpoint(_("Reading"))
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        text = number.cast(pl.String).zip_with(rounded, text) if rounded.any() else text
        truths = (text.is_in(["true", "false"]) & number.is_not_null()).fill_null(False)
        text = text.str.to_uppercase().zip_with(truths, text) if truths.any() else text
        # A time or a duration comes as a date counted from 1900 or 1904. Only a cell that is
        # loaded alone tells which it is, so the longest speaks for its column.
        early = text.str.contains(r"^(?:18..|19[0-6].)-..-.. ..:..:").fill_null(False)
        if early.any():
            spans = durations().to_series(index).dt.total_milliseconds().set(~early, None)
            if (
                not (spans.abs() < _DAY).all()
                and probe(spans.abs().arg_max())[index] != pl.Duration
            ):
                spans = spans.set((spans.abs() >= _DAY).fill_null(False), None)
            timed = spans.is_not_null().arg_true()
            text = text.scatter(
                timed, pl.Series(list(map(_clock, spans.gather(timed))), dtype=pl.String)
            )
        columns.append(text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1").alias(str(index)))
    margin = sheet.selected_columns[0].absolute_index if columns else 0
    return pl.DataFrame(columns), sheet.visible == "visible", margin


def _clock(milliseconds: int) -> str:
    minutes, rest = divmod(abs(milliseconds), 60_000)
    text = f"{'-' * (milliseconds < 0)}{minutes // 60:02}:{minutes % 60:02}:{rest / 1000:06.3f}"
    return text.removesuffix(".000")
