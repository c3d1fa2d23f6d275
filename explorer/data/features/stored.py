"""Features in a project: the scaling or term weights as fitted, not the rules that gave them."""

from typing import Self

import msgspec
import numpy as np
import polars as pl
from msgspec.structs import replace

from explorer.arrays import Matrix
from explorer.data.features.column_encoder import ColumnEncoder
from explorer.data.features.encoded import Features
from explorer.data.features.exclusions import Exclusions
from explorer.data.features.terms import TermEncoder
from explorer.data.table import Table
from explorer.notes import Note


class StoredFeatures(msgspec.Struct, frozen=True, eq=False):
    """What the table does not hold already."""

    encoder: ColumnEncoder | TermEncoder
    exclusions: Exclusions
    notes: tuple[Note, ...] = ()
    # The terms of raw text. Its matrix is saved too, since a later release may cut it otherwise.
    terms: pl.Series | None = None

    @classmethod
    def of(cls, features: Features) -> Self:
        encoder, terms = features.encoder, None
        if isinstance(encoder, TermEncoder):
            terms = pl.Series(encoder.names, dtype=pl.String) if encoder.used_columns else None
            encoder = replace(encoder, names=())
        return cls(encoder, features.exclusions, features.notes, terms)

    def restore(self, table: Table, matrix: Matrix | None = None) -> Features:
        """`matrix` is needed with `terms`. Raises ValueError if the parts do not fit together."""
        encoder, kept = self.encoder, self.exclusions.kept
        if kept.shape != (table.row_count,) or not kept.any():
            raise ValueError("The rows are not the table's.")
        if isinstance(encoder, ColumnEncoder):
            values = encoder.read(table)
            if not encoder.impute and any(np.isnan(each[kept]).any() for each in values):
                raise ValueError("A row that was clustered has no value.")
            return encoder.features(values, self.exclusions, self.notes)
        if self.terms is not None:
            encoder = replace(encoder, names=self.terms.to_list())
        elif table.terms is not None:
            encoder, counts = replace(encoder, names=table.terms.names), table.terms.counts
            matrix = encoder.weigh(counts if kept.all() else counts[np.flatnonzero(kept)])
        if matrix is None or matrix.shape != (kept.sum(), len(encoder.weights)):
            raise ValueError("The matrix does not have these rows and terms.")
        return Features(matrix, encoder, self.exclusions, self.notes)
