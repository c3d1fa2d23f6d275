"""Which character separates the cells.

CleverCSV splits one column of prose or of decimal commas, and a count of even rows does so too.
"""

import re
from collections import Counter
from itertools import islice

from explorer.data.infer.spelling import Shape, shape_of
from explorer.data.read.delimited import HEAD_ROWS
from explorer.data.read.records import records

SEPARATORS = ("\t", ";", ",", "|", "，", " ")  # on a tie, the earlier one
# Splits nothing, for a file of one column.
NO_SEPARATOR = "\x1f"

_SAMPLE_BYTES = 1 << 16
_SAMPLE_ROWS = 120
# What is left in a cell when a line was split on the wrong character.
_LEFTOVER = re.compile(r'[\t;|"]|,(?! )|[0-9], [-0-9]')
_COMMA_NUMBER = re.compile(r"[-+]?[0-9]+(,[0-9]+)?|[-+]?[0-9]{1,3}(,[0-9]{3})+(\.[0-9]+)?")


def declared_separator(text: bytes) -> str | None:
    """The character named by a first line such as `sep=;`, which Excel obeys."""
    match = re.match(rb'(?i)"?sep=([\t -!#-~])"?[,;\t]*[\r\n]', text)
    return match[1].decode() if match else None


def find_separator(text: bytes) -> str:
    """The separator that gives the most even rows and the cleanest cells."""
    sample = text[: text.find(b"\n", _SAMPLE_BYTES) + 1 or _SAMPLE_BYTES * 16]
    wide_spaces = "\u3000".encode() in sample
    best, best_score = NO_SEPARATOR, 0.0
    for mark in SEPARATORS:
        # Spaces must win clearly: they also split "New York" and "12 kg".
        weight = 0.7 if mark == " " else 1
        if weight > best_score and (mark.encode() in sample or (mark == " " and wide_spaces)):
            score = weight * _score(text, mark)
            if score > best_score:
                best, best_score = mark, score
    return best


def _score(text: bytes, separator: str) -> float:
    """From 0 to 1."""
    rows: list[list[str]] = []
    for record in islice(records(text, separator), HEAD_ROWS):
        if record.cells in ([], [""]) or record.cells[0].startswith("# "):
            continue
        # A long preamble counts as no more than a short one.
        in_preamble = len(record.cells) == 1 and len(rows) == 2 == sum(map(len, rows))
        if in_preamble and shape_of(record.cells[0]) is Shape.WORD:
            continue
        rows.append(record.cells)
        if len(rows) >= _SAMPLE_ROWS or (record.end > _SAMPLE_BYTES and len(rows) > 10):
            break
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths or (separator == "," and _is_one_column_of_numbers(rows)):
        return 0
    split = [row for row in rows if len(row) > 1]
    cells = [cell for row in split[:: -max(1, len(split) // 12)] for cell in row[:20]]
    shapes = [shape_of(cell) for cell in cells]
    values = sum(shape not in (Shape.WORD, Shape.BLANK) for shape in shapes) / len(cells)
    evenness = max(widths.values()) / len(rows)
    headed = len(rows[0]) > 1 and not any(cell[:1] == " " for cell in rows[0])

    # Prose has commas and spaces too.
    if separator == " ":
        amounts = all(shape_of(" ".join(row)) is not Shape.WORD for row in rows[1:20])
        numeric = shapes.count(Shape.NUMBER) >= 0.3 * len(cells)
        plausible = numeric and evenness >= 0.5 and not (amounts and len(rows[0]) == 1)
    elif len(rows[0]) == 1 and not values:
        prose = all(row[1].startswith(" ") for row in split)
        plausible = evenness >= 0.6 and not prose
    else:
        plausible = evenness >= (0.25 if values >= 0.2 else 0.8) or headed
    if not plausible:
        return 0

    clean = sum(
        1 if shape is not Shape.WORD else 0.1 if _LEFTOVER.search(cell) else 0.8
        for cell, shape in zip(cells, shapes, strict=True)
    )
    return (evenness + len(split) / len(rows)) / 2 * clean / len(cells)


def _is_one_column_of_numbers(rows: list[list[str]]) -> bool:
    """One name above lines such as 0,435 or 1,200."""
    lines = [",".join(row) for row in rows[1:]]
    numbers = sum(bool(_COMMA_NUMBER.fullmatch(line)) for line in lines)
    words = sum(len(row) == 1 and shape_of(row[0]) is not Shape.NUMBER for row in rows[1:])
    return len(rows[0]) == 1 and numbers > words and numbers + words == len(lines)
