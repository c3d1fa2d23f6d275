"""Weigh term counts, and weigh a new file's counts in the same way."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from explorer.arrays import Floats, Ints, Matrix
from explorer.data.table import Terms
from explorer.errors import InputError
from explorer.monitor import checkpoint
from explorer.parallel import blocks

_BLOCK_VALUES = 1 << 17


@dataclass(frozen=True, eq=False)
class TermEncoder:
    """The vocabulary and the weights of the rows that were clustered."""

    names: Sequence[str]
    idf: bool
    weights: Floats  # per term
    max_terms: int | None

    def transform(self, source: Terms | pl.Series) -> Matrix:
        """Weigh new rows. Terms are matched by name, and unknown ones are dropped."""
        counts, names = _counts(source)
        known = {name: column for column, name in enumerate(self.names)}
        if len(known) < len(self.names) and list(names) == list(self.names):
            return self.weigh(counts)  # labels repeat, so only their places tell them apart
        return self.weigh(counts, np.array([known.get(name, -1) for name in names], np.int32))

    def weigh(self, counts: Matrix, renumbered: Ints | None = None) -> Matrix:
        """Weigh counts whose column j is our term `renumbered[j]`, or none of ours if -1."""
        weights = self.weights
        if renumbered is not None:
            weights = np.append(weights, 0.0)[renumbered]
        rows = counts.shape[0]
        bounds = np.zeros(rows + 1, counts.indptr.dtype)
        columns, values = np.empty(counts.nnz, bounds.dtype), np.empty(counts.nnz)
        for block in blocks(rows, max(1, _BLOCK_VALUES * rows // max(1, counts.nnz))):
            checkpoint()
            edges = counts.indptr[block.start : block.stop + 1]
            given = counts.indices[edges[0] : edges[-1]]
            weighed = counts.data[edges[0] : edges[-1]] * weights.take(given)
            edges = edges - edges[0]
            if self.max_terms is not None:
                _keep_heaviest(weighed, edges, self.max_terms)
            if not weighed.all():
                kept = np.flatnonzero(weighed)
                given, weighed, edges = given[kept], weighed[kept], np.searchsorted(kept, edges)
            used = bounds[block.start]
            bounds[block.start : block.stop + 1] = used + edges
            columns[used : used + len(given)] = given if renumbered is None else renumbered[given]
            values[used : used + len(given)] = weighed
        used = bounds[-1]
        if used == counts.nnz and renumbered is None:
            columns = counts.indices  # shared, to save memory
        return csr_array((values[:used], columns[:used], bounds), shape=(rows, len(self.names)))


def fit_terms(
    source: Terms | pl.Series, *, idf: bool | None, max_terms: int | None
) -> tuple[TermEncoder, Matrix]:
    """Weigh a document file's counts, or raw text. A row may come out empty."""
    if max_terms is not None and max_terms < 1:
        raise InputError("The cap on terms per row must be 1 or more.")
    counts, names = _counts(source)
    if idf is None:
        idf = source.idf if isinstance(source, Terms) else True
    frequencies = np.zeros(len(names), np.int64)
    for block in blocks(counts.nnz, 16 * _BLOCK_VALUES):
        checkpoint()
        frequencies += np.bincount(counts.indices[block], minlength=len(names))
    renumbered = None
    if not isinstance(source, Terms):
        kept = _telling_terms(counts, frequencies)
        renumbered = np.full(len(names), -1, np.int32)
        renumbered[kept] = np.arange(len(kept))
        names, frequencies = [names[term] for term in kept.tolist()], frequencies[kept]
    weights = np.ones(len(names))
    if idf:
        weights = np.log(counts.shape[0] / np.maximum(frequencies, 1)) * (frequencies > 0)
    encoder = TermEncoder(names, idf, weights, max_terms)
    return encoder, encoder.weigh(counts, renumbered)


def _counts(source: Terms | pl.Series) -> tuple[Matrix, Sequence[str]]:
    if isinstance(source, Terms):
        return source.counts, source.names
    from explorer.data.features.words import count_terms  # loads scikit-learn

    counts, names = count_terms(source)
    # A word's tenth use in a text says less than its first.
    counts.data = 1 + np.log(counts.data)
    return counts, names


def _telling_terms(counts: Matrix, frequencies: Ints) -> Ints:
    """The terms that link texts, and all the terms of a text that has none of those."""
    kept = frequencies > 1
    linking = kept & (frequencies < counts.shape[0])
    kept[counts[counts @ linking.astype(float) == 0].indices] = True
    return np.flatnonzero(kept)


def _keep_heaviest(values: Floats, edges: Ints, count: int) -> None:
    """Zero all but each row's `count` values of largest size."""
    rows = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
    order = np.lexsort((-np.abs(values), rows))
    values[order[np.arange(len(values)) - edges[rows] >= count]] = 0
