"""Read new rows as the clustered ones were read.

A table holds its cells as text beside their numbers, so how each column was written can be worked
out from it. A few new rows alone may not show that 4.987 is thousands, or where their names are.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, product

import numpy as np
import polars as pl

from explorer.arrays import Bools, Floats
from explorer.data.infer import numbers
from explorer.data.infer.decimal_mark import Numbers, read_numbers
from explorer.data.infer.header import Header, find_header
from explorer.data.infer.numbers import NumberColumn
from explorer.data.infer.spelling import name_key
from explorer.data.read.delimited import HEAD_ROWS, CellGrid
from explorer.data.read.records import records
from explorer.data.table import Column, Table
from explorer.monitor import checkpoint
from explorer.notes.reading import Reading

_EXAMPLES = 1000


@dataclass(frozen=True)
class _Notation:
    """How a column's numbers were written."""

    mark: str | None = None  # the decimal mark, if any cell showed it; the other groups digits
    unit: str = ""
    scale: float = 1.0  # 1000 if every cell was in 千円, and so none was multiplied out
    bare: bool = True  # whether some cells went without the unit
    example: str = ""
    plain: bool = False  # every cell is missing, or is its number as 1.5 is


class Clustered:
    """The table that new rows follow."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self._keyed = {name_key(column.name): column for column in table.columns}

    def column(self, name: str) -> Column | None:
        return self.table.by_name.get(name) or self._keyed.get(name_key(name))

    @cached_property
    def encoding(self) -> str | None:
        """Its code page, if it had one. Plain ASCII shows none."""
        encoding = self.table.options.encoding
        if encoding is None or encoding.startswith("utf"):
            return None
        cells, terms = self.table.cells, self.table.terms
        texts = [pl.Series([*cells.columns, *(terms.names if terms else ())]), *cells]
        shown = any(text.str.contains(r"[^\x00-\x7f]").any() for text in texts)
        return encoding if shown or self.table.asked.encoding else None

    def count_names(self, cells: Iterable[str | None]) -> int:
        return len({name_key(cell) for cell in cells if cell} & self._keyed.keys())

    def separator(self, text: bytes, guess: str) -> str:
        """Its own separator, unless the guess shows more of its names, as in an export."""

        def merit(mark: str) -> tuple[int, bool]:
            rows = [record.cells for record in islice(records(text, mark), HEAD_ROWS)]
            split = any(len(row) > 1 for row in rows) == (self.table.cells.width > 1)
            return max(map(self.count_names, rows)), split

        own = self.table.options.separator or guess
        return own if own == guess else max((own, guess), key=merit)

    def header(self, grid: CellGrid) -> Header:
        """The header that has most of its names."""
        counts = [self.count_names(row) for row in grid.cells[:HEAD_ROWS, :200].iter_rows()]
        asked = self.table.asked.header_row
        if not max(counts):
            return find_header(grid, None if self.table.options.header_row != 0 else 0)
        lines = grid.lines[np.flatnonzero(np.equal(counts, max(counts)))].tolist()
        if asked in lines:
            return find_header(grid, asked)
        headers = (find_header(grid, line) for line in (None, lines[0]))
        return max(headers, key=lambda header: self.count_names(header.names))

    def had_rows(self, cells: pl.DataFrame, names: list[str]) -> Bools:
        """Which of these rows were its data. Among fewer rows they may look like totals."""
        columns = zip(map(self.column, names), cells, strict=True)
        new = pl.DataFrame({column.name: texts for column, texts in columns if column})
        if new.is_empty():
            return np.zeros(cells.height, bool)
        return new.hash_rows().is_in(self.table.cells[new.columns].hash_rows().implode()).to_numpy()

    def numbers(self, cells: pl.DataFrame, names: list[str], separator: str | None) -> Numbers:
        # A workbook stores true numbers, whose marks say nothing of a text file's.
        alike = (separator is None) == (self.table.options.separator is None)
        columns = [self.column(name) for name in names]
        notations = {
            index: _notation(self.table.cells.get_column(column.name), column.numbers)
            for index, column in enumerate(columns)
            if column and column.numbers is not None
        }
        marks = Counter(each.mark for each in notations.values() if each.mark and alike)
        chosen = self.table.asked.decimal if alike or separator else None
        chosen = chosen or max(marks, key=marks.__getitem__, default=None)
        found = read_numbers(cells, names, chosen, separator)
        readings = list(found.readings)
        for index, column in enumerate(columns):
            checkpoint()
            own = readings[index]
            if column is None:
                continue
            if column.numbers is None:
                readings[index] = None
            elif own and notations[index].plain and _is_plain(own, column.numbers):
                own.may_be_code = False
            else:
                old = pl.DataFrame({"text": self.table.cells[column.name], "value": column.numbers})
                texts, notation = cells.to_series(index), notations[index]
                # Cells that it shares with the table, as an export does, were copied as text.
                if not (
                    alike
                    or texts.filter(texts.is_in(old["text"].implode())).str.contains("[.,]").any()
                ):
                    notation = replace(notation, mark=None)
                mark = notation.mark or (own.mark if own else found.decimal)
                readings[index] = _read(texts, notation, mark, old, column.numbers)
        return replace(found, readings=readings)


def _is_plain(column: NumberColumn, old_values: Floats) -> bool:
    """Such a column is spared a second reading, which takes 30 times as long in a wide table."""
    odd = len(column.odd_rows) or len(column.stray_rows) or column.mark != "."
    return not odd and not numbers.is_fill_value(column.values, old_values).any()


def _meanings(parts: pl.DataFrame) -> tuple[pl.Series, Floats]:
    """Each cell's unit and multiplier."""
    spelled = parts["unit"].fill_null("")
    meanings = {text: numbers.meaning(text) for text in ("", *spelled.unique())}
    units, factors = ({text: pair[part] for text, pair in meanings.items()} for part in (0, 1))
    return spelled.replace_strict(units), spelled.replace_strict(factors).to_numpy()


