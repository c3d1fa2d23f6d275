"""From a table and its roles to the rows that are clustered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from explorer.arrays import Bools, Floats, Ints, Matrix
from explorer.data.features.scaling import LARGEST, Scaler, automatic_scale, fit_scaler
from explorer.data.limits import MAX_CATEGORIES, check_shape
from explorer.data.options import MISSING, SCALES, FeatureSettings, Role
from explorer.data.roles import categories, find_column, roles_of
from explorer.data.table import Column, Kind, Table
from explorer.errors import InputError
from explorer.far_values import without_far
from explorer.monitor import checkpoint
from explorer.parallel import blocks
from explorer.wording import counted, listed, quoted

if TYPE_CHECKING:
    from explorer.data.features.terms import TermEncoder


@dataclass(frozen=True, eq=False)
class Features:
    matrix: Matrix  # C-ordered float64, or csr for documents
    rows: Ints  # of the table, ascending
    names: Sequence[str]
    scale: str  # never "auto"
    documents: bool
    notes: tuple[str, ...]
    reasons: pl.Series  # per table row: why it was left out, else null
    encoder: "ColumnEncoder | DocumentEncoder"


@dataclass(frozen=True)
class Source:
    """How one column becomes a feature, or one feature of 0 or 1 for each of its categories."""

    column: str
    scaler: Scaler = Scaler()  # noqa: RUF009
    fill: float = 0.0  # for a missing cell: the median, or the commonest category's number
    levels: tuple[str, ...] | None = None

    @property
    def names(self) -> list[str]:
        if self.levels is None:
            return [self.column]
        return [f"{self.column} = {level}" for level in self.levels]


class _Exclusions:
    """The rows that are left out, each with the first reason that applied."""

    def __init__(self, table: Table, within: Ints | None) -> None:
        self._texts: list[str | None] = [None]
        self._codes = np.zeros(table.row_count, np.int32)
        if within is not None:
            outside = np.ones(table.row_count, bool)
            outside[within] = False
            self.add(outside, "not among the chosen rows")
        for column in table.columns:
            if column.is_surplus:
                long = table.cells.get_column(column.name).fill_null("") != ""
                self.add(long.to_numpy(), "more cells than there are columns")

    def add(self, mask: Bools, reason: str) -> int:
        """Give the number of rows that this newly leaves out."""
        fresh = mask & self.kept
        self._codes[fresh] = len(self._texts)
        self._texts.append(reason)
        return int(np.count_nonzero(fresh))

    @property
    def kept(self) -> Bools:
        return self._codes == 0

    def reasons(self) -> pl.Series:
        return pl.Series("reason", self._texts, pl.String).gather(self._codes)


@dataclass(frozen=True, eq=False)
class ColumnEncoder:
    sources: tuple[Source, ...]
    scale: str
    impute: bool

    def encode(self, table: Table) -> Features:
        """Another table's rows, with the scaling and imputation of the training rows."""
        values = [_values_in(table, source) for source in self.sources]
        exclusions = _Exclusions(table, None)
        names = [source.column for source in self.sources]
        notes = _leave_out_incomplete(names, values, exclusions, self.impute)
        return self.features(values, exclusions, notes)

    def features(
        self, values: Sequence[Floats], exclusions: _Exclusions, notes: Sequence[str]
    ) -> Features:
        rows = np.flatnonzero(exclusions.kept)
        names = tuple(name for source in self.sources for name in source.names)
        check_shape(len(rows), len(names))
        matrix = np.empty((len(rows), len(names)))
        for block in blocks(len(rows), max(2000, 200_000 // len(names))):
            parts = []
            for source, column in zip(self.sources, values, strict=True):
                checkpoint()
                part = column[rows[block]]
                part[np.isnan(part)] = source.fill
                if source.levels is None:
                    parts.append(source.scaler(part))
                else:
                    parts += [part == level for level in range(len(source.levels))]
            matrix[block] = np.array(parts, np.float64).T
        reasons = exclusions.reasons()
        return Features(matrix, rows, names, self.scale, False, tuple(notes), reasons, self)


@dataclass(frozen=True, eq=False)
class DocumentEncoder:
    terms: "TermEncoder"
    columns: tuple[str, ...]  # of text; none for a file of term counts

    def encode(self, table: Table) -> Features:
        """Another file's documents, with the training vocabulary and weights."""
        columns = self.columns or [each.name for each in table.columns if each.role is Role.TEXT]
        if table.terms is None and not columns:
            raise InputError(f"{table.name} holds no documents. Open a file of text or terms.")
        matrix = self.terms.transform(table.terms or _joined_text(table, columns))
        return self.features(matrix, np.arange(table.row_count), _Exclusions(table, None))

    def features(self, matrix: Matrix, rows: Ints, exclusions: _Exclusions) -> Features:
        """`matrix` has a row for each of `rows`."""
        empty = np.zeros(len(exclusions.kept), bool)
        empty[rows] = np.diff(matrix.indptr) == 0
        count = exclusions.add(empty, "no terms to cluster on")
        kept = exclusions.kept[rows]
        if not kept.any():
            raise InputError(
                "No row has terms to cluster on. Choose another text column, or turn IDF off."
            )
        if not kept.all():
            matrix, rows = matrix[np.flatnonzero(kept)], rows[kept]
        notes = (f"Left out {counted(count, 'row')} with no terms to cluster on.",) if count else ()
        reasons = exclusions.reasons()
        return Features(matrix, rows, self.terms.names, "none", True, notes, reasons, self)


def build_features(table: Table, settings: FeatureSettings, within: Ints | None = None) -> Features:
    """Scaling, imputation and term weights are fitted on the rows `within`, or on all."""
    for value, allowed in ((settings.scale, SCALES), (settings.missing, MISSING)):
        if value not in allowed:
            raise InputError(f"There is no choice {quoted(value)}. Use {', '.join(allowed)}.")
    roles = roles_of(table, settings)
    exclusions = _Exclusions(table, within)
    texts = tuple(name for name, role in roles.items() if role is Role.TEXT)
    if texts or table.terms is not None:
        return _document_features(table, settings, texts, exclusions)
    columns = [column for column in table.columns if roles[column.name] is Role.FEATURE]
    if not columns:
        raise InputError(_why_no_features(table))
    return _column_features(table, settings, columns, exclusions)


def _why_no_features(table: Table) -> str:
    numeric = [column for column in table.columns if column.has_numbers]
    if not numeric:
        return (
            f"{table.name} has no numeric columns to cluster. Choose a text column or categories "
            "as features, or check the separator and header row."
        )
    causes = [f"{quoted(column.name)} ({column.reason or 'not chosen'})" for column in numeric]
    return f"No column is a feature: {listed(causes)}. Choose the columns to cluster on."


def _document_features(
    table: Table, settings: FeatureSettings, texts: tuple[str, ...], exclusions: _Exclusions
) -> Features:
    from explorer.data.features.terms import fit_terms

    rows = np.flatnonzero(exclusions.kept)
    source = table.terms or _joined_text(table, texts)
    if len(rows) < table.row_count:
        if isinstance(source, pl.Series):
            source = source.gather(rows)
        else:
            source = replace(source, counts=source.counts[rows])
    terms, matrix = fit_terms(source, idf=settings.idf, max_terms=settings.max_terms)
    return DocumentEncoder(terms, () if table.terms else texts).features(matrix, rows, exclusions)


def _joined_text(table: Table, columns: Sequence[str]) -> pl.Series:
    first, *rest = (table.cells.get_column(find_column(table, name)) for name in columns)
    for text in rest:
        first = first + "\n" + text
    return first


def _column_features(
    table: Table, settings: FeatureSettings, columns: Sequence[Column], exclusions: _Exclusions
) -> Features:
    impute = settings.missing == "impute"
    names = [column.name for column in columns]
    values, levels = zip(*(_values_of(table, column) for column in columns), strict=True)
    notes = _leave_out_incomplete(names, values, exclusions, impute)
    notes += _passed_over(table, settings)
    kept = exclusions.kept

    known, bulks = [], {}
    for index, column in enumerate(values):
        checkpoint()
        present = kept & ~np.isnan(column)
        known.append(column if present.all() else column[present])
        if not len(known[index]):
            raise InputError(f"Column {quoted(names[index])} is empty in these rows. Leave it out.")
        if levels[index] is None:
            bulks[index] = without_far(known[index])

    scale = settings.scale
    if scale == "auto":
        mixed = 0 < len(bulks) < len(columns)
        numeric = automatic_scale(names, list(bulks.values())) if bulks and not mixed else "none"
        scale = "standard" if mixed else numeric
    far = [quoted(names[i]) for i, bulk in bulks.items() if len(bulk) < len(known[i])]
    if far and scale == "standard":
        notes.append(f"Far values in {listed(far)} are clustered, but do not set the scale.")

    sources = []
    for index, name in enumerate(names):
        checkpoint()
        if levels[index] is None:
            median = float(np.median(known[index])) if impute else 0.0
            sources.append(Source(name, fit_scaler(scale, known[index], bulks[index]), median))
        else:
            commonest = np.bincount(known[index].astype(np.int64)).argmax()
            sources.append(Source(name, fill=float(commonest), levels=levels[index]))
    return ColumnEncoder(tuple(sources), scale, impute).features(values, exclusions, notes)


def _passed_over(table: Table, settings: FeatureSettings) -> list[str]:
    """Say which columns of numbers are no features, unless the user chose so."""
    chosen = dict(settings.roles)
    causes = [
        f"{quoted(column.name)} ({column.reason})"
        for column in table.columns
        if column.role in (Role.IGNORED, Role.NAME)
        and column.name not in chosen
        and column.has_numbers
    ]
    return [f"Not used as features: {listed(causes, 6)}."] if causes else []


def _values_of(table: Table, column: Column) -> tuple[Floats, tuple[str, ...] | None]:
    """A column's numbers, or the numbers and names of its categories. NaN is missing."""
    if column.numbers is not None:
        # Such values stand for "no data" in some programs, and their squares overflow.
        huge = np.abs(column.numbers) > LARGEST
        if huge.any():
            raise InputError(
                f"Column {quoted(column.name)} holds {column.numbers[huge][0]:g}, which is too "
                f"large to cluster. Empty or rescale cells beyond {LARGEST:g}."
            )
        return column.numbers, None
    codes, levels = categories(table, column.name)
    if not levels or column.kind is Kind.EMPTY:
        raise InputError(f"Column {quoted(column.name)} is empty. Leave it out of the features.")
    if len(levels) > MAX_CATEGORIES:
        raise InputError(
            f"Column {quoted(column.name)} is not numeric ({column.reason}) and has "
            f"{len(levels):,} different values, over the limit of {MAX_CATEGORIES} categories. "
            "Leave it out, or cluster it as text."
        )
    return np.where(codes < 0, np.nan, codes), tuple(levels)


def _values_in(table: Table, source: Source) -> Floats:
    name = find_column(table, source.column)
    if source.levels is not None:
        codes, levels = categories(table, name)
        # A category that training never saw is none of the known ones.
        numbers = {level: index for index, level in enumerate(source.levels)}
        return np.array([*(numbers.get(level, -1) for level in levels), np.nan])[codes]
    column = table.by_name[name]
    if column.kind is Kind.EMPTY:
        return np.full(table.row_count, np.nan)
    if column.numbers is None:
        raise InputError(
            f"Column {quoted(name)} of {table.name} does not hold numbers ({column.reason}), as it "
            "did when the clusters were found. Correct its cells."
        )
    return _values_of(table, column)[0]


def _leave_out_incomplete(
    names: Sequence[str], values: Sequence[Floats], exclusions: _Exclusions, impute: bool
) -> list[str]:
    """Give the notes that say what was left out or filled in."""
    gaps = np.zeros(len(values[0]), np.int32)
    absent = {}
    for name, column in zip(names, values, strict=True):
        checkpoint()
        if (mask := np.isnan(column)).any():
            absent[name] = mask
            gaps += mask
    count = exclusions.add(gaps == len(values), "no value in any feature")
    if not impute:
        count += sum(exclusions.add(mask, f"no value in {name}") for name, mask in absent.items())
    where = listed([quoted(name) for name in sorted(absent, key=lambda n: -absent[n].sum())])
    kept = exclusions.kept
    if not kept.any():
        raise InputError(
            f"No row has a value in every feature; cells are missing in {where}. "
            "Leave out the emptiest columns, or impute missing cells."
            if absent
            else "There are no rows to cluster. Choose other rows, or check the separator."
        )
    notes = [f"Left out {counted(count, 'row')} with missing cells in {where}."] if count else []
    if filled := int(gaps[kept].sum()):
        notes.append(
            f"Filled {counted(filled, 'missing cell')} in {where} with the column's median or "
            "commonest category."
        )
    return notes
