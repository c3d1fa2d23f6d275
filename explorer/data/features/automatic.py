"""What the automatic scale does with each measurement."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from explorer.arrays import Bools, Floats
from explorer.data.features.sample import Sample, sketch
from explorer.data.features.scaling import LARGEST, standardising
from explorer.data.features.transforms import Clip, Linear, ShiftedLog, Transform
from explorer.data.infer.spelling import fold
from explorer.far_values import FEWEST, ordered_fences
from explorer.monitor import checkpoint
from explorer.parallel import blocks

# The file's units are kept if the widest column spans at most this many times the narrowest,
COMPARABLE = 3
# or this many times, when there is other evidence that the columns share a unit.
COMPARABLE_IN_ONE_UNIT = 20
# Up to this many columns of one series are a position, whose shapes a log or a clip would bend.
COORDINATES = 3

# Above this skewness, a few large amounts would take most of the clusters.
LONG_TAILED = 1.5
# Any skew will do if the 95th percentile is this many times the 5th. A whole group of large
# amounts keeps the skewness low, yet squeezes the smaller groups into one.
MAGNITUDES = 100
# The log is the mildest that gets below this: a stronger one opens a false gap above zero.
SYMMETRIC = 0.5
# Offsets run from this many medians of the positive values, nearly straight, to nearly a plain log.
MILDEST, HALVINGS = 8.0, 11
# Up to this share of the rows, beyond a wide gap, are a group of their own and no tail.
SMALL_GROUP = 0.2

# Cells are clipped one span beyond the 5th and 95th percentiles. That is 4.9 standard deviations
# of a normal column, so ordinary cells are untouched and a mistyped one cannot make a cluster.
CLIPPED_ONE_IN = 20
# How far apart two categories are. So are the values of a balanced 0/1 column, once standardised.
APART = 2.0
# The same for 0/1 columns that do not carry the table. Any further, and they cut it into a lattice.
APART_ASIDE = 1.0


@dataclass(frozen=True)
class Plan:
    """What is decided for all the columns together."""

    own_units: bool = False
    coordinates: bool = False
    ticks_apart: float = APART_ASIDE
    offsets: Mapping[str, float] | None = None  # of the columns whose log is taken


def plan_for(
    measured: Mapping[str, Sample], ticks: Mapping[str, Sample], carried: bool, rescaled: bool
) -> Plan:
    """`rescaled` says that some column is out of the file's units whatever is decided here."""
    coordinates = 0 < len(measured) <= COORDINATES and _are_one_series(list(measured))
    offsets = {} if coordinates else log_offsets(measured)
    # Among comparable columns, such as pixels, a few skewed ones are no reason to rescale all.
    own_units = not (carried or rescaled) and 2 * len(offsets) < len(measured)
    own_units = own_units and _are_comparable({**measured, **ticks})
    apart = APART if carried else APART_ASIDE
    return Plan(own_units, coordinates, apart, None if own_units else offsets)


def _are_comparable(samples: Mapping[str, Sample]) -> bool:
    ends = np.array([(sample.bulk[0], sample.bulk[-1]) for sample in samples.values()])
    spans = ends[:, 1] - ends[:, 0]
    spans = spans[spans > 0]
    if not len(spans):
        return True
    in_unit_square = ends.min() >= -0.25 and ends.max() <= 1.25
    one_unit = in_unit_square or _are_one_series(list(samples))
    limit = COMPARABLE_IN_ONE_UNIT if one_unit else COMPARABLE
    return bool(1 / LARGEST < spans.max() <= limit * spans.min())


def _are_one_series(names: Sequence[str]) -> bool:
    """x, y and z; longitude and latitude; or one word numbered, as x1, x2 or 2020, 2021."""
    plain = [fold(name).lower() for name in names]
    if all(re.fullmatch(r"lat(itude)?|lo?ng?|longitude|緯度|経度", name) for name in plain):
        return True
    stem, *others = {re.sub(r"[0-9]+|(?<![a-z])[xyz](?![a-z0-9])", "#", name) for name in plain}
    # Columns without a header are numbered by us, which shows nothing.
    return not others and "#" in stem and stem != "column #"


