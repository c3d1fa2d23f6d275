"""Rows under the header that are not data: notes, repeated headers, a second table."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from explorer.arrays import Bools, Ints
from explorer.data.infer.spelling import EXCUSE, MISSING, Shape, fold, shape_of
from explorer.monitor import checkpoint
from explorer.notes import Note
from explorer.notes.reading import Reading

_NOTE_START = (
    r"(?i)^(?:[#*] |[※†©]|//|\(?(?:sources?|notes?|generated|exported|printed|copyright)"
    r"(?::| on| by| at|$)"
    r"|page [0-9]|\(?(?:注|出典|出所|資料|備考|単位)(?:[0-9 :).]|$)|以上$|\(?[0-9]+ rows?"
    r"|```|[-=_]{3})"
)
_NOTE = rf"{_NOTE_START}|^[#*]\D|:(?: |$)|。$"
# A form's first row, filled in to show how.
_EXAMPLE = r"[(【]?(?:記入|入力)?例(?:[)】:]|$)"
_MOST_CANDIDATES = 5000


def repeated_headers(cells: pl.DataFrame, header_rows: Sequence[Sequence[str | None]]) -> Ints:
    """The rows that say again what a row above the data said, as joined files and pages do."""
    found = [np.empty(0, np.int64)]
    for texts in header_rows:
        wanted = [(text or "").strip() for text in texts[: cells.width]]
        if not any(shape_of(text) is Shape.WORD for text in wanted):
            continue
        # The last cell, since a joined file may bring its byte-order mark along in the first.
        last = max(index for index, text in enumerate(wanted) if text)
        rows = (cells.to_series(last) == texts[last]).arg_true()
        for column, text in enumerate(wanted):
            if not len(rows):
                break
            same = cells.to_series(column).gather(rows).str.strip_chars('\ufeff \t"')
            rows = rows.filter(same == text.strip('"'))
        # Names that each stand in other rows of their column too are categories, met by chance.
        if len(rows) and any(
            (cells.to_series(column) == text).sum() <= len(rows)
            for column, text in enumerate(wanted)
            if text
        ):
            found.append(rows.to_numpy().astype(np.int64))
    return np.unique(np.concatenate(found))


def find_notes(
    cells: pl.DataFrame, numeric: Sequence[int], has_number: Bools, after_gap: Bools
) -> dict[int, Note]:
    """The reason, by row, for each note between or below the data."""
    reasons = dict.fromkeys(_marked_notes(cells, after_gap), Reading.REMARK())
    rows = np.flatnonzero(~has_number)
    if not len(rows) or len(rows) == cells.height:
        return reasons
    data = has_number.copy()
    data[list(reasons)] = False
    last_data = int(np.flatnonzero(data).max(initial=0))
    rows = np.union1d(rows[:_MOST_CANDIDATES], rows[-_MOST_CANDIDATES:])
    for row, texts in zip(rows.tolist(), cells[rows].iter_rows(), strict=True):
        checkpoint()
        words = {i: fold(text) for i, text in enumerate(texts) if shape_of(text) is Shape.WORD}
        if not words:
            continue
        misplaced = [words[column] for column in numeric if column in words]
        headings = {word for word in misplaced if not re.match(EXCUSE, word)}
        if after_gap[row] and row < last_data and len(headings) > max(1, len(numeric) / 2):
            return reasons | dict.fromkeys(range(row, cells.height), Reading.OTHER_TABLE())
        column, first = next(iter(words.items()))
        alone = sum(bool(text.strip()) for text in texts) == 1
        below = row > last_data
        if cells.width == 1:
            is_note = below and bool(re.search(_NOTE, first))
        elif below and after_gap[last_data + 1 : row + 1].any():
            is_note = True
        elif alone and column in numeric:
            is_note = column == 0 and not re.match(MISSING, first)
        else:
            is_note = column == 0 and (alone or below) and _reads_as_note(first, cells, last_data)
        if is_note:
            reasons[row] = Reading.REMARK()
    return reasons


def _reads_as_note(text: str, cells: pl.DataFrame, last_data: int) -> bool:
    """As against the name of a row whose values are all missing."""
    names = cells.to_series(0).head(min(last_data + 1, 300)).to_list()
    if re.search(_NOTE, text):
        return 2 * sum(bool(re.search(_NOTE, fold(name))) for name in names) < len(names)
    return len(text) > 10 + 2 * max(map(len, names))


def _marked_notes(cells: pl.DataFrame, after_gap: Bools) -> list[int]:
    """Comments, and notes at the foot: a comma or a figure may spread these over the columns."""
    firsts = cells.to_series(0)
    comments = firsts.str.starts_with("# ").arg_true()
    rows = comments.to_list() if cells.width > 1 and 2 * len(comments) < len(firsts) else []
    if len(firsts) > 2 and re.match(_EXAMPLE, fold(firsts[0])):
        rows.append(0)
    foot = range(cells.height - 1, max(1, cells.height - 20), -1)
    for row in foot if cells.width > 1 else ():
        first, *rest = cells.row(row)
        text = fold(first)
        # "Note book,2,7" is data: its every cell is filled, and nothing marks the word off.
        set_off = not all(rest) or re.search(r":|^\W|^注.?[0-9).]", text)
        marked = (set_off and re.match(_NOTE_START, text)) or text.endswith(":") or not any(rest)
        if not (marked and _reads_as_note(text, cells, row - 1)):
            break
        rows.append(row)
    # A few half-empty rows after a gap, such as "Rows exported,150".
    if gaps := [row for row in foot[:5] if after_gap[row] and row > 5]:
        block = cells[gaps[-1] :].rows()
        if all(shape_of(row[0]) is Shape.WORD and not any(row[2:]) for row in block) and any(
            cells.row(gaps[-1] - 1)[3:]
        ):
            rows += range(gaps[-1], cells.height)
    return rows
