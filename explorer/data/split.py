"""From delimited text to a grid of cells.

`records` defines the format and forgives stray quotes. Stretches of a large file that are regular,
with one row to a line, go through Polars, which gives the same cells much faster.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest

import numpy as np
import polars as pl

from explorer.arrays import Ints
from explorer.data.limits import MAX_COLUMNS, check_shape
from explorer.data.spelling import Shape, shape_of
from explorer.monitor import checkpoint
from explorer.parallel import parallel_map

HEAD_ROWS = 300  # how far down the header is looked for
STRETCH_BYTES = 1 << 22
SURPLUS_JOIN = " | "
_BATCH_CELLS = 50_000

_LINE = re.compile(rb"([^\r\n]*)(?:\r{0,2}\n|\r|\Z)")
_LINE_END = re.compile(rb"\r{0,2}\n|\r")


@dataclass(frozen=True)
class Grid:
    """Every row of a file or sheet, titles and blank rows included."""

    cells: pl.DataFrame  # strings; null past the end of a short line
    lines: Ints  # where each row starts, from 1
    separator: str | None = None
    surplus: pl.Series | None = None  # per row, any cells beyond the grid's width, joined
    loose: bool = True  # whether rows may be other than data; not so in Parquet


@dataclass(slots=True)
class Record:
    cells: list[str]
    lines: int  # how many it spans
    end: int


def records(text: bytes, separator: str, start: int = 0) -> Iterator[Record]:
    """The rows from byte `start` on. A quote that does not enclose a whole cell is just text."""
    field, regular = _field_pattern(separator), re.compile(_regular_pattern(separator))
    while start < len(text):
        line = _LINE.match(text, start)
        assert line is not None
        if b'"' not in line[1]:
            record = Record(_split_plain(line[1], separator), 1, line.end())
        elif (
            separator != " "
            and len(line[1]) < 100_000
            and regular.fullmatch(row := line[1].decode())
        ):
            record = Record(next(csv.reader([row], delimiter=separator)), 1, line.end())
        else:
            record = _quoted_record(text, start, field)
            if record.lines > 1 and _swallows_rows(text[start : record.end], separator):
                record = Record(_quoted_record(line[1], 0, field).cells, 1, line.end())
        check_shape(1, len(record.cells))
        yield record
        start = record.end


def _split_plain(line: bytes, separator: str) -> list[str]:
    return line.decode().split(None if separator == " " else separator, MAX_COLUMNS)


def _field_pattern(separator: str) -> re.Pattern[bytes]:
    """One cell and its end. Groups: quoted as by Excel, quoted as by R, bare, the separator."""
    quoted = r'"([^"]*(?:""[^"]*)*)"|"((?:[^"\\\r\n]|\\.)*)"'
    line_end = r"(?:\r{0,2}\n|\r|\Z)"
    if separator == " ":
        pattern = rf"[ \t]*(?:{quoted}|([^ \t\r\n]*))(?:[ \t]*{line_end}|([ \t]))"
    else:
        mark = re.escape(separator)
        pattern = rf"(?: *(?:{quoted}) *|([^\r\n]*?))(?:({mark})|{line_end})"
    return re.compile(pattern.encode())


def _quoted_record(text: bytes, start: int, field: re.Pattern[bytes]) -> Record:
    cells, lines = [], 1
    while len(cells) <= MAX_COLUMNS:
        match = field.match(text, start)
        assert match is not None
        doubled, escaped, bare, more = match.groups()
        if doubled is not None:
            bare = doubled.replace(b'""', b'"')
            lines += len(_LINE_END.findall(bare))
        elif escaped is not None:
            bare = escaped.replace(b'\\"', b'"')
        cells.append(bare.decode())
        start = match.end()
        if more is None:
            break
    return Record(cells, lines, start)


def _swallows_rows(span: bytes, separator: str) -> bool:
    """Whether two stray quotes, such as ditto marks, only seem to enclose a multi-line cell."""
    first, *rest = (_split_plain(line, separator) for line in span.splitlines())
    if len(first) < 2 or any(len(cells) != len(first) for cells in rest):
        return False
    return all(Shape.NUMBER in map(shape_of, cells) for cells in (first, *rest))


def split_text(text: bytes, separator: str) -> Grid:
    head = list(islice(_first_records(text, separator), HEAD_ROWS))
    widths = Counter(len(record.cells) for record in head)
    usual = max(widths, key=lambda width: width * widths[width])
    width = max(1, *(width for width in widths if width <= 2 * usual + 10))
    start = head[-1].end
    stretches = []
    while start < len(text):
        stretches.append((start, text.find(b"\n", start + STRETCH_BYTES) + 1 or len(text)))
        start = stretches[-1][1]
    line_counts = parallel_map(lambda stretch: _count_lines(text, *stretch), stretches)
    check_shape(len(head) + sum(line_counts), width)

    def quickly(index: int) -> pl.DataFrame | None:
        checkpoint("Reading", 0.1 + 0.6 * index / len(stretches))
        frame = _split_regular(text[slice(*stretches[index])], separator, width)
        return frame if frame is not None and frame.height == line_counts[index] else None

    frames, spans = [_frame(head, width)], [np.array([record.lines for record in head])]
    start = head[-1].end
    regular = parallel_map(quickly, range(len(stretches)))
    for (first, end), frame in zip(stretches, regular, strict=True):
        # A cell with a line break in it may reach into the next stretch.
        if frame is not None and start == first:
            frames.append(frame)
            spans.append(np.ones(frame.height, np.int32))
            start = end
        elif start < end:
            for batch in _batches(records(text, separator, start), end, width):
                checkpoint("Reading", 0.1 + 0.6 * start / len(text))
                frames.append(_frame(batch, width))
                spans.append(np.array([record.lines for record in batch]))
                start = batch[-1].end

    cells = pl.concat(frames, how="diagonal", rechunk=False)
    surplus = cells.drop_in_place("surplus") if "surplus" in cells.columns else None
    lines = np.concatenate(spans)
    return Grid(cells, np.cumsum(lines) - lines + 1, separator, surplus)


def _first_records(text: bytes, separator: str) -> Iterator[Record]:
    for record in records(text, separator):
        checkpoint()
        yield record


def _count_lines(text: bytes, start: int, end: int) -> int:
    codes = np.frombuffer(text, np.uint8, end - start, start)
    breaks = np.count_nonzero(codes == ord("\n")) or np.count_nonzero(codes == ord("\r"))
    return int(breaks) + (text[end - 1] not in b"\r\n")


def _batches(rows: Iterator[Record], end: int, width: int) -> Iterator[list[Record]]:
    batch = []
    for record in rows:
        batch.append(record)
        if record.end >= end:
            break
        if len(batch) >= 50 and len(batch) * (width + 10) >= _BATCH_CELLS:
            yield batch
            batch = []
    if batch:
        yield batch


def _frame(batch: list[Record], width: int) -> pl.DataFrame:
    columns = list(zip_longest(*(record.cells[:width] for record in batch)))
    columns += [(None,) * len(batch)] * (width - len(columns))
    series = [pl.Series(str(index), cells, pl.String) for index, cells in enumerate(columns)]
    if any(len(record.cells) > width for record in batch):
        surplus = [SURPLUS_JOIN.join(filter(str.strip, record.cells[width:])) for record in batch]
        series.append(pl.Series("surplus", surplus, pl.String))
    return pl.DataFrame(series)


def _split_regular(stretch: bytes, separator: str, width: int) -> pl.DataFrame | None:
    """The stretch's cells, or None if it needs the care of `records`."""
    if not separator.isascii() or separator.isdigit():
        return None
    if b"\r" in stretch:
        codes = np.frombuffer(stretch + b" ", np.uint8)
        if np.any(codes[np.flatnonzero(codes == ord("\r")) + 1] != ord("\n")):
            return None
    if separator == " ":
        text = pl.Series([stretch.decode()])
        if text.str.contains(r'["\x1c-\x1f]|[\s--[ \t\r\n]]').item():
            return None
        if text.str.contains(r"(?m)\t|  |^ | \r?$").item():
            text = text.str.replace_all(r"[ \t]{2,}|\t", " ").str.replace_all(r"(?mR)^ | $", "")
            stretch = text.item().encode()
    elif b'"' in stretch:
        text = pl.Series([stretch]).cast(pl.String)
        if not text.str.contains(rf"\A{_regular_pattern(separator)}\z").item():
            return None
    names = [str(index) for index in range(width)]
    header = separator.join(names).encode() + b"\n"
    try:
        return pl.read_csv(
            header + stretch,
            separator=separator,
            quote_char='"' if b'"' in stretch else None,
            schema=dict.fromkeys(names, pl.String),
            truncate_ragged_lines=False,
        )
    except pl.exceptions.PolarsError:
        return None


def _regular_pattern(separator: str) -> str:
    """Lines whose quotes all enclose whole cells, with no line break inside."""
    mark = f"\\U{ord(separator):08x}"
    cell = rf'(?:"[^"\r\n]*(?:""[^"\r\n]*)*"|[^"\r\n{mark}]*)'
    return rf"{cell}(?:(?:{mark}|\r?\n){cell})*"
