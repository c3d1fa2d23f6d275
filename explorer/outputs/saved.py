"""What a project file holds. msgspec derives the manifest from these types and those inside them.

So field names are the format's keys, and a new field needs a default. What cannot be told from a
type, such as whether an index is in range, is checked by `restore`.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Self

import numpy as np
import polars as pl
from msgspec import Meta, Struct

from explorer.analysis.judging import judged
from explorer.analysis.naming import NamedRows
from explorer.analysis.result import Fit, Result, Space
from explorer.analysis.settings import Settings
from explorer.analysis.space import build_space
from explorer.arrays import Floats, Ints, Matrix, checked
from explorer.core.checks import checked_csr
from explorer.core.model import FINITE
from explorer.core.projections import Axes
from explorer.data.features.encoded import Features
from explorer.data.features.stored import StoredFeatures
from explorer.data.table import Kind, Table, Terms
from explorer.outputs.archive import expect
from explorer.specs import Whole


class Sparse(Struct, frozen=True):
    """A matrix by compressed rows."""

    values: np.ndarray
    columns: Ints
    starts: Ints

    @classmethod
    def of(cls, matrix: Matrix) -> Self:
        return cls(matrix.data, matrix.indices, matrix.indptr)

    def restore(self, width: int) -> Matrix:
        expect(np.isfinite(self.values).all(), "a value that is no number")
        return checked_csr(self.values, self.columns, self.starts, (len(self.starts) - 1, width))


class SavedTerms(Struct, frozen=True):
    counts: Sparse
    names: pl.Series
    idf: bool


class SavedTable(Struct, frozen=True):
    table: Table  # without its path or its terms
    terms: SavedTerms | None = None

    @classmethod
    def of(cls, table: Table) -> Self:
        bare, terms = replace(table, path=None, terms=None), table.terms
        if terms is None:
            return cls(bare)
        names = pl.Series(list(terms.names), dtype=pl.String)
        return cls(bare, SavedTerms(Sparse.of(terms.counts), names, terms.idf))

    def restore(self) -> Table:
        table, terms = self.table, None
        expect([column.name for column in table.columns] == table.cells.columns, "missing cells")
        for column in table.columns:
            if column.numbers is not None or column.kind is Kind.NUMBER:
                expect(
                    getattr(column.numbers, "shape", ()) == (table.row_count,), "missing numbers"
                )
        if saved := self.terms:
            expect(not saved.names.has_nulls(), "a term with no name")
            terms = Terms(saved.counts.restore(len(saved.names)), saved.names.to_list(), saved.idf)
            expect(terms.counts.shape[0] == table.row_count, "missing terms")
        return replace(table, path=None, terms=terms)


class SavedFeatures(Struct, frozen=True):
    table: Whole
    fitted: StoredFeatures
    matrix: Sparse | None = None

    @classmethod
    def of(cls, features: Features, table: int) -> Self:
        fitted = StoredFeatures.of(features)
        return cls(table, fitted, None if fitted.terms is None else Sparse.of(features.matrix))

    def restore(self, tables: Sequence[Table]) -> Features:
        terms, matrix = self.fitted.terms, None
        if self.matrix and terms is not None:
            expect(not terms.has_nulls(), "a term with no name")
            matrix = self.matrix.restore(len(terms))
        features = self.fitted.restore(tables[self.table], matrix)
        rows = features.matrix
        whole = np.diff(rows.indptr) if features.sparse else np.isfinite(rows)
        expect(whole.all(), "a row with no values")
        return features


class SavedSpace(Struct, frozen=True):
    features: Whole
    metric: Annotated[str, Meta(pattern="^(euclidean|cosine)$")]
    components: Whole = 0
    axes: Axes | None = None

    @classmethod
    def of(cls, space: Space, features: int) -> Self:
        return cls(features, space.metric, space.components, space.axes)

    def restore(self, features: Features) -> Space:
        expect(bool(self.components) == bool(self.axes), "missing axes")
        if axes := self.axes:
            (count,), width = axes.explained.shape, len(features.names)
            checked(axes.components, float, (count, width), FINITE)
            checked(axes.centre, float, (width,), FINITE)
        return build_space(features, self.metric, self.components, axes)


class SavedRun(Struct, frozen=True):
    space: Whole
    settings: Settings
    fit: Fit  # without its model
    model: dict[str, np.ndarray] = {}
    history: dict[str, Floats] = {}
    identities: tuple[Annotated[int, Meta(ge=0, lt=2**31)], ...] = ()
    names: dict[int, str] = {}

    @classmethod
    def of(cls, result: Result, space: int) -> Self:
        model = dict(result.fit.model.arrays()) if result.fit.model else {}
        rest = dict(result.history), result.identities, dict(result.names)
        return cls(space, result.settings, replace(result.fit, model=None), model, *rest)

    def restore(self, table: Table, features: Features, space: Space) -> Result:
        kind = self.settings.spec().solver_type().model
        fit = replace(self.fit, model=kind.from_arrays(self.model) if self.model else None)
        fit.check(*space.points.shape)
        if fit.structure is None:  # format 1 kept none
            fit = judged(fit, space)
        check_settings(self.settings, table)
        for values in self.history.values():
            checked(values, float, (len(self.history["iteration"]),))
        expect(len(self.identities) in (0, len(fit.centrals)), "missing identities")
        rest = self.history, self.identities, self.names
        return Result(table, self.settings, features, space, fit, *rest)


class Saved(Struct, frozen=True):
    """What runs share is listed once, and referred to by its place."""

    tables: tuple[SavedTable, ...]  # the first is the open one
    settings: Settings = Settings()
    features: tuple[SavedFeatures, ...] = ()
    spaces: tuple[SavedSpace, ...] = ()
    current: SavedRun | None = None
    pins: tuple[tuple[str, SavedRun], ...] = ()  # each with its title
    names: tuple[NamedRows, ...] = ()


def check_rows(rows: Ints, table: Table) -> None:
    checked(rows, np.int64, (None,), (0, table.row_count - 1))
    expect((rows[1:] > rows[:-1]).all(), "rows out of order")


def check_settings(settings: Settings, table: Table) -> None:
    if settings.within:
        expect(len(settings.within.rows), "no rows")
        check_rows(settings.within.rows, table)
