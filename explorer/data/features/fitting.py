"""Fit a table's columns."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from explorer.arrays import Floats, Ints
from explorer.data.features.automatic import Plan, plan_for
from explorer.data.features.column_encoder import ColumnEncoder
from explorer.data.features.columns import AnyColumn, kind_of
from explorer.data.features.columns.category import CategoryColumn
from explorer.data.features.columns.number import NumberColumn, YesNoColumn
from explorer.data.features.encoded import Features
from explorer.data.features.exclusions import Exclusions
from explorer.data.features.gaps import WIDEST, GapModel
from explorer.data.features.missing import leave_out_incomplete
from explorer.data.features.sample import Sample
from explorer.data.features.transforms import Clip
from explorer.data.infer.carrying import categories_carry
from explorer.data.options import FeatureSettings, Role
from explorer.data.table import Column, Table
from explorer.errors import InputError
from explorer.language import _
from explorer.monitor import checkpoint
from explorer.notes import Note
from explorer.notes.preparing import Preparing
from explorer.parallel import blocks, parallel_map
from explorer.wording import fill


def column_features(
    table: Table, settings: FeatureSettings, columns: Sequence[Column], exclusions: Exclusions
) -> Features:
    own = dict(settings.transforms)
    scales = {column.name: own.get(column.name, settings.scale) for column in columns}
    drafts, values = [], {}
    for column in columns:
        checkpoint()
        # Codes are numbers to someone who chose both the column and a scale for it.
        chosen = column.name in own or column.role is not Role.FEATURE
        kind = kind_of(column, codes=scales[column.name] == "auto" or not chosen)
        draft, values[column.name] = kind.draft(table, column)
        drafts.append(draft)
    every = list(values.values())
    exclusions, notes = leave_out_incomplete(list(values), every, exclusions, settings.missing)
    rows = np.flatnonzero(exclusions.kept)
    kept = values if len(rows) == table.row_count else {n: v[rows] for n, v in values.items()}
    samples = _samples(kept, len(rows))

    plan = _plan(table, drafts, kept, samples, scales) if "auto" in scales.values() else Plan()
    fitted = []
    for draft in drafts:
        checkpoint()
        fitted.append(draft.fit(samples[draft.column], scales[draft.column], plan))
    notes += _far_cells(fitted, kept, rows, samples, scales)

    scale = settings.scale
    if scale == "auto":
        rescaled = any(column.treatment in ("standard", "log") for column in fitted)
        scale = "standard" if rescaled else "none"
    impute, estimate = settings.missing != "skip", settings.missing == "estimate"
    encoder = ColumnEncoder(tuple(fitted), scale, impute, estimate)
    if not estimate or len(encoder.names) > WIDEST:
        return encoder.features(every, exclusions, notes)
    # Fitted even if no cell is missing here, since some may be in new rows.
    matrix = encoder.scaled(every, rows, keep_gaps=True)
    ends = np.concatenate([column.ends(samples[column.column]) for column in fitted])
    encoder = replace(encoder, gaps=GapModel.fit(matrix, *ends.T.copy()))
    return encoder.features(every, exclusions, notes, matrix)


def _samples(values: Mapping[str, Floats], row_count: int) -> dict[str, Sample]:
    names = list(values)
    groups = parallel_map(
        lambda group: [(name, Sample(values[name])) for name in names[group]],
        blocks(len(names), 1 + 200_000 // row_count),
    )
    samples = dict(pair for group in groups for pair in group)
    for name, sample in samples.items():
        if not len(sample.values):
            problem = _("Column {name:quoted} is empty in these rows. Leave it out.")
            raise InputError(fill(problem, name=name))
    return samples


def _plan(
    table: Table,
    drafts: Sequence[AnyColumn],
    values: Mapping[str, Floats],
    samples: Mapping[str, Sample],
    scales: Mapping[str, str],
) -> Plan:
    words = [draft.column for draft in drafts if isinstance(draft, CategoryColumn)]
    ticks = {d.column: samples[d.column] for d in drafts if isinstance(d, YesNoColumn)}
    measured = {d.column: samples[d.column] for d in drafts if type(d) is NumberColumn}
    # Categories are features by default only where they were found to carry the table.
    carried = any(table.by_name[name].role is Role.FEATURE for name in words) or categories_carry(
        {name: values[name] for name in (*words, *ticks)}, {name: values[name] for name in measured}
    )
    rescaled = bool(words) or not {"auto", "none"}.issuperset(scales.values())
    return plan_for(measured, ticks, carried, rescaled)


def _far_cells(
    columns: Sequence[AnyColumn],
    values: Mapping[str, Floats],
    rows: Ints,
    samples: Mapping[str, Sample],
    scales: Mapping[str, str],
) -> list[Note]:
    far, clipped, total = [], [], 0
    for column in columns:
        if not isinstance(column, NumberColumn) or not column.transforms:
            continue
        name, sample, clip = column.column, samples[column.column], column.transforms[0]
        if scales[name] == "standard" and sample.has_far:
            far.append(name)
        elif isinstance(clip, Clip):
            count = len(sample.values) - len(sample.within(clip.low, clip.high))
            total += count
            if count == 1:
                row = rows[((values[name] < clip.low) | (values[name] > clip.high)).argmax()]
                clipped.append(Preparing.COLUMN_AND_ROW(column=name, row=int(row) + 1))
            elif count:
                clipped.append(Preparing.COLUMN_AND_CELLS(column=name, count=count))
    notes = [Preparing.FAR_VALUES(columns=tuple(far))] if far else []
    return notes + ([Preparing.CLIPPED(count=total, cells=tuple(clipped))] if total else [])
