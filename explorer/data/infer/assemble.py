"""From a grid of cells to a table: every line becomes data, the header or a listed skipped line."""

from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np
import polars as pl

from explorer.arrays import Bools, Ints
from explorer.data.infer.decimal_mark import Numbers, read_numbers
from explorer.data.infer.header import Header
from explorer.data.infer.kinds import SURPLUS_NAME, describe_columns, unique_names
from explorer.data.infer.new_rows import Clustered
from explorer.data.infer.non_data_rows import find_notes, repeated_headers
from explorer.data.infer.numbers import NumberColumn
from explorer.data.infer.skipped_lines import skipped_lines, skipped_notes, stray_notes
from explorer.data.infer.totals import find_totals
from explorer.data.limits import empty_file
from explorer.data.options import ReadOptions, Role
from explorer.data.read.delimited import CellGrid
from explorer.data.table import Column, Kind, Table
from explorer.errors import InputError
from explorer.language import _
from explorer.monitor import checkpoint
from explorer.notes import Note
from explorer.notes.reading import Reading, on_lines
from explorer.wording import fill


@dataclass
class _Body:
    """The rows that still count as data."""

    cells: pl.DataFrame
    rows: Ints  # in the grid
    surplus: pl.Series | None
    reasons: dict[int, Note]  # by row of the grid, for those set aside

    def keep(self, wanted: Bools) -> None:
        if not wanted.all():
            mask = pl.Series(wanted)
            self.cells, self.rows = self.cells.filter(mask), self.rows[wanted]
            self.surplus = None if self.surplus is None else self.surplus.filter(mask)

    def rejoin_prose(self) -> None:
        """Give a last column of words back what its unquoted commas cut off."""
        if self.surplus is None:
            return
        last = self.cells.to_series(-1)
        cut = self.surplus.str.contains(r"^ \D") & last.str.contains(r"\p{L}")
        if cut.any() and not last.cast(pl.Float64, strict=False).is_not_null().any():
            self.cells = self.cells.with_columns((last + "," + self.surplus).zip_with(cut, last))
            self.surplus = self.surplus.set(cut, "")

    def set_aside(self, reasons: dict[int, Note]) -> None:
        self.reasons |= {int(self.rows[row]): reason for row, reason in reasons.items()}
        wanted = np.ones(len(self.rows), bool)
        wanted[list(reasons)] = False
        self.keep(wanted)


def assemble(
    grid: CellGrid,
    header: Header,
    name: str,
    options: ReadOptions,
    clustered: Clustered | None = None,
    *,
    guess: bool = False,
) -> Table:
    """With `guess`, a decimal mark that cannot be told gets a note and not an error."""
    blank = _blank_rows(grid)
    if blank.all():
        raise empty_file(name)
    blank &= ~_unanswered(grid, header, blank)
    body, names = _body_of(grid, header, blank, clustered.table.cells.width if clustered else 0)
    if not len(body.rows):
        problem = _("{file} has column names but no rows. Open a file that has rows of data.")
        raise InputError(fill(problem, file=name))
    # An export calls a column that had no name "Column 1".
    unnamed = {"", "Column 1"} - ({"Column 1"} if "Column 2" in names else set())
    labelled = [text not in unnamed or not header.names for text in names]
    names = unique_names(text or f"Column {index + 1}" for index, text in enumerate(names))

    def read() -> Numbers:
        if clustered:
            return clustered.numbers(body.cells, names, grid.separator)
        return read_numbers(body.cells, names, options.decimal, grid.separator)

    # Each removal changes what the columns hold, so they are read again.
    numbers = read()
    for find_non_data in (partial(_notes, blank=blank), _totals) if grid.loose else ():
        non_data = find_non_data(body, numbers.readings)
        if non_data and clustered:
            for row in compress(
                list(non_data), clustered.had_rows(body.cells[list(non_data)], names)
            ):
                del non_data[row]
        if 0 < len(non_data) < len(body.rows):
            body.set_aside(non_data)
            numbers = read()
    readings = numbers.readings

    lines = grid.lines[body.rows]
    notes = [header.note] if header.note else []
    for doubt in sorted(numbers.doubts, key=lambda doubt: doubt.customary)[:3]:
        found = {"column": names[doubt.column], "example": doubt.example}
        if not (doubt.customary or guess):
            problem = _(
                "In column {column:quoted}, {example} may be a decimal or thousands. "
                "Choose the decimal mark, point or comma."
            )
            raise InputError(fill(problem, **found))
        decimal = doubt.mark in doubt.example
        notes.append((Reading.TAKEN_AS_DECIMAL if decimal else Reading.TAKEN_AS_THOUSANDS)(**found))

    cells = body.cells.rename(dict(zip(body.cells.columns, names, strict=True)))
    columns = describe_columns(cells, readings, labelled)
    notes += stray_notes(columns, readings, lines)
    if body.surplus is not None and (body.surplus != "").any():
        extra = unique_names([*names, SURPLUS_NAME])[-1]
        cells = cells.hstack([body.surplus.alias(extra)])
        columns += (Column(extra, Kind.TEXT, Role.IGNORED, Reading.SURPLUS()),)
        long = lines[(body.surplus != "").to_numpy()]
        notes.append(on_lines(Reading.LONG_ROWS, long))
    skipped = skipped_lines(grid, header, body.reasons, blank)
    header_line = 0 if header.row is None else int(grid.lines[header.row])
    return Table(
        name,
        cells,
        columns,
        asked=options,
        options=options.changed(
            format="table",
            separator=grid.separator,
            decimal=numbers.decimal,
            header_row=header_line,
        ),
        skipped=skipped,
        notes=(*skipped_notes(skipped), *notes),
    )


