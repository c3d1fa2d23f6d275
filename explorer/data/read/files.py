"""Open any file that the explorer reads."""

import re
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path

from explorer.data.infer.assemble import assemble
from explorer.data.infer.file_format import Guess, as_bayon, guess_format, has_pairs
from explorer.data.infer.header import Header, find_header
from explorer.data.infer.new_rows import Clustered
from explorer.data.infer.separator import declared_separator, find_separator
from explorer.data.limits import check_size, empty_file
from explorer.data.options import ReadOptions
from explorer.data.read.delimited import HEAD_ROWS, CellGrid, split_text
from explorer.data.read.text import Text, decode, read_bytes
from explorer.data.table import Table
from explorer.errors import InputError
from explorer.language import _
from explorer.notes.reading import Reading
from explorer.wording import file_name, fill

AUTOMATIC = ReadOptions()
_PREVIEW_BYTES = 1 << 20
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MARKUP = re.compile(rb'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\s*<(?i:\?xml|!doctype|html|table)')


def read_table(path: Path | str, options: ReadOptions = AUTOMATIC) -> Table:
    return _Reader(options).file(Path(path))


def read_like(path: Path | str, clustered: Table) -> Table:
    """New rows, read as the clustered ones were."""
    return _Reader(AUTOMATIC, clustered=Clustered(clustered)).file(Path(path))


def preview_table(path: Path | str, options: ReadOptions, rows: int = 200) -> Table:
    """The first rows, read from the start of the file alone."""
    table = _Reader(options, rows + HEAD_ROWS + max(0, options.header_row or 0)).file(Path(path))
    columns = tuple(
        column if column.numbers is None else replace(column, numbers=column.numbers[:rows])
        for column in table.columns
    )
    terms = table.terms and replace(table.terms, counts=table.terms.counts[:rows])
    return replace(table, cells=table.cells.head(rows), columns=columns, terms=terms)


def read_pasted(text: str, options: ReadOptions = AUTOMATIC) -> Table:
    """Cells copied from a spreadsheet, or any delimited text."""
    check_size(len(text))
    data = text.lstrip("\ufeff").encode(errors="replace")
    return replace(_Reader(options).text(data, _("The pasted text")), name=_("Pasted cells"))


