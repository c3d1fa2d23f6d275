"""Bring columns to a common scale."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explorer.arrays import Floats
from explorer.data.infer.spelling import fold

# "auto" keeps the file's units if the widest column spans at most this many times the narrowest,
COMPARABLE = 3
# or this many times, when there is other evidence that the columns share a unit.
COMPARABLE_IN_ONE_UNIT = 20
# Squared distances overflow beyond this.
LARGEST = 1e100


@dataclass(frozen=True)
class Scaler:
    """Maps x to (f(x) - centre) / spread, where f is the identity or a logarithm."""

    centre: float = 0.0
    spread: float = 1.0
    log_floor: float | None = None  # the smallest positive value; f is linear below it

    def __call__(self, values: Floats) -> Floats:
        if self.log_floor is not None:
            values = _log(values, self.log_floor)
        return (values - self.centre) / self.spread


def _log(values: Floats, floor: float) -> Floats:
    """The logarithm, continued along its tangent to zero and mirrored for negative values."""
    size = np.abs(values)
    above = np.log(np.maximum(size, floor)) - np.log(floor)
    return np.sign(values) * (above + np.minimum(size, floor) / floor)


def automatic_scale(names: Sequence[str], bulks: Sequence[Floats]) -> str:
    """`bulks` are the columns without their far values."""
    ends = np.array([(bulk.min(), bulk.max()) for bulk in bulks])
    spans = ends[:, 1] - ends[:, 0]
    spans = spans[spans > 0]
    if not len(spans):
        return "none"
    in_unit_square = ends.min() >= -0.25 and ends.max() <= 1.25
    one_unit = in_unit_square or _are_one_series(names)
    limit = COMPARABLE_IN_ONE_UNIT if one_unit else COMPARABLE
    return "none" if 1 / LARGEST < spans.max() <= limit * spans.min() else "standard"


def _are_one_series(names: Sequence[str]) -> bool:
    """x, y and z; longitude and latitude; or one word numbered, as x1, x2 or 2020, 2021."""
    plain = [fold(name).lower() for name in names]
    if all(re.fullmatch(r"lat(itude)?|lo?ng?|longitude|緯度|経度", name) for name in plain):
        return True
    stems = {re.sub(r"[0-9]+|(?<![a-z])[xyz](?![a-z0-9])", "#", name) for name in plain}
    # Columns without a header are numbered by us, which shows nothing.
    return len(stems) == 1 and stems != {"column #"}


def fit_scaler(scale: str, values: Floats, bulk: Floats) -> Scaler:
    """`bulk` is `values` without the far ones."""
    if scale == "none":
        return Scaler()
    floor = None
    if scale == "log":
        sizes = np.abs(values[values != 0])
        floor = float(sizes.min()) if len(sizes) else 1.0
        bulk = _log(values, floor)
    low, high = float(bulk.min()), float(bulk.max())
    if low == high:
        return Scaler(low, 1.0, floor)
    if scale == "robust":
        lower, median, upper = np.percentile(values, (25, 50, 75)).tolist()
        if upper > lower:
            return Scaler(median, upper - lower)
    # From 0 to 1 first, so that values near 1e9 or 1e-200 lose nothing when squared.
    unit = (bulk - low) / (high - low)
    return Scaler(low + float(unit.mean()) * (high - low), float(unit.std()) * (high - low), floor)