def _blank_rows(grid: CellGrid) -> Bools:
    rows = np.arange(grid.cells.height)
    for index in range(grid.cells.width):
        checkpoint()
        cells = grid.cells.to_series(index)
        if not index:
            # Comparisons are much quicker than a pattern, and rule out nearly every row.
            spaced = (cells < "!") | cells.str.starts_with("\u3000")
            rows = rows[spaced.fill_null(True).to_numpy()]
        rows = rows[_is_blank(cells.gather(rows))]
        if not len(rows):
            break
    if grid.surplus is not None:
        rows = rows[_is_blank(grid.surplus.gather(rows))]
    blank = np.zeros(grid.cells.height, bool)
    blank[rows] = grid.loose
    return blank


def _unanswered(grid: CellGrid, header: Header, blank: Bools) -> Bools:
    """Rows of separators alone are records too, where other records hold next to nothing.

    They get no cluster, but the export then stays line for line with the file.
    """
    found, filled = np.zeros_like(blank), header.start + np.flatnonzero(~blank[header.start :])
    if grid.separator is None or grid.cells.width < 10 or not len(filled):
        return found
    inner = slice(filled[0], filled[-1])
    found[inner] = blank[inner] & grid.cells.to_series(-1)[inner].is_not_null().to_numpy()
    if found.any():
        given = (grid.cells[inner] != "").fill_null(False)
        counts = given.sum_horizontal().to_numpy()
        # A title or a note stands alone in the first column.
        sparse = (counts > given.to_series(0).to_numpy()) & (5 * counts <= grid.cells.width)
        found &= np.count_nonzero(sparse) > 1
    return found


def _is_blank(cells: pl.Series) -> Bools:
    # Old Windows programs end a file with Ctrl-Z.
    return ~cells.str.contains(r"[^\s\x1a]").fill_null(False).to_numpy()


def _body_of(
    grid: CellGrid, header: Header, blank: Bools, expected_width: int
) -> tuple[_Body, list[str]]:
    cells = grid.cells.slice(header.start).fill_null("")
    extras = [] if grid.surplus is None else [grid.surplus.slice(header.start).fill_null("")]
    width = len(header.names) or header.width or cells.width
    extras = cells.get_columns()[width:] + extras
    surplus = None
    if extras:
        filled = pl.when(pl.all().str.strip_chars() != "").then(pl.all())
        joined = pl.concat_str(filled, separator=grid.separator or ",", ignore_nulls=True)
        surplus = pl.DataFrame(extras).select(joined).to_series()
    names = (header.names + [""] * width)[: min(width, cells.width)]
    body = _Body(cells[:, :width], np.arange(header.start, grid.cells.height), surplus, {})
    body.keep(~blank[header.start :])
    if grid.hidden and not (hidden := np.isin(grid.lines[body.rows], list(grid.hidden))).all():
        body.set_aside(dict.fromkeys(np.flatnonzero(hidden).tolist(), Reading.HIDDEN()))
    if grid.separator == ",":
        body.rejoin_prose()
    if grid.loose and len(body.rows):
        above = grid.cells[max(0, header.start - 5) : header.start].rows()
        body.set_aside(
            dict.fromkeys(repeated_headers(body.cells, above), Reading.REPEATED_HEADER())
        )

    # Margins and trailing separators make columns with neither name nor content.
    used = [
        index
        for index, column in enumerate(body.cells.get_columns())
        if names[index]
        or len(names) == expected_width
        or not (_is_blank(column.head(5)).all() and _is_blank(column).all())
    ] or [0]
    body.cells = body.cells[:, used]
    return body, [names[index] for index in used]


def _numeric(readings: list[NumberColumn | None]) -> dict[int, NumberColumn]:
    return {index: reading for index, reading in enumerate(readings) if reading}


def _notes(body: _Body, readings: list[NumberColumn | None], blank: Bools) -> dict[int, Note]:
    numeric = _numeric(readings)
    has_number = np.zeros(len(body.rows), bool)
    for reading in numeric.values():
        has_number |= np.isfinite(reading.values)
        if has_number.all():
            break
    return find_notes(body.cells, list(numeric), has_number, blank[body.rows - 1])


def _totals(body: _Body, readings: list[NumberColumn | None]) -> dict[int, Note]:
    numeric = _numeric(readings)
    numbers = {index: reading.values for index, reading in numeric.items()}
    strays = {index: reading.stray_rows for index, reading in numeric.items()}
    return dict.fromkeys(find_totals(body.cells, numbers, strays), Reading.TOTALS())