def log_offsets(samples: Mapping[str, Sample]) -> dict[str, float]:
    """For each long-tailed amount, what to add before its log is taken."""
    by_length: dict[int, dict[str, Floats]] = {}  # since a table may have thousands of columns
    for name, sample in samples.items():
        values = sketch(sample.values)
        if len(values) >= FEWEST and values[max(1, len(values) // 100)] >= 0:
            by_length.setdefault(len(values), {})[name] = values
    offsets: dict[str, float] = {}
    for length, alike in by_length.items():
        names, tail = np.array(list(alike), object), max(1, length // 100)
        for block in blocks(len(names), 50_000 // length):
            checkpoint()
            amounts = np.array([alike[name] for name in names[block]])
            # Without the top 1%, one far cell would pass for a tail.
            amounts = amounts.clip(0, amounts[:, [-1 - tail]])
            tailed = _are_long_tailed(amounts)
            found = _mildest_offsets(amounts[tailed]).tolist()
            offsets.update(zip(names[block][tailed], found, strict=True))
    return {name: offset for name, offset in offsets.items() if offset > 1 / LARGEST}


def _are_long_tailed(amounts: Floats) -> Bools:
    """Here and below, each row of `amounts` is a column's values, sorted."""
    length = amounts.shape[1]
    tail = max(1, length // CLIPPED_ONE_IN)
    low, high = amounts[:, tail], amounts[:, -1 - tail]
    wide = (low > 0) & (high > MAGNITUDES * low)
    tailed = _skewness(amounts) > np.where(wide, SYMMETRIC, LONG_TAILED)
    # The skew is a group's if a few rows lie further from an unskewed rest than it is wide.
    gaps, every = np.diff(amounts), np.arange(len(amounts))
    last = gaps.argmax(axis=1)
    apart = gaps[every, last] > amounts[every, last] - amounts[:, 0]
    for place in np.flatnonzero(tailed & apart & (length - 1 - last <= SMALL_GROUP * length)):
        tailed[place] = _skewness(amounts[[place], : last[place] + 1])[0] > LONG_TAILED
    return tailed


def _mildest_offsets(amounts: Floats) -> Floats:
    every, length = np.arange(len(amounts)), amounts.shape[1]
    positive = np.count_nonzero(amounts, axis=1)
    median, least = (amounts[every, length - positive + positive // part] for part in (2, 100))
    mildest = MILDEST * np.maximum(median, 1 / LARGEST**2)
    # Each halving lowers the skewness, so their number is found by bisection.
    fewest, most = np.zeros(len(amounts), int), np.full(len(amounts), HALVINGS)
    while (fewest < most).any():
        middle = (fewest + most) // 2
        offsets = mildest * 0.5**middle
        # An offset below the smallest amounts would only push the zeros away from them.
        enough = (offsets <= least) | (_skewness(np.log(amounts + offsets[:, None])) < SYMMETRIC)
        fewest, most = np.where(enough, fewest, middle + 1), np.where(enough, middle, most)
    return mildest * 0.5**most


def _skewness(ordered: Floats) -> Floats:
    spans = ordered[:, -1:] - ordered[:, :1]
    centred = (ordered - ordered[:, :1]) / np.where(spans > 0, spans, 1)
    centred -= centred.mean(axis=1, keepdims=True)
    squares = centred * centred
    cubes = np.einsum("ij,ij->i", squares, centred)
    return cubes * math.sqrt(ordered.shape[1]) / np.maximum(squares.sum(axis=1), 1e-100) ** 1.5


def fit_measurement(name: str, sample: Sample, plan: Plan) -> tuple[str, tuple[Transform, ...]]:
    """The scale that comes nearest to what is done, and the steps that do it."""
    offset = plan.offsets.get(name) if plan.offsets else None
    log = ShiftedLog(offset) if offset else None
    values, rare = sample.values, False
    if plan.coordinates:
        low, high = ordered_fences(values)
    else:
        low, high, rare = _clipping_bounds(sample, log)
    clip = (Clip(max(low, -LARGEST), min(high, LARGEST)),) if math.isfinite(low) else ()
    if plan.own_units:
        return "none", clip
    kept = sketch(sample.bulk) if plan.coordinates else sketch(values).clip(low, high)
    linear = standardising(log(kept) if log else kept)
    if rare:
        # Its standard deviation says how seldom it differs, not by how much.
        ends = values[[0, -1]].clip(low, high)
        reach = float(np.ptp(log(ends) if log else ends))
        linear = Linear(linear.centre, reach / APART or linear.spread)
    return ("log", (*clip, log, linear)) if log else ("standard", (*clip, linear))


def _clipping_bounds(sample: Sample, log: ShiftedLog | None) -> tuple[float, float, bool]:
    """In the file's units; and whether the column has one value in nearly every row."""
    values = sample.values
    if len(values) < FEWEST or values[0] == values[-1]:
        return -math.inf, math.inf, False
    low, high = _inner_ends(values)
    if rare := low == high:
        # The cells that differ set the bounds. A lone one has nothing to be measured against.
        if len(others := values[values != low]) < 3:
            return -math.inf, math.inf, True
        least, most = _inner_ends(others)
        low, high = min(low, least), max(high, most)
    if log is None:
        return 2 * low - high, 2 * high - low, rare
    low, high = log(np.array([low, high])).tolist()
    return log.inverse(2 * low - high), log.inverse(2 * high - low), rare


def _inner_ends(ordered: Floats) -> tuple[float, float]:
    tail = max(1, len(ordered) // CLIPPED_ONE_IN)
    return ordered.item(tail), ordered.item(-1 - tail)
