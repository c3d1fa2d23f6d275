"""How well two labellings agree."""

from dataclasses import dataclass

import numpy as np

from explorer.arrays import Bools, Floats, Ints
from explorer.monitor import checkpoint


@dataclass(frozen=True, eq=False)
class Overlaps:
    """The filled cells of a cross table, so that thousands of clusters cost no square array."""

    first: Ints  # per cell: its label in the first labelling
    second: Ints
    counts: Ints
    first_sizes: Ints  # per label
    second_sizes: Ints

    @property
    def total(self) -> int:
        return int(self.counts.sum())

    def adjusted_rand(self) -> float:
        both, first, second = map(_pairs, (self.counts, self.first_sizes, self.second_sizes))
        if both == first == second:
            return 1.0
        chance = first * second / (self.total * (self.total - 1) / 2)
        return (both - chance) / ((first + second) / 2 - chance)

    def mutual_information(self) -> float:
        """Normalised by the arithmetic mean of the two entropies, as in scikit-learn."""
        apart = _entropy(self.first_sizes) + _entropy(self.second_sizes)
        return max(0.0, 2 * (apart - _entropy(self.counts)) / apart) if apart > 0 else 1.0

    def purities(self) -> Floats:
        """Per first label: the share of its commonest second label; NaN if it has no rows."""
        return self._largest(self.counts / self.first_sizes[self.first])

    def entropies(self) -> Floats:
        """Per first label: the entropy of its second labels, from 0 to 1."""
        shares = self.counts / self.first_sizes[self.first]
        sums = np.bincount(self.first, shares * np.log(1 / shares), len(self.first_sizes))
        classes = max(2, int(np.count_nonzero(self.second_sizes)))
        return np.where(self.first_sizes > 0, sums / np.log(classes), np.nan)

    def best_jaccards(self, among: int) -> Floats:
        """Per first label: its best intersection over union with a second label below `among`."""
        union = self.first_sizes[self.first] + self.second_sizes[self.second] - self.counts
        return self._largest(self.counts / union * (self.second < among))

    def matching(self, least_share: float = 0.0) -> Ints:
        """Per first label: its own partner among the second, or -1. Larger overlaps choose first.

        Partners share at least `least_share` of the smaller one's rows.
        """
        smaller = np.minimum(self.first_sizes[self.first], self.second_sizes[self.second])
        cells = np.flatnonzero(self.counts >= least_share * smaller)
        cells = cells[np.argsort(-self.counts[cells], kind="stable")]
        first, second = self.first[cells], self.second[cells]
        partners = np.full(len(self.first_sizes), -1)
        taken = np.zeros(len(self.second_sizes), bool)
        while len(first):
            checkpoint()
            best = _leads(first, len(partners)) & _leads(second, len(taken))
            partners[first[best]] = second[best]
            taken[second[best]] = True
            still_open = (partners[first] < 0) & ~taken[second]
            first, second = first[still_open], second[still_open]
        return partners

    def _largest(self, values: Floats) -> Floats:
        largest = np.full(len(self.first_sizes), np.nan)
        np.fmax.at(largest, self.first, values)
        return largest


def overlaps(first: Ints, second: Ints, first_count: int, second_count: int) -> Overlaps:
    """Cross two labellings of the same rows, leaving out rows that either gives -1."""
    keys = (first.astype(np.int64) * second_count + second)[(first >= 0) & (second >= 0)]
    checkpoint()
    if first_count * second_count <= len(keys):
        counts = np.bincount(keys)
        cells = np.flatnonzero(counts)
        counts = counts[cells]
    else:
        cells, counts = np.unique(keys, return_counts=True)
    checkpoint()
    rows, columns = np.divmod(cells, max(second_count, 1))
    row_sums = np.bincount(rows, counts, first_count).astype(np.int64)
    column_sums = np.bincount(columns, counts, second_count).astype(np.int64)
    return Overlaps(rows, columns, counts, row_sums, column_sums)


def _pairs(sizes: Ints) -> int:
    return int((sizes * (sizes - 1) // 2).sum())


def _entropy(sizes: Ints) -> float:
    shares = sizes[sizes > 0] / max(sizes.sum(), 1)
    return float(-(shares * np.log(shares)).sum())


def _leads(labels: Ints, count: int) -> Bools:
    """Whether each entry is the first with its label."""
    places = np.arange(len(labels))
    earliest = np.full(count, len(labels))
    np.minimum.at(earliest, labels, places)
    return earliest[labels] == places
