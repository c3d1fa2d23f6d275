"""Fit a table's columns, and encode its rows or another table's."""

from collections.abc import Sequence
from typing import ClassVar

import msgspec
import numpy as np

from explorer.arrays import Bools, Floats, Ints
from explorer.data.features.columns import AnyColumn, kind_of
from explorer.data.features.columns.number import NumberColumn
from explorer.data.features.encoded import Features
from explorer.data.features.exclusions import Exclusions
from explorer.data.features.missing import leave_out_incomplete
from explorer.data.features.scaling import Sample, automatic_scale
from explorer.data.limits import check_shape
from explorer.data.options import FeatureSettings
from explorer.data.table import Column, Table
from explorer.errors import InputError
from explorer.language import _
from explorer.monitor import checkpoint
from explorer.notes import Note
from explorer.notes.preparing import Preparing
from explorer.parallel import blocks
from explorer.wording import fill


class ColumnEncoder(msgspec.Struct, frozen=True, tag_field="kind", tag="columns"):
    columns: tuple[AnyColumn, ...]
    scale: str
    impute: bool

    of_terms: ClassVar = False

    def __post_init__(self) -> None:
        if not self.columns:
            raise ValueError("There is no column to encode.")

    @property
    def used_columns(self) -> tuple[str, ...]:
        return tuple(column.column for column in self.columns)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for column in self.columns for name in column.names)

    def encode(self, table: Table) -> Features:
        """Another table's rows, with the scaling and imputation of the training rows."""
        values = self.read(table)
        exclusions, notes = leave_out_incomplete(
            self.used_columns, values, Exclusions.of(table), self.impute
        )
        return self.features(values, exclusions, notes)

    def read(self, table: Table) -> list[Floats]:
        return [column.read(table) for column in self.columns]

    def completed(self, values: Sequence[Floats], rows: Ints) -> list[Floats]:
        """Each column's values in these rows. Missing ones are filled in here and nowhere else."""
        parts = [each[rows] for each in values]
        for column, part in zip(self.columns, parts, strict=True):
            checkpoint()
            part[np.isnan(part)] = column.imputed
        return parts

    def features(
        self, values: Sequence[Floats], exclusions: Exclusions, notes: Sequence[Note]
    ) -> Features:
        rows, width = np.flatnonzero(exclusions.kept), len(self.names)
        check_shape(len(rows), width)
        matrix = np.empty((len(rows), width))
        for block in blocks(len(rows), max(2000, 200_000 // width)):
            parts = []
            for column, part in zip(self.columns, self.completed(values, rows[block]), strict=True):
                checkpoint()
                parts += column.apply(part)
            matrix[block] = np.array(parts, np.float64).T
        return Features(matrix, self, exclusions, tuple(notes))


def column_features(
    table: Table, settings: FeatureSettings, columns: Sequence[Column], exclusions: Exclusions
) -> Features:
    names, impute = [column.name for column in columns], settings.missing == "impute"
    drafts, values = zip(*(kind_of(each).draft(table, each) for each in columns), strict=True)
    exclusions, notes = leave_out_incomplete(names, values, exclusions, impute)
    kept = exclusions.kept
    samples = {name: _sample(name, each, kept) for name, each in zip(names, values, strict=True)}
    numbers = [draft.column for draft in drafts if isinstance(draft, NumberColumn)]

    scale = settings.scale
    if scale == "auto" and numbers == names:
        scale = automatic_scale(names, [samples[name].bulk for name in names])
    elif scale == "auto":
        scale = "standard" if numbers else "none"
    if scale == "standard" and (far := tuple(name for name in numbers if samples[name].has_far)):
        notes.append(Preparing.FAR_VALUES(columns=far))

    fitted = []
    for draft in drafts:
        checkpoint()
        fitted.append(draft.fit(samples[draft.column], scale, impute))
    return ColumnEncoder(tuple(fitted), scale, impute).features(values, exclusions, notes)


def _sample(name: str, values: Floats, kept: Bools) -> Sample:
    checkpoint()
    present = kept & ~np.isnan(values)
    if not present.any():
        problem = _("Column {name:quoted} is empty in these rows. Leave it out.")
        raise InputError(fill(problem, name=name))
    return Sample(values if present.all() else values[present])
