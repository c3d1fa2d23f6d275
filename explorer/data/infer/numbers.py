"""Columns of text read as numbers, from all their rows."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from explorer.arrays import Bools, Floats, Ints
from explorer.data.infer import spelling
from explorer.data.infer.spelling import Shape, fold_all, shape_of
from explorer.language import _
from explorer.monitor import checkpoint
from explorer.notes import Note
from explorer.notes.reading import Reading
from explorer.parallel import blocks, parallel_map

_POINT = rf"^[-+]?{spelling.WITH_POINT}$"
_COMMA = rf"^[-+]?{spelling.WITH_COMMA}$"
_MULTIPLIERS = {"百万": 1e6, "千": 1e3, "万": 1e4, "億": 1e8, "兆": 1e12}
_LETTER_MULTIPLIERS = {"k": 1e3, "K": 1e3, "M": 1e6, "bn": 1e9}
_SAME_UNITS = {"\\": "¥", "円": "¥", "JPY": "¥", "yen": "¥", "才": "歳", "㎏": "kg", "㎝": "cm"}
_FILL_VALUES = (-999, -999.9, -999.99, -9999, -9999.9, -99999)
_NOTHING = (Shape.BLANK, Shape.MISSING)
_NO_ROWS = np.empty(0, np.int64)


@dataclass(eq=False)
class NumberColumn:
    """A column that holds numbers. Cells that are not plain, as 1.5 is, are called odd."""

    cells: pl.Series
    values: Floats  # NaN where missing; odd cells are filled in by `convert`
    odd_rows: Ints = field(default_factory=lambda: _NO_ROWS)  # those that hold a number
    odd_digits: pl.Series | None = None  # their signs, digits and marks
    multipliers: Floats | float = 1.0
    stray_rows: Ints = field(default_factory=lambda: _NO_ROWS)  # words, read as missing
    unit: str = ""
    problem: Note | None = None  # why the column cannot be used as numbers after all
    mark: str = "."
    may_be_code: bool = True

    @cached_property
    def digits(self) -> pl.Series:
        """The numbers as text, with their marks: the plain cells, then the odd ones."""
        plain = self.cells.filter(pl.Series(np.isfinite(self.values)))
        return plain if self.odd_digits is None else pl.concat([plain, self.odd_digits])

    @cached_property
    def has_commas(self) -> bool:
        return self.odd_digits is not None and bool(self.odd_digits.str.contains(r",|\..*\.").any())

    def proven_mark(self) -> str | None:
        """The decimal mark, if some cells can be read in only one way, as 0,435 can."""
        for early in (True, False):
            cells = self.digits.gather_every(len(self.digits) // 1000 + 1) if early else self.marked
            point, comma = cells.str.contains(_POINT), cells.str.contains(_COMMA)
            points, commas = int((point & ~comma).sum()), int((comma & ~point).sum())
            if points + commas:
                return "." if points >= commas else ","
        return None

    @cached_property
    def marked(self) -> pl.Series:
        return self.digits.filter(self.digits.str.contains("[.,]"))

    def convert(self, mark: str) -> None:
        """Fill in the values. `mark` settles the cells that can be read in two ways."""
        self.mark = mark
        if mark == ",":
            rows = np.flatnonzero(np.isfinite(self.values))
            self.values[rows] = parse(self.cells.gather(rows), mark)
        if self.odd_digits is not None:
            with np.errstate(over="ignore"):
                self.values[self.odd_rows] = parse(self.odd_digits, mark) * self.multipliers
        self.values[np.isinf(self.values)] = np.nan
        if np.fmin.reduce(self.values) in _FILL_VALUES:
            rows = np.flatnonzero(is_fill_value(self.values, self.values))
            self.values[rows] = np.nan
            self.stray_rows = np.union1d(self.stray_rows, rows)


def is_fill_value(values: Floats, column: Floats) -> Bools:
    """Loggers and statistics programs write -999 for no value, far from any real one."""
    lowest = np.fmin.reduce(values)
    if lowest in _FILL_VALUES:
        others = column[np.isfinite(column) & (column != lowest)]
        if len(others) and lowest / 10 < others.min() and others.max() < -lowest:
            return values == lowest
    return np.zeros(len(values), bool)


def is_whole(values: Floats) -> bool:
    return not any(np.any(np.abs(part - np.rint(part)) > 0) for part in (values[:50], values))


def fits_mark(digits: pl.Series, mark: str) -> Bools:
    return digits.str.contains(_COMMA if mark == "," else _POINT).to_numpy()


def parse(digits: pl.Series, mark: str) -> Floats:
    def read(text: pl.Series, mark: str) -> Floats:
        for grouping in " '." if mark == "," else " ',":
            if text.str.contains(grouping, literal=True).any():
                text = text.str.replace_all(grouping, "", literal=True)
        text = text.str.replace(",", ".", literal=True) if mark == "," else text
        return text.cast(pl.Float64, strict=False).to_numpy(writable=True)

    values = np.empty(len(digits))
    for block in blocks(len(digits), 100_000):
        checkpoint()
        text = digits[block]
        values[block] = read(text, mark)
        if (other := ~fits_mark(text, mark)).any():
            values[block][other] = read(text.filter(other), "." if mark == "," else ",")
    return values


def scan_numbers(cells: pl.DataFrame) -> list[NumberColumn | None]:
    """Per column its numbers, or None if it is not a column of numbers."""
    if cells.height > 50_000:
        return parallel_map(_read_long_column, cells.get_columns(), _("Reading numbers"))
    # A call for each column would take longer than the work.
    readings: list[NumberColumn | None] = []
    columns = cells.get_columns()
    for group in blocks(cells.width, 1 + 500_000 // cells.height):
        plain = plain_numbers(pl.concat(columns[group], rechunk=True)).reshape(-1, cells.height)
        readings += map(_read_column, columns[group], plain)
    return readings


def plain_numbers(cells: pl.Series) -> Floats:
    values = np.empty(len(cells))
    start = 0
    for chunk in cells.get_chunks():
        for block in blocks(len(chunk), 500_000):
            checkpoint()
            part = chunk[block].cast(pl.Float64, strict=False).to_numpy()
            values[start : start + len(part)] = part
            start += len(part)
    return values


def _read_long_column(cells: pl.Series) -> NumberColumn | None:
    return None if _is_surely_text(cells) else _read_column(cells, plain_numbers(cells))


def _read_column(cells: pl.Series, values: Floats) -> NumberColumn | None:
    checkpoint()
    rows = np.flatnonzero(~np.isfinite(values))
    if not len(rows):
        return NumberColumn(cells, values)
    if 2 * len(rows) > len(values) and _is_surely_text(cells):
        return None
    values[rows] = np.nan
    plain_count = len(values) - len(rows)
    spellings = cells.gather(rows).unique() if 2 * len(rows) < len(values) else None
    if spellings is not None and all(shape_of(text) in _NOTHING for text in spellings):
        return NumberColumn(cells, values)
    parts = take_apart(cells.gather(rows))
    is_number = parts["digits"].is_not_null().to_numpy()
    is_stray = ~is_number & ~parts["missing"].to_numpy()
    reading = NumberColumn(cells, values, stray_rows=rows[is_stray])
    if is_number.any():
        _add_odd_numbers(reading, rows[is_number], parts.filter(pl.Series(is_number)), plain_count)
    count = plain_count + int(is_number.sum())
    strays = rows[is_stray]
    if count and _strays_are_few(reading, strays, count):
        return reading
    if 2 * count < len(strays) or not count:
        return None
    reading.problem = Reading.MIXED_WITH_TEXT(example=cells[int(strays[0])][:200])
    return reading


def _is_surely_text(cells: pl.Series) -> bool:
    """Spares a column of words the full reading. The golden ratio samples without a period."""
    rows = np.unique((np.arange(60) * 0.6180339887 % 1 * len(cells)).astype(np.int64))
    shapes = Counter(map(shape_of, cells.gather(rows).to_list()))
    words = shapes[Shape.WORD] + shapes[Shape.DATE]
    return not shapes[Shape.NUMBER] + shapes[Shape.AMOUNT] and 2 * words > len(rows)


def take_apart(cells: pl.Series) -> pl.DataFrame:
    """Per cell: its signed digits or null, its unit, and whether it spells a missing value."""
    return pl.concat(_take_block_apart(cells[block]) for block in blocks(len(cells), 30_000))


def _take_block_apart(cells: pl.Series) -> pl.DataFrame:
    checkpoint()
    unit = pl.Series([""]).new_from_index(0, len(cells))
    if cells.str.contains("^-?[0-9]+,[0-9]+$").all():
        return pl.DataFrame({"digits": cells, "unit": unit, "missing": np.zeros(len(cells), bool)})
    digits = text = fold_all(cells)
    missing = text.str.contains(spelling.MISSING)
    if missing.all():
        digits = text.clear(len(text))
    elif not (bare := text.str.contains(f"{_POINT}|{_COMMA}")).all():
        digits = text.set(~bare, None)
        if len(rows := (~bare & ~missing).arg_true()):
            dressed = _undress(text.gather(rows))
            digits, unit = (
                digits.scatter(rows, dressed["digits"]),
                unit.scatter(rows, dressed["unit"]),
            )
    return pl.DataFrame({"digits": digits, "unit": unit, "missing": missing})


def _undress(text: pl.Series) -> pl.DataFrame:
    parts = text.str.extract_groups(spelling.NUMBER).struct.unnest()
    signs = pl.concat_str("sign", "inner", "end")
    return parts.select(
        digits=pl.when(signs.is_in(["", "+"]))
        .then("digits")
        .when(signs.is_in(["-", "▲", "△", "()"]))
        .then("-" + pl.col("digits")),
        unit=pl.concat_str("currency", "unit", ignore_nulls=True),
    )


def _add_odd_numbers(
    reading: NumberColumn, rows: Ints, parts: pl.DataFrame, plain_count: int
) -> None:
    """Keep the cells that share the column's unit. A cell in another unit is a stray."""
    spellings = dict(parts["unit"].value_counts().rows())
    meanings = {text: meaning(text) for text in spellings}
    units: Counter[str] = Counter()
    for text, count in spellings.items():
        units[meanings[text][0]] += count
    bare = units.pop("", 0) + plain_count
    reading.unit = max(sorted(units), key=units.__getitem__, default="")
    if units.total() - units[reading.unit] > 0.1 * (units.total() + bare):
        reading.problem = Reading.MIXED_UNITS(units=tuple(sorted(units)))
    # Among bare numbers, 170cm is one of them, but 12% or 500g need not be.
    if units and bare > units.total() and not _fits_among_bare(reading, parts):
        reading.unit = ""

    kept = [text for text, (unit, _) in meanings.items() if unit in ("", reading.unit)]
    keep = parts["unit"].is_in(kept)
    parts = parts.filter(keep)
    reading.odd_rows, reading.odd_digits = rows[keep.to_numpy()], parts["digits"]
    reading.stray_rows = np.union1d(reading.stray_rows, rows[~keep.to_numpy()])
    factors = {text: meanings[text][1] for text in kept}
    if len(set(factors.values()) | ({1.0} if plain_count else set())) > 1:
        reading.multipliers = parts["unit"].replace_strict(factors).to_numpy()
    if reading.unit == "%" and not (np.abs(reading.values) > 1).any():  # 0.12 beside 12%
        fractions = np.flatnonzero(np.abs(reading.values) > 0)
        reading.values[fractions] = np.nan
        reading.stray_rows = np.union1d(reading.stray_rows, fractions)