@dataclass(frozen=True)
class _Reader:
    options: ReadOptions
    rows: int | None = None  # the most that a preview needs
    clustered: Clustered | None = None

    def __post_init__(self) -> None:
        separator = self.options.separator
        if separator is not None and not re.fullmatch(r'[^"\r\n\0]', separator):
            problem = _(
                "{separator:quoted} cannot be the separator. Give one character, such as a comma, "
                "semicolon or tab."
            )
            raise InputError(fill(problem, separator=separator))

    def file(self, path: Path) -> Table:
        name = file_name(path)
        try:
            if path.is_dir():
                problem = _("{file} is a folder. Open a file in it.")
                raise InputError(fill(problem, file=name or path))
            if path.exists() and not path.is_file():
                problem = _("{file} is not an ordinary file. Save the data to a file first.")
                raise InputError(fill(problem, file=path))
            check_size(path.stat().st_size)
            table = self._by_content(path, name)
        except FileNotFoundError as error:
            problem = _("There is no file {file}. Check its name and folder.")
            raise InputError(fill(problem, file=path)) from error
        except OSError as error:
            name = file_name(Path(error.filename or path))
            problem = _(
                "{file} could not be read: {cause}. Check that you may open it and that no other "
                "program has locked it."
            )
            raise InputError(fill(problem, file=name, cause=error.strerror or error)) from error
        return replace(table, path=path, asked=self.options)

    def _by_content(self, path: Path, name: str) -> Table:
        with path.open("rb") as file:
            start = file.read(5)
        workbook = start.startswith(_WORKBOOK_STARTS)
        parquet = start.startswith(b"PAR1") and start[4:] < b" " and start[4:] not in b"\t\r\n"
        if (workbook or parquet) and self.options.format not in (None, "table"):
            problem = _("{file} is not a text file, so its format can only be table.")
            raise InputError(fill(problem, file=name))
        if workbook:
            return self._workbook(path, name)
        if parquet:
            from explorer.data.read.parquet import read_parquet

            grid, names = read_parquet(path, self.rows)
            return assemble(grid, Header(None, 0, names), name, self.options, self.clustered)
        text = self._decoded(path, whole=self.rows is None)
        return _with_encoding(self.text(text.utf8, name, path), text)

    def _decoded(self, path: Path, *, whole: bool = True) -> Text:
        data = read_bytes(path, None if whole else _PREVIEW_BYTES)
        whole = whole or len(data) < _PREVIEW_BYTES
        expected = self.clustered.encoding if self.clustered else None
        text = decode(data, file_name(path), self.options.encoding, expected, whole=whole)
        end = None if whole else max(text.utf8.rfind(b"\n"), text.utf8.rfind(b"\r")) + 1 or None
        return Text(text.utf8[:end], text.encoding)

    def _workbook(self, path: Path, name: str) -> Table:
        from explorer.data.read.excel import read_workbook

        old = self.clustered.table if self.clustered else None
        sheet = read_workbook(
            path, self.options.sheet, self.rows, old.options.sheet if old else None
        )
        header = self._header(sheet.grid)
        grid, notes = sheet.below(header.start)
        options = self.options.changed(sheet=sheet.name)
        table = assemble(grid, header, name, options, self.clustered)
        if len(sheet.names) > 1 and self.options.sheet is None:
            # An export of ours has sheets of its own.
            if old and old.asked.sheet not in (None, sheet.name) and "cluster" not in table.by_name:
                problem = _(
                    "{file} has no sheet {sheet:quoted}, which was the one clustered. Give the "
                    "new rows' sheet that name, or save it alone."
                )
                raise InputError(fill(problem, file=name, sheet=old.asked.sheet))
            notes = (Reading.SHEET(sheet=sheet.name, sheets=len(sheet.names)), *notes)
        return replace(table, sheets=sheet.names, notes=(*notes, *table.notes))

    def text(self, text: bytes, name: str, path: Path | None = None) -> Table:
        if not re.search(rb"\S", text):
            raise empty_file(name)
        guess = self._format(text, path)
        if guess.format == "bayon":
            from explorer.data.read.bayon import read_bayon  # It loads Numba.

            table = read_bayon(as_bayon(text), name)
        elif guess.format == "cluto":
            table = self._matrix(text, name, path)
        else:
            table = self._table(text, name)
        notes = (guess.doubt, *table.notes) if guess.doubt else table.notes
        options = table.options.changed(format=guess.format)
        return replace(table, asked=self.options, options=options, notes=notes)

    def _format(self, text: bytes, path: Path | None) -> Guess:
        options, old = self.options, self.clustered and self.clustered.table
        if options.format or options.separator or options.header_row is not None:
            return Guess(options.format or "table")
        if path and path.name.lower().endswith((".mat", ".mat.gz")):
            return Guess("cluto")
        guess = guess_format(text)
        if not old:
            return guess
        if old.terms is None:
            # Documents may join the clusters of a text column.
            documents = old.options.header_row != 0 and not guess.doubt and guess.format != "table"
            return guess if documents else Guess("table")
        return Guess("bayon" if guess.format == "table" and has_pairs(text) else guess.format)

    def _table(self, text: bytes, name: str) -> Table:
        if self.options.separator is None and _MARKUP.match(text):
            problem = _("{file} holds JSON, XML or HTML, not a table. Save it as CSV or .xlsx.")
            raise InputError(fill(problem, file=name))
        separator = self.options.separator or declared_separator(text) or find_separator(text)
        if self.clustered:
            separator = self.clustered.separator(text, separator)
        grid = split_text(text, separator)
        header, preview = self._header(grid), self.rows is not None
        return assemble(grid, header, name, self.options, self.clustered, guess=preview)

    def _header(self, grid: CellGrid) -> Header:
        if self.clustered:
            return self.clustered.header(grid)
        return find_header(grid, self.options.header_row)

    def _matrix(self, text: bytes, name: str, path: Path | None) -> Table:
        from explorer.data.read.cluto import label_files, read_cluto

        if path and self.rows is not None:
            text = self._decoded(path).utf8  # Its first line is checked against the whole.
        files = label_files(path) if path else {}
        texts = {suffix: self._decoded(file) for suffix, file in files.items()}
        labels = {suffix: (file_name(file), texts[suffix].utf8) for suffix, file in files.items()}
        table = read_cluto(text, name, labels)
        old = self.clustered and self.clustered.table.terms
        if (
            old
            and table.terms
            and "clabel" not in files
            and len(old.names) == len(table.terms.names)
        ):
            table = replace(table, terms=replace(table.terms, names=old.names))
        return reduce(_with_encoding, texts.values(), table)


def _with_encoding(table: Table, text: Text) -> Table:
    """Of a matrix and its label files, one that is not UTF-8 gives the table its encoding."""
    encoding = text.encoding if text.notes else table.options.encoding or text.encoding
    options = table.options.changed(encoding=encoding)
    return replace(table, options=options, notes=(*text.notes, *table.notes))
