"""The scales that a user can choose, each of which does just what it says."""

import math

import numpy as np

from explorer.arrays import Floats
from explorer.data.features.sample import Sample
from explorer.data.features.transforms import Linear, Logarithm, Transform

# Squared distances overflow beyond this.
LARGEST = 1e100


def fit_transforms(scale: str, sample: Sample) -> tuple[Transform, ...]:
    if scale == "none":
        return ()
    if scale == "log":
        sizes = np.abs(sample.values[sample.values != 0])
        log = Logarithm(float(sizes.min()) if len(sizes) else 1.0)
        return log, standardising(log(sample.values))
    if scale == "robust":
        lower, median, upper = np.percentile(sample.values, (25, 50, 75)).tolist()
        if upper > lower:
            return (Linear(median, upper - lower),)
    return (standardising(sample.bulk),)


def standardising(ordered: Floats) -> Linear:
    low = ordered.item(0)
    if not (span := ordered.item(-1) - low):
        return Linear(low, 1.0)
    # From 0 to 1 first, so that values near 1e9 or 1e-200 lose nothing when squared.
    unit = (ordered - low) / span
    mean = float(unit.sum()) / len(unit)
    unit -= mean
    deviation = math.sqrt((unit * unit).sum() / len(unit))
    return Linear(low + mean * span, deviation * span or span)
