"""Whether a point or a comma is the decimal mark."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from explorer.data.numbers import Reading, scan_numbers
from explorer.monitor import checkpoint


@dataclass(frozen=True)
class Doubt:
    """A column of numbers such as 1,234, with nothing in the file to prove what they mean."""

    column: int
    example: str
    mark: str  # the decimal mark that was assumed
    customary: bool  # whether files with this separator are usually written so


@dataclass(frozen=True)
class Numbers:
    readings: list[Reading | None]  # per column
    decimal: str
    doubts: list[Doubt]


def read_numbers(
    cells: pl.DataFrame, names: Sequence[str], chosen: str | None, separator: str | None
) -> Numbers:
    """A column's own cells decide its mark; failing that, the other columns; then custom."""
    readings = scan_numbers(cells)
    numeric = {index: reading for index, reading in enumerate(readings) if reading}
    marks: dict[int, str] = {}
    doubts = []
    if not chosen and (separator == ";" or any(each.has_commas for each in numeric.values())):
        for index, reading in numeric.items():
            checkpoint()
            if reading.proven_mark:
                marks[index] = reading.proven_mark
        proven = set(marks.values())
        # Japan, China and Korea write the decimal point.
        asian = bool(re.search("[ぁ-鿿가-힣ｦ-ﾟ]", "".join([*names, *cells.row(0)])))
        for index, reading in numeric.items():
            if index not in marks and len(reading.marked):
                marks[index], sure = _likely_mark(reading, proven, separator, asian)
                if not sure:
                    customary = not reading.has_commas or separator in (",", ";", None)
                    doubts.append(Doubt(index, reading.marked[0], marks[index], customary))
    for index, reading in numeric.items():
        checkpoint()
        reading.convert(marks.get(index, chosen or "."))
    return Numbers(readings, chosen or max(".,", key=list(marks.values()).count), doubts)


def _likely_mark(
    reading: Reading, proven: set[str], separator: str | None, asian: bool
) -> tuple[str, bool]:
    """For a column whose every mark has three digits after it: the mark, and whether it is sure."""
    # Decimals would be padded to three places everywhere, or trimmed to fewer somewhere.
    marked = len(reading.marked)
    whole = len(reading.digits) - marked
    grouped = whole and (reading.marked.str.ends_with("0").any() or min(whole, marked) > 2)
    if len(proven) == 1:
        (mark,) = proven
        return mark, True
    if not reading.has_commas:
        return ("," if grouped and separator == ";" else "."), False
    if grouped or asian or reading.unit in ("$", "¥", "£"):
        return ".", True
    return ("," if separator == ";" else "."), False