def _fits_among_bare(reading: NumberColumn, parts: pl.DataFrame) -> bool:
    if reading.unit in ("$", "¥", "€", "£"):
        return True
    sizes = np.abs(parse(parts["digits"], "."))
    dressed = (parts["unit"] != "").to_numpy()
    bare = np.abs(np.concatenate([reading.values, sizes[~dressed]]))
    low, high = np.nanmin(bare), np.nanmax(bare)
    return bool(low / 2 <= sizes[dressed].min() and sizes[dressed].max() / 2 <= high)


def meaning(unit: str) -> tuple[str, float]:
    """万円 is ten thousand yen."""
    for word, factor in _MULTIPLIERS.items():
        if word in unit:
            return meaning(unit.replace(word, ""))[0], factor
    if scaled := re.fullmatch(r"(\W?)(k|K|M|bn)", unit):
        return meaning(scaled[1])[0], _LETTER_MULTIPLIERS[scaled[2]]
    return _SAME_UNITS.get(unit, unit), 1.0


def _strays_are_few(reading: NumberColumn, rows: Ints, numbers: int) -> bool:
    if not len(rows):
        return True
    words = reading.cells.gather(rows)
    # The answers to a multiple-choice question: 1,3 beside 2,4,5.
    if reading.has_commas and words.str.contains(r"^[0-9]{1,2}(, ?[0-9]{1,2}){2,}$").any():
        return False
    if 9 * len(rows) <= numbers or (len(rows) <= 2 and numbers > len(rows)):
        return True
    # A measurement with a few marks of its own, such as "<0.5", has many different values.
    varied = reading.digits.n_unique() >= min(10, max(4, numbers))
    return varied and (4 * len(rows) <= numbers or words.n_unique() <= 3)
