"""Estimate a row's missing features from those that it has."""

from typing import Self

import msgspec
import numpy as np

from explorer.arrays import Floats
from explorer.monitor import checkpoint
from explorer.parallel import blocks

# A row with less than this share of its columns would be placed mostly by guesswork.
LEAST_KNOWN = 1 / 3
# Added to the correlations' diagonal, so that near copies of a column cannot swing an estimate.
RIDGE = 0.05
# With more features, the correlations cost more than the clustering, and one gap matters little.
WIDEST = 200
_BLOCK_CELLS = 100_000


class GapModel(msgspec.Struct, frozen=True, eq=False):
    """A normal distribution of the features. A gap gets its expectation, given the rest."""

    # Per feature, without its far values. They neither shape the model nor come out of it.
    lows: Floats
    highs: Floats
    means: Floats
    spreads: Floats
    precision: Floats  # the inverse of the correlations

    def __post_init__(self) -> None:
        each, width = (self.lows, self.highs, self.means, self.spreads), self.means.size
        if any(a.shape != (width,) for a in each) or self.precision.shape != (width, width):
            raise ValueError("The model of missing cells does not have one width.")
        if not all(np.isfinite(a).all() for a in (*each, self.precision)) or min(self.spreads) <= 0:
            raise ValueError("The model of missing cells is not finite.")
        np.linalg.cholesky(self.precision)  # its error is a ValueError

    @classmethod
    def fit(cls, matrix: Floats, lows: Floats, highs: Floats) -> Self:
        """Each pair of features is correlated over the rows that have both."""
        count, width = matrix.shape
        middles, spans = (lows + highs) / 2, np.where(highs > lows, highs - lows, 1.0)
        products, sums, pairs = np.zeros((3, width, width))
        for block in blocks(count, _BLOCK_CELLS // width):
            checkpoint()
            part = matrix[block] - middles
            part /= spans
            part.clip(-0.5, 0.5, out=part)
            if (absent := np.isnan(part)).any():
                part[absent] = 0
                known = 1.0 - absent
                sums += part.T @ known
                pairs += known.T @ known
            else:
                sums += (np.ones(len(part)) @ part)[:, None]
                pairs += len(part)
            products += part.T @ part
        pairs = np.maximum(pairs, 1)
        means = sums / pairs
        covariance = products / pairs - means * means.T
        # A constant feature's variance is rounding error, which must not be scaled up.
        spreads = np.sqrt(np.maximum(covariance.diagonal(), 1e-9))
        # Pairs from different rows need not fit together, which shows as negative eigenvalues.
        sizes, axes = np.linalg.eigh(covariance / np.outer(spreads, spreads))
        ridge = RIDGE + width / count  # few rows show correlations that are not there
        precision = (axes / (np.maximum(sizes, 0) + ridge)) @ axes.T
        return cls(lows, highs, middles + means.diagonal() * spans, spreads * spans, precision)

    def fill(self, matrix: Floats) -> None:
        """Replace every NaN. Rows with equally many are solved together."""
        counts = np.isnan(matrix).sum(axis=1)
        for count in np.unique(counts[counts > 0]).tolist():
            alike = np.flatnonzero(counts == count)
            for block in blocks(len(alike), 10 * _BLOCK_CELLS // (count**2 + len(self.means))):
                checkpoint()
                rows = alike[block]
                scores = (matrix[rows].clip(self.lows, self.highs) - self.means) / self.spreads
                absent = np.isnan(scores)
                scores[absent] = 0
                gaps = absent.nonzero()[1].reshape(-1, count)
                pull = np.take_along_axis(scores @ self.precision, gaps, axis=1)
                among = self.precision[gaps[:, :, None], gaps[:, None, :]]
                found = -np.linalg.solve(among, pull[:, :, None])[:, :, 0]
                found = self.means[gaps] + found * self.spreads[gaps]
                matrix[rows[:, None], gaps] = found.clip(self.lows[gaps], self.highs[gaps])