def _notation(cells: pl.Series, values: Floats) -> _Notation:
    """The notation under which most of these cells give these values."""
    plain, known = numbers.plain_numbers(cells), np.isfinite(values)
    kinds = (plain != values, (plain == values) & (plain != np.rint(plain)), plain == values)
    rows = np.concatenate([np.flatnonzero(known & kind)[:_EXAMPLES] for kind in kinds])
    if not len(rows):
        return _Notation()
    example = cells[int(rows[0])]
    if np.array_equal(plain, values, equal_nan=True):
        pointed = kinds[1].any() or cells.filter(known).str.contains(".", literal=True).any()
        return _Notation("." if pointed else None, example=example, plain=True)
    parts = numbers.take_apart(cells.gather(rows))
    digits, (units, factors) = parts["digits"].fill_null(""), _meanings(parts)

    def agreement(mark: str, scale: float) -> int:
        same = np.isclose(numbers.parse(digits, mark) * factors / scale, values[rows], 1e-9, 0)
        return int(np.count_nonzero(same & numbers.fits_mark(digits, mark)))

    scale, mark = max(product((factors[0], 1.0), ".,"), key=lambda pair: agreement(*pair[::-1]))
    marked = digits.str.contains("[.,]").any()
    bare = bool((parts["unit"] == "").any())
    return _Notation(mark if marked else None, str(units.max()), scale, bare, example)


def _read(
    cells: pl.Series, notation: _Notation, mark: str, old: pl.DataFrame, old_values: Floats
) -> NumberColumn:
    """A text that was seen means what it meant. The others have to follow the notation."""
    seen = cells.to_frame("text").join(
        old.filter(pl.col("text").is_in(cells.implode())).unique("text"),
        on="text",
        how="left",
        maintain_order="left",
    )["value"]
    rows, values = seen.is_null().arg_true().to_numpy(), seen.to_numpy(writable=True)
    column = NumberColumn(cells, values, mark=mark, may_be_code=False)
    if not len(rows):
        return column
    parts = numbers.take_apart(cells.gather(rows))
    digits, (units, factors) = parts["digits"].fill_null(""), _meanings(parts)
    with np.errstate(over="ignore"):
        fresh = numbers.parse(digits, mark) * factors / notation.scale
    is_number = np.isfinite(fresh)
    words = (digits == "").to_numpy() & ~parts["missing"].to_numpy()
    fills = numbers.is_fill_value(fresh, old_values)
    values[rows] = np.where(is_number & ~fills, fresh, np.nan)
    column.stray_rows = rows[words | fills]

    other_unit = ~units.is_in(["", notation.unit]).to_numpy()
    if notation.unit and not notation.bare:
        # 0.12 may be 12%, and beside 千円, 12 may be yen or thousands of them.
        unclear = notation.scale != 1 or (notation.unit == "%" and np.abs(fresh) <= 1)
        other_unit |= (parts["unit"] == "").to_numpy() & unclear & (fresh != 0)
    other_mark = ~numbers.fits_mark(digits, mark) & bool(notation.mark)
    for wording, wrong in ((Reading.OTHER_MARK, other_mark), (Reading.OTHER_UNIT, other_unit)):
        for row in rows[wrong & is_number][:1].tolist():
            column.problem = wording(example=cells[row], clustered=notation.example)
    if 2 * words.sum() > len(cells):
        column.problem = Reading.MIXED_WITH_TEXT(example=cells[int(rows[words][0])])
    return column
