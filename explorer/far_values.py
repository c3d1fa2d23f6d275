"""The one rule for a far value, such as a mistyped 99999, which would flatten its column."""

import numpy as np

from explorer.arrays import Floats

FAR_SPANS = 10
FEWEST = 8  # values; among fewer, none can be told from the rest


def fences(values: Floats, spans: float = FAR_SPANS) -> tuple[float, float]:
    """The bounds that lie `spans` times the span of the middle 98% beyond it. NaN is ignored.

    They are infinite if the values are few, or nearly all alike.
    """
    known = values[~np.isnan(values)]
    if len(known) >= FEWEST:
        known.partition((_tail(known), -1 - _tail(known)))
    return ordered_fences(known, spans)


def _tail(values: Floats) -> int:
    return max(1, len(values) // 100)


def ordered_fences(ordered: Floats, spans: float = FAR_SPANS) -> tuple[float, float]:
    """The same for sorted values, none of which is NaN."""
    if len(ordered) >= FEWEST:
        low, high = ordered.item(_tail(ordered)), ordered.item(-1 - _tail(ordered))
        if reach := spans * (high - low):
            return low - reach, high + reach
    return -np.inf, np.inf


def without_far(values: Floats, spans: float = FAR_SPANS) -> Floats:
    """The values within the fences, in their order."""
    low, high = fences(values, spans)
    near = (values >= low) & (values <= high)
    return values if near.all() else values[near]
