"""Rows under the header that are not data: notes, repeated headers, totals, a second table."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from explorer.arrays import Bools, Floats, Ints
from explorer.data.spelling import MISSING, Shape, fold, fold_all, shape_of
from explorer.monitor import checkpoint

_NOTE = (
    r"(?i)^(?:[#*※†©]|//|\(?(?:sources?|notes?|generated|exported|printed|copyright|page [0-9])\b"
    r"|\(?(?:注|出典|出所|資料|備考|単位)(?:[0-9 :).]|$)|以上$|\(?[0-9]+ rows?|```|[-=_]{3})|: |。$"
)
_SUMMARY_WORDS = (
    r"(?:grand |sub-?)?totals?|sum|summe|gesamt|average|avg\.?|mean|median|std\.?|max|min|count"
    r"|[合総小累]? *計|総 *数|総合計|全 *体|平 *均値?|中央値|標準偏差|最[大小]値?"
)
_SUMMARY = rf"(?i)^[(【\[]?(?:{_SUMMARY_WORDS})[)】\]]? ?:?$"
# These are summaries only if the figures bear it out: 時計 is a watch, and Total a company.
_PERHAPS_SUMMARY = r"(?i)total|計\s*[)）】]?\s*$|平均|全国|^\s*(?:all|overall)\b"
_LOOSE_SUMMARY = rf"^\W*(?:{_SUMMARY_WORDS})\W*$"
_MOST_CANDIDATES = 5000


def repeated_headers(cells: pl.DataFrame, header_rows: Sequence[Sequence[str | None]]) -> Ints:
    """The rows that say again what a row above the data said, as joined files and pages do."""
    found = [np.empty(0, np.int64)]
    for texts in header_rows:
        wanted = [(text or "").strip() for text in texts[: cells.width]]
        if not any(shape_of(text) is Shape.WORD for text in wanted):
            continue
        first = next(index for index, text in enumerate(wanted) if text)
        rows = cells.to_series(first).str.contains(wanted[first], literal=True).arg_true()
        for column, text in enumerate(wanted):
            if not len(rows):
                break
            same = cells.to_series(column).gather(rows).str.strip_chars('\ufeff \t"')
            rows = rows.filter(same == text.strip('"'))
        found.append(rows.to_numpy().astype(np.int64))
    return np.unique(np.concatenate(found))


def find_notes(
    cells: pl.DataFrame, numeric: Sequence[int], has_number: Bools, after_gap: Bools
) -> dict[int, str]:
    """The reason, by row, for each note between or below the data."""
    if not numeric:
        return _notes_below_text(cells)
    rows = np.flatnonzero(~has_number)
    if not len(rows) or len(rows) == cells.height:
        return {}
    last_data = int(np.flatnonzero(has_number)[-1])
    rows = np.union1d(rows[:_MOST_CANDIDATES], rows[-_MOST_CANDIDATES:])
    reasons = {}
    for row, texts in zip(rows.tolist(), cells[rows].iter_rows(), strict=True):
        checkpoint()
        words = {i: fold(text) for i, text in enumerate(texts) if shape_of(text) is Shape.WORD}
        if not words:
            continue
        misplaced = [words[column] for column in numeric if column in words]
        if after_gap[row] and row < last_data and len(set(misplaced)) > max(1, len(numeric) / 2):
            return reasons | dict.fromkeys(range(row, cells.height), "part of another table")
        column, first = next(iter(words.items()))
        alone = sum(bool(text.strip()) for text in texts) == 1
        below = row > last_data
        if cells.width == 1:
            is_note = below and re.search(_NOTE, first)
        elif below and after_gap[last_data + 1 : row + 1].any():
            is_note = True
        elif alone and column in numeric:
            is_note = column == 0 and not re.match(MISSING, first)
        else:
            is_note = column == 0 and (alone or below) and _reads_as_note(first, cells, last_data)
        if is_note or (column == 0 and first.startswith("# ") and misplaced):
            reasons[row] = "a note"
    return reasons


def _reads_as_note(text: str, cells: pl.DataFrame, last_data: int) -> bool:
    """As against the name of a row whose values are all missing."""
    names = cells.to_series(0).head(min(last_data + 1, 1000))
    if re.search(_NOTE, text):
        return names.str.contains(_NOTE).sum() * 2 < len(names)
    return len(text) > 10 + 2 * max(map(len, names.to_list()))


def _notes_below_text(cells: pl.DataFrame) -> dict[int, str]:
    reasons = {}
    for row in range(cells.height - 1, max(0, cells.height - 20), -1):
        first, *rest = cells.row(row)
        if not rest or any(rest) or not _reads_as_note(fold(first), cells, row - 1):
            break
        reasons[row] = "a note"
    return reasons


def find_totals(
    cells: pl.DataFrame, numbers: dict[int, Floats], strays: dict[int, Ints]
) -> dict[int, str]:
    """Rows of sums or averages. `numbers` and `strays` are keyed by column."""
    count = cells.height
    if not numbers or count < 3:
        return {}
    labels = _summary_labels(cells, strays)
    plain = {row for row, (_, text) in labels.items() if re.match(_SUMMARY, text)}
    # "Total" where a number belongs can be nothing else.
    totals = {row for row in plain if labels[row][0] in numbers and cells.width > 1}

    is_data = np.ones(count, bool)
    is_data[list(labels)] = False
    columns = list(numbers.values())[:30]
    # Subtotals stand below or above their groups.
    edges = [-1, *sorted(labels), count]
    for before, row, after in zip(edges, edges[1:], edges[2:], strict=False):
        checkpoint()
        spans = [slice(before + 1, row), slice(row + 1, after)]
        spans += [slice(count)] if row < 3 or row >= count - 10 else []
        means = bool(re.search("(?i)av|mean|平", labels[row][1]))
        if any(_sums_up(columns, row, span, is_data, means=means) for span in spans):
            totals.add(row)

    # At the foot the word is enough, unless it is also a value in the data, as "Average" may be.
    end = count
    while end - 1 in plain or end - 1 in totals:
        end -= 1
    in_data = {labels[row][1] for row in plain - totals if row < end}
    leading = min(numbers)
    for row in set(range(end, count)) - totals:
        column, text = labels[row]
        if text not in in_data and (column < leading or not cells[row, 0].strip()):
            totals.add(row)

    # Without any such word, the sum has to hold in several columns.
    for row in {0, end - 1} - labels.keys():
        others = is_data.copy()
        others[max(row, 0)] = False
        if others.sum() > 3 and _sums_up(columns, row, slice(count), others, least=2):
            totals.add(row)
    return dict.fromkeys(sorted(totals), "a row of totals") if len(totals) < count else {}


def _summary_labels(cells: pl.DataFrame, strays: dict[int, Ints]) -> dict[int, tuple[int, str]]:
    """By row, the column and text of a cell that may announce a summary."""
    labels: dict[int, tuple[int, str]] = {}
    for column in range(min(cells.width, 12)):
        checkpoint()
        texts = cells.to_series(column)
        if column in strays:
            rows = strays[column]
        else:
            rows = (texts.str.len_bytes() < 60).arg_true().to_numpy()
        if not len(rows):
            continue
        hits = texts.gather(rows).str.contains(f"{_PERHAPS_SUMMARY}|{_LOOSE_SUMMARY}").to_numpy()
        if 0 < hits.sum() <= _MOST_CANDIDATES:
            found = fold_all(texts.gather(rows[hits]))
            for row, text in zip(rows[hits].tolist(), found, strict=True):
                labels.setdefault(row, (column, text))
    return labels


def _sums_up(
    columns: Sequence[Floats],
    row: int,
    span: slice,
    is_data: Bools,
    *,
    means: bool = False,
    least: int = 1,
) -> bool:
    """Whether the row holds the sums, or means, of the span's data in half of its columns."""
    members = is_data[span]
    if np.count_nonzero(members) < (3 if means else 1 if len(columns) > 1 else 2):
        return False
    stated = [values for values in columns if np.isfinite(values[row]) and values[row]]
    needed = max(least, len(stated) if means else (len(stated) + 1) // 2)
    spare = len(stated) - needed
    for values in stated:
        if spare < 0:
            break
        present = members & np.isfinite(values[span])
        with np.errstate(all="ignore"):
            figure = values[span].sum(where=present) / (present.sum() if means else 1)
            # Published figures are rounded.
            spare -= not abs(figure / values[row] - 1) <= (5e-3 if least == 1 else 1e-6)
    return spare >= 0
