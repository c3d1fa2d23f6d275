"""From delimited text to a grid of cells.

`records` defines the format and forgives stray quotes. Stretches of a large file that are regular,
with one row to a line, go through Polars, which gives the same cells much faster.
"""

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
    field = _field_pattern(separator)
    while start < len(text):
        line = _LINE.match(text, start)
        assert line is not None
        if b'"' in line[1]:
            record = _quoted_record(text, start, field)
            if record.lines > 1 and _swallows_rows(text[start : record.end], separator):
                record = Record(_quoted_record(line[1], 0, field).cells, 1, line.end())
        else:
            record = Record(_split_plain(line[1], separator), 1, line.end())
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
    width = None
    for line in span.splitlines():
        cells = _split_plain(line, separator)
        width = width or len(cells)
        if len(cells) != width or width < 2 or Shape.NUMBER not in map(shape_of, cells):
            return False
    return True


def split_text(text: bytes, separator: str) -> Grid:
    head = list(islice(_first_records(text, separator), HEAD_ROWS))
    widths = Counter(len(record.cells) for record in head)
    usual = max(widths, key=lambda width: width * widths[width])
    width = max(1, *(width for width in widths if width <= 2 * usual + 10))
    check_shape(_count(text, b"\n") or _count(text, b"\r"), width)

    frames, spans = [_frame(head, width)], [np.array([record.lines for record in head])]
    start = head[-1].end
    while start < len(text):
        checkpoint("Reading", 0.1 + 0.6 * start / len(text))
        end = text.find(b"\n", start + STRETCH_BYTES) + 1 or len(text)
        if (frame := _split_regular(text[start:end], separator, width)) is not None:
            frames.append(frame)
            spans.append(np.ones(frame.height, np.int64))
            start = end
            continue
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


def _count(text: bytes, byte: bytes) -> int:
    codes = np.frombuffer(text, np.uint8)
    starts = range(0, len(codes), 1 << 20)
    return sum(int(np.count_nonzero(codes[at : at + (1 << 20)] == byte[0])) for at in starts)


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
    if not separator.isascii():
        return None
    if separator == " " or b'"' in stretch or b"\r" in stretch:
        text = pl.Series([stretch.decode()])
        if separator == " ":
            if text.str.contains(r'["\x1c-\x1f]|\r[^\n]|[\s--[ \t\r\n]]').item():
                return None
            if text.str.contains(r"(?m)\t|  |^ | \r?$").item():
                text = text.str.replace_all(r"[ \t]+", " ").str.replace_all(r"(?mR)^ | $", "")
                stretch = text.item().encode()
        elif not text.str.contains(_regular_pattern(separator)).item():
            return None
    names = [str(index) for index in range(width)]
    header = separator.join(f'"{name}"' for name in names).encode() + b"\n"
    try:
        frame = pl.read_csv(
            header + stretch,
            separator=separator,
            schema=dict.fromkeys(names, pl.String),
            truncate_ragged_lines=False,
        )
    except pl.exceptions.PolarsError:
        return None
    lines = _count(stretch, b"\n") + (not stretch.endswith(b"\n"))
    return frame if frame.height == lines else None


def _regular_pattern(separator: str) -> str:
    mark = f"\\x{ord(separator):02x}"
    cell = rf'(?:"(?:[^"\r\n]|"")*"|[^"\r\n{mark}]*)'
    return rf"\A(?:{cell}(?:{mark}|\r?\n))*{cell}\z"
