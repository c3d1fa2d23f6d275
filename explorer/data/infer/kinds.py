"""What kind of thing each column holds."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from explorer.data.infer.default_roles import with_default_roles
from explorer.data.infer.numbers import NumberColumn, is_whole
from explorer.data.infer.spelling import MISSING, Shape, fold_all, shape_of
from explorer.data.options import Role
from explorer.data.table import Column, Kind
from explorer.language import _
from explorer.monitor import checkpoint
from explorer.notes import Note
from explorer.notes.reading import Reading
from explorer.parallel import blocks

# Marks the column that holds what over-long rows had beyond the last name.
SURPLUS_NAME = "Extra cells"


def unique_names(names: Iterable[str]) -> list[str]:
    """Number the repeats: x, x (2)."""
    # Polars takes * and ^a$ for patterns; a trailing space, which exports drop, prevents that.
    wanted = [f"{name} " if re.fullmatch(r"\*|\^.*\$", name) else name for name in names]
    taken, seen = set(wanted), dict[str, int]()
    unique = []
    for name in wanted:
        candidate = name
        while name in seen and candidate in taken:
            seen[name] += 1
            candidate = f"{name} ({seen[name]})"
        seen.setdefault(name, 1)
        taken.add(candidate)
        unique.append(candidate)
    return unique


def describe_columns(
    cells: pl.DataFrame, readings: Sequence[NumberColumn | None], labelled: Sequence[bool]
) -> tuple[Column, ...]:
    """`labelled` is False for a column that the header leaves without a name."""
    numbers = [reading for reading in readings if reading and not reading.problem]
    codes = _code_columns(
        [each.cells for each in numbers if each.may_be_code and is_whole(each.values)]
    )
    columns: list[Column] = []
    for texts, reading in zip(cells.get_columns(), readings, strict=True):
        checkpoint(_("Reading"), 0.9 + 0.1 * len(columns) / cells.width)
        if texts.name == SURPLUS_NAME:  # in an export that is opened again
            column = Column(texts.name, Kind.TEXT, Role.IGNORED, Reading.SURPLUS())
        elif reading is None:
            column = _words(texts)
        elif reason := reading.problem or codes.get(reading.cells.name):
            column = replace(_words(texts), reason=reason)
        else:
            missing = int(np.count_nonzero(np.isnan(reading.values)))
            column = Column(texts.name, Kind.NUMBER, Role.FEATURE, None, missing, reading.values)
        columns.append(column)
    return with_default_roles(cells, columns, labelled)


def _code_columns(columns: Sequence[pl.Series]) -> dict[str, Note]:
    """Of columns of whole numbers, those whose digits are a code, by name, with the evidence."""
    reasons = {}
    for group in blocks(len(columns), 1 + 500_000 // max(map(len, columns), default=1)):
        checkpoint()
        joined = pl.concat(columns[group])
        # Floats cannot hold sixteen digits exactly, and nothing is counted so high.
        rows = joined.str.contains(r"^[\s']*(?:[0０][0-9０-９]+|[0-9]{16,})\s*$").arg_true()
        places, firsts = np.unique(rows.to_numpy() // len(columns[0]), return_index=True)
        for place, text in zip(places.tolist(), joined.gather(rows.gather(firsts)), strict=True):
            long = len(text.strip()) > 15
            reasons[columns[group][place].name] = (
                Reading.LONG_CODES() if long else Reading.LEADING_ZEROS()
            )
    return reasons


def _words(texts: pl.Series) -> Column:
    present = texts.filter(texts != "")
    missing = len(texts) - len(present)
    sample = present.gather_every(max(1, len(present) // 2000))
    known = [
        text
        for text in sample[:: max(1, len(sample) // 20)]
        if shape_of(text) not in (Shape.MISSING, Shape.BLANK)
    ]
    if not known and fold_all(present).str.contains(MISSING).all():
        return Column(texts.name, Kind.EMPTY, Role.IGNORED, Reading.EMPTY(), len(texts))
    if 2 * sum(shape_of(text) is Shape.DATE for text in known) > len(known):
        return Column(texts.name, Kind.DATE, Role.IGNORED, Reading.DATES(), missing)
    if 2 * sample.n_unique() <= len(sample) or len(sample) < 20 > max(map(len, known), default=0):
        return Column(texts.name, Kind.CATEGORY, Role.IGNORED, Reading.CATEGORIES(), missing)
    return Column(texts.name, Kind.TEXT, Role.IGNORED, Reading.TEXT(), missing)
