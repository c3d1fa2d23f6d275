"""Rows of totals and averages, which would otherwise be clustered as if they were data."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
import polars as pl

from explorer.arrays import Bools, Floats, Ints
from explorer.data.infer.spelling import fold
from explorer.monitor import checkpoint

_TOTAL = r"(?:grand |sub[- ]?)?totals?|sum|summe|gesamt|総?[合総小累]?\s*計|総\s*数"
_MEAN = r"average|avg|mean|(?:クラス|学年|全体|総)?平\s*均"
_LARGEST, _SMALLEST = r"max(?:imum)?|最[大高]", r"min(?:imum)?|最[小低]"
_STATISTIC = (
    rf"{_LARGEST}|{_SMALLEST}|median|s\.?d|std|stdev|variance|count|中央値|標準偏差|分散"
    r"|(?:受験者|回答者?|人|件)数"
)
_ALONE = r"(?i)^[\s(（【\[]*(?:{})[値点]?[\s)）】\].:：]*$"
_SUMMARY = _ALONE.format(f"{_TOTAL}|{_MEAN}|{_STATISTIC}")
# These count only if the figures bear it out: 時計 is a watch.
_PERHAPS = r"(?i)total|ｔｏｔａｌ|計\s*[)）】]?\s*$|合計|平均|全国|全体|^\s*(?:all|overall)\s*$"
_MOST_LABELS = 5000


def find_totals(
    cells: pl.DataFrame, numbers: dict[int, Floats], strays: dict[int, Ints]
) -> list[int]:
    """`numbers` and `strays` are those of the numeric columns, by position."""
    count = cells.height
    if not numbers or count < 3:
        return []
    labels = _labels(cells, strays)
    columns = list(numbers.values())[:30]
    is_data = np.ones(count, bool)
    is_data[list(labels)] = False

    totals = _borne_out(labels, columns, is_data)
    labels = {
        row: label
        for row, label in labels.items()
        if row in totals or not _is_belied(label[1], row, columns, is_data)
    }
    # In place of a row's number it is a label; further right, it is a reading or an answer.
    totals |= {
        row
        for row, (column, text) in labels.items()
        if column in numbers
        and re.match(_SUMMARY if row >= count - 10 else _ALONE.format(f"{_TOTAL}|{_MEAN}"), text)
        and not "".join(cells.row(row)[:column]).strip()
    }
    totals |= _at_the_foot(labels, totals, count, first_number=min(numbers))

    # With no word to announce it, the sum has to hold exactly, in several columns.
    last = next((row for row in range(count - 1, 0, -1) if row not in totals), 0)
    for row in {0, last} - labels.keys():
        others = is_data.copy()
        others[row] = False
        some = columns[-4:] if count > 10_000 else columns
        stated, matches = _matches(some, row, slice(count), others, fewest=4, tolerance=1e-9)
        if matches >= max(2, stated / 2):
            totals.add(row)
    return sorted(totals) if len(totals) < count else []


def _labels(cells: pl.DataFrame, strays: dict[int, Ints]) -> dict[int, tuple[int, str]]:
    """By row, the column and text of a cell that may announce a summary."""
    labels: dict[int, tuple[int, str]] = {}
    for column in range(min(cells.width, 12)):
        checkpoint()
        if column in strays and not len(strays[column]):
            continue
        texts = cells.to_series(column)
        rows = strays.get(column)
        # A long table is searched throughout only if it ends, as subtotals do, in such a row.
        if rows is None and len(texts) > 100_000:
            ends = pl.concat([texts.head(5000), texts.tail(5000)])
            if not ends.str.contains(f"{_PERHAPS}|{_SUMMARY}").any():
                continue
        if rows is None:
            rows = (texts.str.len_bytes() < 60).arg_true().to_numpy()
        short = texts if len(rows) == len(texts) else texts.gather(rows)
        hits = rows[short.str.contains(f"{_PERHAPS}|{_SUMMARY}").to_numpy()]
        if len(hits) > _MOST_LABELS:
            hits = hits[-10:]
        for row in hits.tolist():
            labels.setdefault(row, (column, fold(texts[row])))
    return labels


def _is_belied(text: str, row: int, columns: Sequence[Floats], is_data: Bools) -> bool:
    """Max is someone's name, if others have more in most columns."""
    for words, beats in ((_LARGEST, np.greater), (_SMALLEST, np.less)):
        if row >= len(is_data) - 10 and re.match(_ALONE.format(words), text):
            beaten = sum(beats(values, values[row]).any(where=is_data) for values in columns)
            return bool(2 * beaten > len(columns))
    return False


