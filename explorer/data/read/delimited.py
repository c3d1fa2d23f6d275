"""From delimited text to a grid of cells.

Regular stretches of a large file go through Polars, which gives what `records` would, much faster.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest

import numpy as np
import polars as pl

from explorer.arrays import Ints
from explorer.data.limits import check_shape
from explorer.data.read.records import Record, records
from explorer.language import _
from explorer.monitor import checkpoint
from explorer.parallel import parallel_map

HEAD_ROWS = 300  # how far down the header is looked for
STRETCH_BYTES = 1 << 22
_BATCH_CELLS = 50_000


@dataclass(frozen=True)
class CellGrid:
    """Every row of a file or sheet, titles and blank rows included."""

    cells: pl.DataFrame  # strings; null past the end of a short line
    lines: Ints  # where each row starts, from 1
    separator: str | None = None
    surplus: pl.Series | None = None  # per row, any cells beyond the grid's width, joined
    loose: bool = True  # whether rows may be other than data; not so in Parquet
    hidden: frozenset[int] = frozenset()  # the lines that a sheet does not show


def split_text(text: bytes, separator: str) -> CellGrid:
    head = list(islice(records(text, separator), HEAD_ROWS))
    widths = Counter(len(record.cells) for record in head)
    usual = max(widths, key=lambda width: width * widths[width])
    width = max(1, *(width for width in widths if width <= 2 * usual + 10))
    start = head[-1].end
    stretches = []
    while start < len(text):
        checkpoint()
        stretches.append((start, _stretch_end(text, start)))
        start = stretches[-1][1]
    line_counts = parallel_map(lambda stretch: _count_lines(text, *stretch), stretches)
    check_shape(len(head) + sum(line_counts), width)

    names = separator.join(map(str, range(width))).encode() + b"\n"

    def quickly(index: int) -> tuple[pl.DataFrame, Ints] | None:
        checkpoint(_("Reading"), 0.1 + 0.6 * index / len(stretches))
        stretch = b"".join((names, memoryview(text)[slice(*stretches[index])]))
        return _split_regular(stretch, separator, width, line_counts[index])

    frames, spans = [_frame(head, width, separator)], [np.array([record.lines for record in head])]
    start = head[-1].end
    regular = parallel_map(quickly, range(len(stretches)))
    for (first, end), rows in zip(stretches, regular, strict=True):
        if rows is not None and start == first:
            frames.append(rows[0])
            spans.append(rows[1])
            start = end
        elif start < end:
            for batch in _batches(records(text, separator, start), end, width):
                checkpoint(_("Reading"), 0.1 + 0.6 * start / len(text))
                frames.append(_frame(batch, width, separator))
                spans.append(np.array([record.lines for record in batch]))
                start = batch[-1].end

    cells = pl.concat(frames, how="diagonal", rechunk=False)
    surplus = cells.drop_in_place("surplus") if "surplus" in cells.columns else None
    lines = np.concatenate(spans)
    return CellGrid(cells, np.cumsum(lines) - lines + 1, separator, surplus)


def _stretch_end(text: bytes, start: int) -> int:
    """The end of a line, and if one is near, of a line that leaves no quote open."""
    first = end = text.find(b"\n", start + STRETCH_BYTES) + 1 or len(text)
    if text.find(b'"', start, end) < 0:
        return end
    quotes = np.count_nonzero(np.frombuffer(text, np.uint8, end - start, start) == ord('"'))
    while quotes % 2 and end < min(len(text), first + 100_000):
        start, end = end, text.find(b"\n", end) + 1 or len(text)
        quotes += text.count(b'"', start, end)
    return first if quotes % 2 else end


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


def _frame(batch: list[Record], width: int, separator: str) -> pl.DataFrame:
    columns = zip_longest(*(record.cells[:width] for record in batch))
    series = []
    for index in range(width):
        checkpoint()
        series.append(pl.Series(str(index), next(columns, (None,) * len(batch)), pl.String))
    if any(len(record.cells) > width for record in batch):
        surplus = [separator.join(filter(str.strip, record.cells[width:])) for record in batch]
        series.append(pl.Series("surplus", surplus, pl.String))
    return pl.DataFrame(series)


def _quotes_enclose_cells(codes: Ints, separator: str) -> bool:
    """Every other quote opens a cell and the next closes it; a doubled one does both."""
    quotes = np.flatnonzero(codes == ord('"'))
    outside = np.concatenate([codes[quotes[::2] - 1], codes.take(quotes[1::2] + 1, mode="clip")])
    return len(quotes) % 2 == 0 and bool(np.isin(outside, list(f'"\r\n{separator}'.encode())).all())


def _split_regular(
    stretch: bytes, separator: str, width: int, lines: int
) -> tuple[pl.DataFrame, Ints] | None:
    """The cells and each row's count of lines, or None if they need the care of `records`.

    The stretch starts with a line of names, which `lines` does not count.
    """
    if not separator.isascii() or separator.isdigit():
        return None
    codes = np.frombuffer(stretch, np.uint8)
    if b"\r" in stretch:
        following = codes.take(np.flatnonzero(codes == ord("\r")) + 1, mode="clip")
        if np.any(following != ord("\n")):
            return None
    if separator == " ":
        text = pl.Series([stretch.decode()])
        if text.str.contains(r'["\x1c-\x1f]|[\s--[ \t\r\n]]').item():
            return None
        if text.str.contains(r"(?m)\t|  |^ | \r?$").item():
            text = text.str.replace_all(r"[ \t]{2,}|\t", " ").str.replace_all(r"(?mR)^ | $", "")
            stretch = text.item().encode()
    elif b'"' in stretch and not _quotes_enclose_cells(codes, separator):
        return None
    try:
        frame = pl.read_csv(
            stretch,
            separator=separator,
            quote_char='"' if b'"' in stretch else None,
            schema=dict.fromkeys(map(str, range(width)), pl.String),
            truncate_ragged_lines=False,
        )
    except pl.exceptions.PolarsError:
        return None
    spans = np.ones(frame.height, np.int64)
    mark = f"\\x{ord(separator):02x}"
    for column in frame if frame.height < lines else ():
        broken = column.str.contains("\n", literal=True).arg_true()
        if len(broken):
            cells = column.gather(broken)
            # Numbers between separators may be rows that stray quotes have swallowed.
            if cells.str.contains(rf"(?mR)(?:^|{mark}) *-?[0-9.]+ *(?:{mark}|$)").any():
                return None
            spans[broken.to_numpy()] += cells.str.count_matches("\n", literal=True).to_numpy()
    return (frame, spans) if spans.sum() == lines else None
