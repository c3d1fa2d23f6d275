"""Where the names are, and where the data starts."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from explorer.data.infer.first_rows import FirstRows
from explorer.data.infer.spelling import Shape, shape_of
from explorer.data.read.delimited import HEAD_ROWS, CellGrid
from explorer.errors import InputError
from explorer.language import _
from explorer.notes import Note
from explorer.notes.reading import Reading
from explorer.wording import fill


@dataclass(frozen=True)
class Header:
    row: int | None  # in the grid
    start: int  # the first row of data
    names: list[str] = field(default_factory=list)  # as wide as the header line; "" if unnamed
    note: Note | None = None
    width: int = 0  # of the rows, where there are no names to tell it


def find_header(grid: CellGrid, line: int | None) -> Header:
    """`line` is the user's choice: a line number, 0 for no header, or None to work it out."""
    chosen = int(grid.lines.searchsorted(line)) if line else 0
    if line is not None and (line < 0 or chosen >= len(grid.lines)):
        problem = _("There is no line {line} to take names from. Choose another header row.")
        raise InputError(fill(problem, line=line))
    head = FirstRows(grid, HEAD_ROWS + chosen)
    if not head.full:
        return Header(None, 0)
    note = None
    if line is not None:
        row = chosen if line else None
    elif head.value_columns:
        row = _names_above_values(head)
        if (numbered := _numbers_as_names(head, row)) is not None:
            row = numbered
            note = Reading.NUMBERS_AS_NAMES(line=int(grid.lines[row]))
    else:
        row = _names_above_text(head)

    if row is None:
        any_words = line == 0 or not head.value_columns
        start = next(
            index
            for index in range(len(head.rows))
            if head.tally(index)[0] or (any_words and index in head.full) or index == head.full[-1]
        )
        widths = sorted(len(head.texts(index)) for index in head.sample)
        return Header(None, start, width=widths[len(widths) * 3 // 4] if grid.separator else 0)
    start = row + 1
    for below in range(start, min(start + 4, len(head.rows))):
        if head.is_units(below) or (line is None and _is_subheading(head, row, below)):
            start = below + 1
        elif head.filled[below]:
            break
    return Header(row, start, _names(head, row, start, grid, check=line is None), note)


def _names_above_values(head: FirstRows) -> int | None:
    """The last row of words before the rows of values begin."""
    found: int | None = None
    data_rows = 0
    for row, filled in enumerate(head.filled):
        if not filled:
            continue
        # "Year,2024" above a table of two columns looks like data, but a gap follows it.
        restart = head.usual_width == 2 and not head.filled[row - 1] and 2 * row < len(head.rows)
        if head.is_names(row) and (not data_rows or restart):
            if found is None or _replaces(head, found, row):
                found, data_rows = row, 0
        elif head.tally(row)[0] and filled >= 0.75 * head.usual_width and not head.has_years(row):
            data_rows += 1
            if data_rows > (10 if head.usual_width == 2 else 0):
                break
    return found


def _replaces(head: FirstRows, upper: int, lower: int) -> bool:
    """Whether `lower` has a better claim than `upper` to be the row of names."""
    if head.rows[upper] == head.rows[lower] or (head.rows[lower][0] or "").startswith("# "):
        return False
    if head.filled[upper] >= head.usual_width - 1 and head.is_record(lower):
        return False
    if all(head.is_units(row) for row in range(upper + 1, lower + 1)):
        return False
    if lower > upper + 1:
        return head.filled[lower] >= min(head.filled[upper], 0.75 * head.usual_width)
    if head.filled[upper] < head.usual_width - 1 or head.filled[upper] < head.filled[lower]:
        return True
    # Subheadings under merged cells.
    above, below = (
        {head.rows[row][column] or "" for column in head.value_columns} for row in (upper, lower)
    )
    if len(above - {""}) < len(head.value_columns) and len(below - {""}) > 1:
        return True
    # One word in the first row of data is no second header.
    if head.tally(lower)[1] < 2 and head.usual_width > 1:
        return False
    if head.usual_width == 1:
        return True
    return head.distinct_share(lower) >= 0.8 * min(1, head.distinct_share(upper))


def _is_subheading(head: FirstRows, names: int, row: int) -> bool:
    """Words under the names that say less than they do, such as units that we do not know."""
    if row >= len(head.rows) - 1 or head.rows[row] == head.rows[names]:
        return False
    sparse = head.is_names(row) and head.tally(row)[1] > 1 and head.filled[row] < head.usual_width
    return sparse and not head.is_record(row)


def _numbers_as_names(head: FirstRows, words_row: int | None) -> int | None:
    """The first row of values, if it is really the names: years, say."""
    after = -1 if words_row is None else words_row
    row = next((row for row in head.full if row > after and head.tally(row)[0]), None)
    if row is None or row == head.full[-1]:
        return None
    if words_row is not None and head.distinct_share(words_row) >= 0.75:
        return None
    gappy = words_row is None or head.filled[words_row] < 0.75 * head.usual_width
    return row if head.has_years(row) or (gappy and head.has_series(row)) else None


def _names_above_text(head: FirstRows) -> int | None:
    row = head.full[0]
    for column, cell in enumerate(head.rows[row]):
        text = (cell or "").strip()
        below = [other[column] or "" for other in head.rows[row + 1 :]]
        sentence = len(text) > 40 or len(text.split()) > 3 or text.endswith(("。", "！", "!"))
        if (
            sentence
            and 3 * len(text) * len(below) > sum(map(len, below)) > 0
            and text[-1] not in "?？"
        ):
            return None
        if text and cell in below and head.rows[row] not in head.rows[row + 1 :]:
            return None
    return row


def _names(head: FirstRows, row: int, start: int, grid: CellGrid, *, check: bool) -> list[str]:
    names = head.texts(row)
    if names and names[0].startswith("# "):  # NumPy's savetxt
        names[0] = names[0][2:]
    below = [head.texts(other) for other in head.sample if other > row]
    reaches = [max(i + 1 for i, cell in enumerate(cells) if cell) for cells in below]
    reach = sorted(reaches)[(len(reaches) - 1) // 2] if reaches else 0
    if grid.separator == " " and names[:1] == ["#"] and len(names) == reach + 1:
        return names[1:]
    if grid.separator and reach > len(names):
        first = [cells[0] for cells in below]
        if reach == len(names) + 1 and len(set(first)) == len(first) and _are_row_names(first):
            return ["", *names]  # R gives its row names no heading.
        if check:
            problem = _(
                "Line {line} names {named} columns, but the rows have {reach}. Put quotes around "
                "cells that hold the separator, or choose the separator or header row."
            )
            raise InputError(fill(problem, line=grid.lines[row], named=len(names), reach=reach))
    if not grid.separator or reach > len(names):
        names += [""] * ((reach if grid.separator else grid.cells.width) - len(names))
    if row and head.filled[row - 1] > 1:
        names = _with_groups(names, head.texts(row - 1))
    if start > row + 1:
        counts, subheadings = Counter(names), head.texts(start - 1) + [""] * len(names)
        names = [
            f"{name} {lower}".strip() if name and counts[name] > 1 else name
            for name, lower in zip(names, subheadings, strict=False)
        ]
    return names


def _are_row_names(cells: list[str]) -> bool:
    """Words, or rising row numbers; not the left half of a number with a comma in it."""
    if all(re.fullmatch("[0-9]{1,9}", cell) for cell in cells):
        return all(int(a) < int(b) for a, b in pairwise(cells))
    return Shape.NUMBER not in map(shape_of, cells)


def _with_groups(names: list[str], above: list[str]) -> list[str]:
    """Complete blank and repeated names from the merged cells above them."""
    counts = Counter(names)
    complete, group = [], ""
    for name, upper in zip(names, above + [""] * len(names), strict=False):
        group = upper or group
        if not name:
            complete.append(upper)
        else:
            complete.append(f"{group} {name}".strip() if counts[name] > 1 else name)
    return complete