def _borne_out(
    labels: dict[int, tuple[int, str]], columns: Sequence[Floats], is_data: Bools
) -> set[int]:
    """The labelled rows that sum up the rows above them, below them, or the whole table."""
    count = len(is_data)
    found = set()
    edges = [-1, *sorted(labels), count]
    for before, row, after in zip(edges, edges[1:], edges[2:], strict=False):
        checkpoint()
        text = labels[row][1]
        mean = bool(re.search(f"(?i){_MEAN}", text))
        fewest = 1 if re.search("(?i)total|[合小集総]計|^計", text) and len(columns) > 1 else 2
        spans = [slice(before + 1, row), slice(row + 1, after)]
        at_an_end = row < 3 or row >= count - 10
        # Rates and averages do not add up, but one long sum is no chance.
        if at_an_end and _matches(columns, row, slice(count), is_data, fewest=8)[1]:
            found.add(row)
            continue
        for span in spans + [slice(count)] * at_an_end:
            stated, matches = _matches(columns, row, span, is_data, fewest=fewest, mean=mean)
            if matches and matches >= (stated if mean or stated < 3 else stated / 2):
                found.add(row)
    # A department named 会計 may add up once by chance, but not most times.
    uses = Counter(text for _, text in labels.values())
    hits = Counter(labels[row][1] for row in found)
    return {row for row in found if 2 * hits[labels[row][1]] > uses[labels[row][1]]}


def _at_the_foot(
    labels: dict[int, tuple[int, str]], totals: set[int], count: int, first_number: int
) -> set[int]:
    """Below the data, "Total" needs no proof; "Max" or "Average" needs company."""
    start = count
    while start - 1 in totals or (start - 1 in labels and re.match(_SUMMARY, labels[start - 1][1])):
        start -= 1
    in_data = {text for row, (_, text) in labels.items() if row < start and row not in totals}
    rows = [
        row
        for row in range(start, count)
        if row in totals or (labels[row][1] not in in_data and labels[row][0] < first_number)
    ]
    sure = [
        r for r in rows if r in totals or re.match(_ALONE.format(f"{_TOTAL}|.*平均"), labels[r][1])
    ]
    if len(rows) - len(sure) > 1:
        return set(rows)
    return {row for row in rows if sure and row >= sure[0]}


def _matches(
    columns: Sequence[Floats],
    row: int,
    span: slice,
    is_data: Bools,
    *,
    fewest: int,
    mean: bool = False,
    tolerance: float = 1e-3,
) -> tuple[int, int]:
    """In how many columns the row has a figure, and in how many that is the span's sum or mean."""
    stated = matches = 0
    for values in columns:
        figure = float(values[row])
        if not (np.isfinite(figure) and figure):
            continue
        checkpoint()
        stated += 1
        present = is_data[span] & np.isfinite(values[span])
        with np.errstate(all="ignore"):
            expected = values[span].sum(where=present) / (present.sum() if mean else 1)
            error = abs(expected - figure)
        # A mean is shown rounded.
        last_digit = 10.0 ** min(0, int(Decimal(repr(figure)).normalize().as_tuple().exponent))
        if error <= max(tolerance * abs(figure), 0.51 * last_digit if mean else 0):
            matches += bool(np.count_nonzero(values[span][present]) >= fewest)
    return stated, matches
