"""Choose between a table's columns and its terms, and fit them."""

from dataclasses import replace

from explorer.arrays import Ints
from explorer.data.features.column_encoder import column_features
from explorer.data.features.encoded import Features
from explorer.data.features.exclusions import Exclusions
from explorer.data.features.terms import term_features
from explorer.data.options import FeatureSettings, Role
from explorer.data.roles import roles_of
from explorer.data.table import Column, Table
from explorer.errors import InputError
from explorer.language import _
from explorer.notes import Note
from explorer.notes.preparing import Preparing
from explorer.wording import fill


def build_features(table: Table, settings: FeatureSettings, within: Ints | None = None) -> Features:
    """Scaling, imputation and term weights are fitted on the rows `within`, or on all."""
    roles, exclusions = roles_of(table, settings), Exclusions.of(table, within)
    texts = tuple(name for name, role in roles.items() if role is Role.TEXT)
    if texts or table.terms is not None:
        return term_features(table, settings, texts, exclusions)
    columns = [column for column in table.columns if roles[column.name] is Role.FEATURE]
    if not columns:
        raise InputError(_why_no_features(table))
    features = column_features(table, settings, columns, exclusions)
    return replace(features, notes=features.notes + _passed_over(table, settings))


def _with_reason(column: Column) -> Note:
    if column.reason:
        return Preparing.COLUMN_AND_REASON(column=column.name, reason=column.reason)
    return Preparing.COLUMN_NOT_CHOSEN(column=column.name)


def _why_no_features(table: Table) -> str:
    if causes := [_with_reason(column) for column in table.columns if column.has_numbers]:
        problem = _("No column is a feature: {columns:list}. Choose the columns to cluster on.")
        return fill(problem, columns=causes)
    return _(
        "{file} has no numeric columns to cluster. Choose a text column or categories as "
        "features, or check the separator and header row."
    ).format(file=table.name)


def _passed_over(table: Table, settings: FeatureSettings) -> tuple[Note, ...]:
    """Say which columns of numbers are no features, unless the user chose so."""
    chosen = dict(settings.roles)
    causes = tuple(
        _with_reason(column)
        for column in table.columns
        if column.role in (Role.IGNORED, Role.NAME)
        and column.name not in chosen
        and column.has_numbers
    )
    return (Preparing.NOT_USED(columns=causes),) if causes else ()
