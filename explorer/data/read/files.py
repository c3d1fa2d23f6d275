"""Open any file that the explorer reads."""

import re
from dataclasses import replace
from pathlib import Path

from explorer.data.infer.file_format import as_bayon
from explorer.data.infer.header import Header, find_header
from explorer.data.infer.separator import declared_separator, find_separator
from explorer.data.infer.table import assemble
from explorer.data.limits import check_size
from explorer.data.options import ReadOptions
from explorer.data.read.bayon import read_bayon
from explorer.data.read.delimited import HEAD_ROWS, split_text
from explorer.data.read.text import read_bytes, to_utf8
from explorer.data.table import Table
from explorer.errors import InputError
from explorer.wording import quoted

AUTOMATIC = ReadOptions()
_PREVIEW_BYTES = 1 << 20
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MARKUP = re.compile(rb'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\s*<(?i:\?xml|!doctype|html|table)')


def read_table(path: Path | str, options: ReadOptions = AUTOMATIC) -> Table:
    return _read_file(Path(path), options, None)


def read_like(path: Path | str, clustered: Table) -> Table:
    """New rows, read as the clustered ones were."""
    return read_table(path, ReadOptions(decimal=clustered.asked.decimal))


def preview_table(path: Path | str, options: ReadOptions, rows: int = 200) -> Table:
    """The first rows, read from the start of the file alone."""
    table = _read_file(Path(path), options, rows + HEAD_ROWS + max(0, options.header_row or 0))
    columns = tuple(
        column if column.numbers is None else replace(column, numbers=column.numbers[:rows])
        for column in table.columns
    )
    terms = table.terms and replace(table.terms, counts=table.terms.counts[:rows])
    return replace(table, cells=table.cells.head(rows), columns=columns, terms=terms)


def read_pasted(text: str, options: ReadOptions = AUTOMATIC) -> Table:
    """Cells copied from a spreadsheet, or any delimited text."""
    _check_options(options)
    check_size(len(text))
    data = text.lstrip("\ufeff").encode(errors="replace")
    return _read_text(data, "The pasted text", options, preview=False, title="Pasted cells")


def _check_options(options: ReadOptions) -> None:
    if options.separator is not None and not re.fullmatch(r'[^"\r\n\0]', options.separator):
        raise InputError(
            f"{quoted(options.separator)} cannot be the separator. "
            "Give one character, such as a comma, semicolon or tab."
        )
    if options.decimal not in (None, ".", ","):
        raise InputError("The decimal mark is a point or a comma. Choose one of them.")


def _read_file(path: Path, options: ReadOptions, rows: int | None) -> Table:
    _check_options(options)
    try:
        if path.is_dir():
            raise InputError(f"{path.name or path} is a folder. Open a file in it.")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not an ordinary file. Save the data to a file first.")
        check_size(path.stat().st_size)
        table = _read_by_content(path, options, rows)
    except FileNotFoundError as error:
        raise InputError(f"There is no file {path}. Check its name and folder.") from error
    except OSError as error:
        raise InputError(
            f"{path.name} could not be read: {error.strerror or error}. "
            "Check that you may open it and that no other program has locked it."
        ) from error
    return replace(table, path=path, asked=options)


def _read_by_content(path: Path, options: ReadOptions, rows: int | None) -> Table:
    with path.open("rb") as file:
        start = file.read(5)
    if start.startswith(_WORKBOOK_STARTS):
        from explorer.data.read.excel import read_workbook

        grid, sheet, sheets = read_workbook(path, options.sheet, rows)
        header = find_header(grid, options.header_row)
        table = assemble(grid, header, path.name, replace(options, sheet=sheet))
        notes = table.notes
        if len(sheets) > 1 and options.sheet is None:
            notes = (f"Read the sheet {quoted(sheet)}, one of {len(sheets)}.", *notes)
        return replace(table, sheets=sheets, notes=notes)
    if start.startswith(b"PAR1") and start[4:] < b" " and start[4:] not in b"\t\r\n":
        from explorer.data.read.parquet import read_parquet

        grid, names = read_parquet(path, rows)
        return assemble(grid, Header(None, 0, names), path.name, options)
    if path.suffix.lower() == ".mat":
        from explorer.data.read.cluto import read_cluto

        return read_cluto(path)

    data = read_bytes(path, None if rows is None else _PREVIEW_BYTES)
    if not data:
        raise InputError(f"{path.name} is empty. Open a file that has rows of data.")
    whole = rows is None or len(data) < _PREVIEW_BYTES
    data, encoding = to_utf8(data, options.encoding, path.name, whole=whole)
    if not whole:
        data = data[: max(data.rfind(b"\n"), data.rfind(b"\r")) + 1 or None]
    table = _read_text(data, path.name, options, preview=rows is not None, title=path.name)
    return replace(table, options=replace(table.options, encoding=encoding))


def _read_text(text: bytes, name: str, options: ReadOptions, *, preview: bool, title: str) -> Table:
    if not re.search(rb"\S", text):
        raise InputError(f"{name} is empty. Open a file that has rows of data.")
    if options.separator is None and _MARKUP.match(text):
        raise InputError(f"{name} holds JSON, XML or HTML, not a table. Save it as CSV or .xlsx.")
    if options.separator is None and options.header_row is None and (lines := as_bayon(text)):
        return replace(read_bayon(lines, title), asked=options)
    separator = options.separator or declared_separator(text) or find_separator(text)
    grid = split_text(text, separator)
    header = find_header(grid, options.header_row)
    return replace(assemble(grid, header, name, options, guess=preview), name=title)
