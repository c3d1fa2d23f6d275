"""Colours for points by membership or by a column of the table."""

import numpy as np

from explorer.analysis.result import Result
from explorer.arrays import Floats
from explorer.data.roles import categories
from explorer.gui.plots.cloud import Colouring
from explorer.language import _
from explorer.numerals import plain_number
from explorer.palette import UNASSIGNED, colour, ramp

STEPS = 64
MOST_VALUES = 10


def by_membership(result: Result) -> Colouring:
    return _by_amount(_("membership"), result.fit.membership)


def by_column(result: Result, index: int) -> Colouring:
    column, rows = result.table.columns[index], result.features.rows
    if column.numbers is not None:
        values = column.numbers[rows]
        if len(np.unique(values[:: len(values) // 10_000 + 1])) > MOST_VALUES:
            return _by_amount(column.name, values)
    codes, names = categories(result.table, column.name)
    counts = np.bincount(codes[rows] + 1, minlength=len(names) + 1)[1:]
    common = np.argsort(-counts, kind="stable")[: min(MOST_VALUES, np.count_nonzero(counts))]
    places = np.full(len(names) + 1, -1, np.int32)
    places[common] = np.arange(len(common))
    colours = [colour(place) for place in range(len(common))]
    legend = [(names[code], shade) for code, shade in zip(common, colours, strict=True)]
    if counts[common].sum() < len(rows):
        legend.append((_("other or missing"), UNASSIGNED))
    return Colouring(places[codes[rows]], [*colours, UNASSIGNED], tuple(legend), column.name)


def _by_amount(title: str, values: Floats) -> Colouring:
    known = np.isfinite(values)
    low, high = np.quantile(values[known], [0.01, 0.99]) if known.any() else (0.0, 1.0)
    shares = np.clip((values - low) / (high - low or 1), 0, 1)
    codes = np.where(known, shares * (STEPS - 1), -1).astype(np.int32)
    legend = [
        (plain_number(low + share * (high - low), low + (share + 0.25) * (high - low)), ramp(share))
        for share in ((1, 0.75, 0.5, 0.25, 0) if high > low else (0,))
    ]
    if not known.all():
        legend.append((_("missing"), UNASSIGNED))
    colours = [ramp(step / (STEPS - 1)) for step in range(STEPS)]
    return Colouring(codes, [*colours, UNASSIGNED], tuple(legend), title)
