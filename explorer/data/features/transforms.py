"""Fitted steps from a column's numbers to its feature. A new one is a class, named in `Transform`.

A step need not be invertible: values in the file's units are always read from the table.
"""

import math
from typing import TypeAlias

import msgspec
import numpy as np

from explorer.arrays import Floats


class Step(msgspec.Struct, frozen=True, tag_field="kind"):
    def __call__(self, values: Floats) -> Floats:
        raise NotImplementedError

    @property
    def unit(self) -> float:
        """The change that moves the output by 1. NaN unless the step is a straight line."""
        return math.nan


class Linear(Step, frozen=True, tag="linear"):
    centre: float
    spread: float

    def __post_init__(self) -> None:
        if not (math.isfinite(self.centre) and 0 < self.spread < math.inf):
            raise ValueError("A scale needs a centre and a positive spread.")

    def __call__(self, values: Floats) -> Floats:
        return (values - self.centre) / self.spread

    @property
    def unit(self) -> float:
        return self.spread


class Logarithm(Step, frozen=True, tag="log"):
    """Continued along its tangent from `floor` to zero, and mirrored for negative values."""

    floor: float

    def __post_init__(self) -> None:
        if not 0 < self.floor < math.inf:
            raise ValueError("A logarithm needs a positive floor.")

    def __call__(self, values: Floats) -> Floats:
        size, floor = np.abs(values), self.floor
        above = np.log(np.maximum(size, floor)) - np.log(floor)
        return np.sign(values) * (above + np.minimum(size, floor) / floor)


class ShiftedLog(Step, frozen=True, tag="shifted log"):
    """log(1 + x / offset), continued along its tangent below zero."""

    offset: float

    def __post_init__(self) -> None:
        if not 0 < self.offset < math.inf:
            raise ValueError("A logarithm needs a positive offset.")

    def __call__(self, values: Floats) -> Floats:
        ratios = values / self.offset
        if np.count_nonzero(ratios < 0):
            return np.log(np.maximum(ratios, 0) + 1) + np.minimum(ratios, 0)
        ratios += 1
        return np.log(ratios, out=ratios)

    def inverse(self, value: float) -> float:
        return self.offset * (math.expm1(min(value, 700)) if value > 0 else value)


class Clip(Step, frozen=True, tag="clip"):
    low: float
    high: float

    def __post_init__(self) -> None:
        if not self.low <= self.high:
            raise ValueError("The bounds of a clip are not in order.")

    def __call__(self, values: Floats) -> Floats:
        return values.clip(self.low, self.high)

    @property
    def unit(self) -> float:
        """As it is for all but the far cells."""
        return 1.0


Transform: TypeAlias = Linear | Logarithm | ShiftedLog | Clip
