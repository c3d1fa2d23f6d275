"""Weigh term counts, and weigh a new file's counts in the same way."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import msgspec
import numpy as np
import polars as pl

from explorer.arrays import Floats, Ints, Matrix
from explorer.data.features.encoded import Features
from explorer.data.features.exclusions import Exclusions
from explorer.data.options import FeatureSettings, Role
from explorer.data.roles import find_column
from explorer.data.table import Table, Terms
from explorer.errors import InputError
from explorer.language import _
from explorer.monitor import checkpoint
from explorer.notes.preparing import Preparing
from explorer.parallel import blocks

_BLOCK_VALUES = 1 << 17


class TermEncoder(msgspec.Struct, frozen=True, eq=False, tag_field="kind", tag="terms"):
    """The vocabulary and the weights of the rows that were clustered."""

    names: Sequence[str]  # empty in a project, which keeps so long a list apart
    idf: bool
    weights: Floats  # per term
    max_terms: int | None = None
    used_columns: tuple[str, ...] = ()  # of text; none for a file of term counts

    scale: ClassVar = "none"
    of_terms: ClassVar = True

    def __post_init__(self) -> None:
        weights = self.weights
        if weights.dtype.kind != "f" or weights.ndim != 1 or not np.isfinite(weights).all():
            raise ValueError("The weights of terms must be a list of numbers.")
        if len(self.names) not in (0, len(weights)):
            raise ValueError("Each term needs one weight.")
        if self.max_terms is not None and self.max_terms < 1:
            raise ValueError("The cap on terms must be positive.")

    def encode(self, table: Table) -> Features:
        """Another file's documents, with the training vocabulary and weights."""
        columns = self.used_columns or [c.name for c in table.columns if c.role is Role.TEXT]
        if table.terms is None and not columns:
            message = _("{file} holds no documents. Open a file of text or terms.")
            raise InputError(message.format(file=table.name))
        exclusions = Exclusions.of(table)
        return self.features(self.transform(_documents(table, columns, exclusions)), exclusions)

    def features(self, matrix: Matrix, exclusions: Exclusions) -> Features:
        """`matrix` has each row that is kept so far."""
        filled = np.diff(matrix.indptr) > 0
        if not filled.any():
            raise InputError(
                _("No row has terms to cluster on. Choose another text column, or turn IDF off.")
            )
        if filled.all():
            return Features(matrix, self, exclusions)
        empty = exclusions.kept
        empty[exclusions.kept] = ~filled
        exclusions = exclusions.adding([(empty, Preparing.NO_TERMS())])
        note = Preparing.LEFT_OUT_EMPTY(count=int(empty.sum()))
        return Features(matrix[np.flatnonzero(filled)], self, exclusions, (note,))

    def transform(self, source: Terms | pl.Series) -> Matrix:
        """Weigh new rows. Terms are matched by name, and unknown ones are dropped."""
        counts, names = _counts(source)
        known = {name: column for column, name in enumerate(self.names)}
        if len(known) < len(self.names) and list(names) == list(self.names):
            return self.weigh(counts)  # labels repeat, so only their places tell them apart
        return self.weigh(counts, np.array([known.get(name, -1) for name in names], np.int32))

    def weigh(self, counts: Matrix, renumbered: Ints | None = None) -> Matrix:
        """Weigh counts whose column j is our term `renumbered[j]`, or none of ours if -1."""
        from scipy.sparse import csr_array  # slow to load, and tables do without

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


def term_features(
    table: Table, settings: FeatureSettings, texts: tuple[str, ...], exclusions: Exclusions
) -> Features:
    source = _documents(table, texts, exclusions)
    encoder, matrix = fit_terms(source, idf=settings.idf, max_terms=settings.max_terms)
    encoder = msgspec.structs.replace(encoder, used_columns=() if table.terms else texts)
    return encoder.features(matrix, exclusions)


def _documents(table: Table, columns: Sequence[str], exclusions: Exclusions) -> Terms | pl.Series:
    """The kept rows' term counts, or else their texts."""
    rows = np.flatnonzero(exclusions.kept)
    if terms := table.terms:
        return replace(terms, counts=terms.counts[rows]) if exclusions.count else terms
    joined, *rest = (table.cells.get_column(find_column(table, name)) for name in columns)
    for text in rest:
        joined = joined + "\n" + text
    return joined.gather(rows)


def fit_terms(
    source: Terms | pl.Series, *, idf: bool | None, max_terms: int | None
) -> tuple[TermEncoder, Matrix]:
    """Weigh a document file's counts, or raw text. A row may come out empty."""
    if max_terms is not None and max_terms < 1:
        raise InputError(_("The cap on terms per row must be 1 or more."))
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
