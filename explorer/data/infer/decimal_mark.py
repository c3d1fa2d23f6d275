"""Whether a point or a comma is the decimal mark."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from explorer.data.infer.numbers import NumberColumn, scan_numbers
from explorer.monitor import checkpoint
from explorer.notes.reading import Reading


@dataclass(frozen=True)
class Doubt:
    """A column of numbers such as 1,234, with nothing in the file to prove what they mean."""

    column: int
    example: str
    mark: str  # the decimal mark that was assumed
    customary: bool  # whether files with this separator are usually written so


@dataclass(frozen=True)
class Numbers:
    readings: list[NumberColumn | None]  # per column
    decimal: str
    doubts: list[Doubt]


def read_numbers(
    cells: pl.DataFrame, names: Sequence[str], chosen: str | None, separator: str | None
) -> Numbers:
    """A column's own cells decide its mark; failing that, the other columns; then custom."""
    readings = scan_numbers(cells)
    numeric = {index: reading for index, reading in enumerate(readings) if reading}
    for reading in numeric.values():
        if not chosen and separator in (",", None) and _holds_answers(reading):
            reading.problem = Reading.MIXED_WITH_LISTS(example=reading.marked[0])
    marks: dict[int, str] = {}
    doubts = []
    # Between commas or spaces, and in a workbook, a lone point is a decimal point.
    foreign = separator not in (",", " ", None)
    if not chosen and (foreign or any(each.has_commas for each in numeric.values())):
        for index, reading in numeric.items():
            checkpoint()
            if not reading.problem and (mark := reading.proven_mark()):
                # One mistyped 2,5 does not turn a column of 1.234 into thousands.
                typo = mark == "," and separator != ";" and _mostly_points(reading)
                marks[index] = "." if typo else mark
        proven = set(marks.values())
        # Japan, China and Korea write the decimal point.
        asian = bool(re.search("[ぁ-鿿가-힣ｦ-ﾟ]", "".join([*names, *cells.row(0)])))
        for index, reading in numeric.items():
            if index not in marks and not reading.problem and len(reading.marked):
                marks[index], belief = _likely_mark(reading, proven, separator, asian)
                if belief != "sure":
                    example = reading.marked[0]
                    doubts.append(Doubt(index, example, marks[index], belief == "custom"))
    for index, reading in numeric.items():
        checkpoint()
        reading.convert(marks.get(index, chosen or "."))
    return Numbers(readings, chosen or max(".,", key=list(marks.values()).count), doubts)


def _holds_answers(reading: NumberColumn) -> bool:
    """A multiple-choice question: 1,3 and 2,4 rise, as decimals would not always do."""
    if not (reading.has_commas and reading.digits.str.contains("^[1-9](,[1-9])?$").all()):
        return False
    pairs = [text.split(",") for text in reading.marked.unique()]
    return all(a < b for a, b in pairs) and any(b != "5" for _, b in pairs)


def _mostly_points(reading: NumberColumn) -> bool:
    if reading.marked.str.contains(r"\..*[.,]").any():
        return False
    return 2 * reading.marked.str.contains(",", literal=True).sum() < len(reading.marked)


def _likely_mark(
    reading: NumberColumn, proven: set[str], separator: str | None, asian: bool
) -> tuple[str, Literal["sure", "custom", "guess"]]:
    """For a column whose every mark has three digits after it."""
    # Decimals would be padded to three places everywhere, or trimmed to fewer somewhere.
    marked = len(reading.marked)
    whole = len(reading.digits) - marked - int((reading.digits == "0").sum())
    grouped = whole > 0 and (reading.marked.str.ends_with("0").any() or whole + marked > 5)
    if reading.has_commas:
        if proven == {","}:
            if not (grouped and _has_hundreds(reading)):
                return ",", "sure"
            # 715 beside 1,159 is thousands, but beside 714,286 or a full 100% they are decimals.
            near = reading.marked.str.contains("[0-9]{3},").any()
            return "," if near or not _has_hundreds(reading, but="100") else ".", "custom"
        if proven == {"."} or grouped or asian or reading.unit in ("$", "¥", "£"):
            return ".", "sure"
        if separator == ";":
            return ",", "custom"
        return ".", "custom" if separator in (",", None) else "guess"
    if proven == {","}:
        # A workbook's true numbers have no trailing zeros, so 3.750 is text like the other columns.
        text = separator is None and reading.marked.str.ends_with("0").any()
        return (",", "sure") if grouped or text or separator in (";", "\t", "|") else (".", "guess")
    if "." in proven or asian or separator in (",", " ", None):
        return ".", "sure"
    if grouped and _has_hundreds(reading):
        return (",", "custom") if separator == ";" else (".", "guess")
    return ".", "custom" if separator == ";" else "sure"


def _has_hundreds(reading: NumberColumn, but: str = "") -> bool:
    """917 beside 1.834 is thousands, but 2 beside 1.834 is only a round number."""
    return bool((reading.digits.str.contains("^-?[0-9]{3}$") & (reading.digits != but)).any())
