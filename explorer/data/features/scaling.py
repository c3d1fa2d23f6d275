"""Choose and fit the transforms that bring columns to a common scale."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.arrays import Floats
from explorer.data.features.transforms import Linear, Logarithm, Transform
from explorer.data.infer.spelling import fold
from explorer.far_values import without_far
from explorer.monitor import checkpoint

# "auto" keeps the file's units if the widest column spans at most this many times the narrowest,
COMPARABLE = 3
# or this many times, when there is other evidence that the columns share a unit.
COMPARABLE_IN_ONE_UNIT = 20
# Squared distances overflow beyond this.
LARGEST = 1e100


@dataclass(frozen=True, eq=False)
class Sample:
    """The values that a column is fitted on. None is missing."""

    values: Floats

    @cached_property
    def bulk(self) -> Floats:
        checkpoint()
        return without_far(self.values)

    @property
    def has_far(self) -> bool:
        return len(self.bulk) < len(self.values)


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


def fit_transforms(scale: str, sample: Sample) -> tuple[Transform, ...]:
    if scale == "none":
        return ()
    if scale == "log":
        sizes = np.abs(sample.values[sample.values != 0])
        log = Logarithm(float(sizes.min()) if len(sizes) else 1.0)
        return log, _standardising(log(sample.values))
    if scale == "robust":
        lower, median, upper = np.percentile(sample.values, (25, 50, 75)).tolist()
        if upper > lower:
            return (Linear(median, upper - lower),)
    return (_standardising(sample.bulk),)


def _standardising(values: Floats) -> Linear:
    low, span = float(values.min()), float(np.ptp(values))
    if not span:
        return Linear(low, 1.0)
    # From 0 to 1 first, so that values near 1e9 or 1e-200 lose nothing when squared.
    unit = (values - low) / span
    return Linear(low + float(unit.mean()) * span, float(unit.std()) * span or span)
