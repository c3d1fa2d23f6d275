"""What kind of thing each column holds."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from explorer.data.defaults import with_default_roles
from explorer.data.numbers import Reading
from explorer.data.options import Role
from explorer.data.spelling import MISSING, Shape, fold_all, shape_of
from explorer.data.table import Column, Kind
from explorer.monitor import checkpoint

# Marks the column that holds what over-long rows had beyond the last name.
SURPLUS_NAME = "Extra cells"
SURPLUS_REASON = "cells beyond the last column"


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
    cells: pl.DataFrame, readings: Sequence[Reading | None], labelled: Sequence[bool]
) -> tuple[Column, ...]:
    """`labelled` is False for a column that the header leaves without a name."""
    columns = []
    for texts, reading in zip(cells.get_columns(), readings, strict=True):
        checkpoint("Reading", 0.9 + 0.1 * len(columns) / cells.width)
        if texts.name == SURPLUS_NAME:  # in an export that is opened again
            columns.append(Column(texts.name, Kind.TEXT, Role.IGNORED, SURPLUS_REASON))
            continue
        columns.append(_numbers(texts, reading) if reading else _words(texts))
    return with_default_roles(cells, columns, labelled)


def _numbers(texts: pl.Series, reading: Reading) -> Column:
    if reading.problem:
        return replace(_words(texts), kind=Kind.CATEGORY, reason=reading.problem)
    values = reading.values
    absent = np.isnan(values)
    if np.all((values == np.rint(values)) | absent):
        if texts.str.contains(r"^\s*[0０][0-9０-９]+\s*$").any():
            return replace(_words(texts), reason="codes with leading zeros")
        # Floats cannot hold these exactly, and nothing is counted so high.
        if np.nanmax(values, initial=0) >= 1e15 and texts.str.contains(r"^\s*[0-9]{16,}\s*$").any():
            return replace(_words(texts), reason="long codes")
    return Column(texts.name, Kind.NUMBER, Role.FEATURE, "", int(absent.sum()), values)


def _words(texts: pl.Series) -> Column:
    present = texts.filter(texts.str.contains(r"\S"))
    missing = len(texts) - len(present)
    sample = present.gather_every(max(1, len(present) // 2000))
    known = [
        text for text in sample[:: max(1, len(sample) // 20)] if shape_of(text) is not Shape.MISSING
    ]
    if not known and fold_all(present).str.contains(MISSING).all():
        return Column(texts.name, Kind.EMPTY, Role.IGNORED, "empty", len(texts))
    if 2 * sum(shape_of(text) is Shape.DATE for text in known) > len(known):
        return Column(texts.name, Kind.DATE, Role.IGNORED, "dates or times", missing)
    if 2 * sample.n_unique() <= len(sample) or len(sample) < 20 > max(map(len, known), default=0):
        return Column(texts.name, Kind.CATEGORY, Role.IGNORED, "categories, not numbers", missing)
    return Column(texts.name, Kind.TEXT, Role.IGNORED, "text, not numbers", missing)
