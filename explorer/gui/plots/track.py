"""Where each width or count lies along a slider, and along the chart beneath it."""

import math
from dataclasses import dataclass

import numpy as np

from explorer.analysis.methods.base import Survey
from explorer.arrays import Floats

# More clusters than this are dust, where a change counts for this much less.
USEFUL_COUNT, DUST = 30, 0.12
# Track for each unit of log s: at most, where the count leaps; on a plateau; and past either end.
STEEPEST, PLATEAU, BEYOND = 4.0, 0.3, 0.08
END = 0.15  # the most for the dust, or for one cluster, against the length between them
# Round numbers first.
_TICK_DIGITS = ((1,), (2, 5), (3,), (1.5, 4, 7), (6, 8), (1.2, 2.5, 9))


@dataclass(frozen=True, eq=False)
class Track:
    """A rising map from values to shares of the length, logarithmic between its knots."""

    logs: Floats
    shares: Floats
    whole: bool = False

    @classmethod
    def of_counts(cls, most: float) -> "Track":
        counts = np.geomspace(1, max(2, most), 50)
        lengths = np.log((counts + 3) / 4)
        lengths -= 0.6 * np.maximum(0, lengths - math.log((USEFUL_COUNT + 3) / 4))
        return cls(np.log(counts), lengths / lengths[-1], whole=True)

    @classmethod
    def of_widths(cls, survey: Survey) -> "Track":
        """Spends the length where the number of clusters changes."""
        logs = np.unique(np.log([survey.low, *survey.positions, survey.high]))
        lengths = np.diff(logs)
        if survey.positions:
            counts = np.interp(logs, np.log(survey.positions), np.log(survey.heights))
            useful = np.minimum(counts, math.log(USEFUL_COUNT))
            change = np.abs(np.diff(useful + DUST * (counts - useful)))
            inside = (counts > 0) & (counts == useful)
            least = np.where(inside[1:] | inside[:-1], PLATEAU, BEYOND)
            lengths = np.clip(change, least * lengths, STEEPEST * lengths)
            ends = (
                (counts[1:] > useful[1:]) & (counts[:-1] > useful[:-1]),
                counts[1:] + counts[:-1] == 0,
            )
            middle = lengths[~(ends[0] | ends[1])].sum()
            for end in ends:
                if lengths[end].sum() > END * middle > 0:
                    lengths[end] *= END * middle / lengths[end].sum()
        return cls(logs, np.r_[0, lengths.cumsum()] / lengths.sum())

    def share(self, value: float) -> float:
        return float(np.interp(math.log(value), self.logs, self.shares))

    def value(self, share: float) -> float:
        return math.exp(np.interp(share, self.shares, self.logs))

    def covers(self, value: float) -> bool:
        return bool(self.logs[0] - 1e-9 <= math.log(value) <= self.logs[-1] + 1e-9)

    def ticks(self, apart: float) -> list[float]:
        """Round values that lie at least this share of the length from each other."""
        low, high = (math.floor(end / math.log(10)) for end in self.logs[[0, -1]])
        found: dict[float, float] = {}
        for digits in _TICK_DIGITS:
            for value in (digit * 10.0**p for p in range(low, high + 2) for digit in digits):
                if self.covers(value) and (value.is_integer() or not self.whole):
                    share = self.share(value)
                    if all(abs(share - other) >= apart for other in found.values()):
                        found[value] = share
        return sorted(found)
