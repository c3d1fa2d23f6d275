"""Choose between a table's columns and its terms, and fit them."""

from dataclasses import replace

from explorer.arrays import Ints
from explorer.data.features.encoded import Features
from explorer.data.features.exclusions import Exclusions
from explorer.data.features.fitting import column_features
from explorer.data.features.terms import term_features
from explorer.data.options import FeatureSettings, Role
from explorer.data.roles import roles_of
from explorer.data.table import Column, Table
from explorer.errors import InputError
from explorer.language import _
from explorer.notes import Note
from explorer.notes.preparing import Preparing
from explorer.notes.reading import Reading
from explorer.wording import fill


def build_features(table: Table, settings: FeatureSettings, within: Ints | None = None) -> Features:
    """Scaling, imputation and term weights are fitted on the rows `within`, or on all."""
    roles, exclusions = roles_of(table, settings), Exclusions.of(table, within)
    texts = tuple(name for name, role in roles.items() if role is Role.TEXT)
    if table.terms is not None:
        return term_features(table, settings, texts, exclusions)
    if texts:
        features = term_features(table, settings, texts, exclusions)
    elif columns := [column for column in table.columns if roles[column.name] is Role.FEATURE]:
        features = column_features(table, settings, columns, exclusions)
    else:
        raise InputError(_why_no_features(table))
    left_out = _left_out(table, roles, set(features.encoder.used_columns))
    return replace(features, notes=features.notes + left_out)


def _with_reason(column: Column) -> Note:
    if column.reason and column.role is not Role.FEATURE:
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


def _left_out(table: Table, roles: dict[str, Role], used: set[str]) -> tuple[Note, ...]:
    """A note for each reason, which names the columns that it keeps out."""
    by_role = {
        Role.NAME: Reading.ROW_NAMES(),
        Role.CLASS: Reading.KNOWN_CLASSES(),
        Role.FEATURE: Reading.BESIDE_PROSE(),
    }
    unchosen = Preparing.UNCHOSEN()
    groups: dict[Note, list[str]] = {}
    for column in table.columns:
        if column.name not in used:
            role = roles[column.name]
            reason = column.reason if role is column.role else None
            groups.setdefault(reason or by_role.get(role, unchosen), []).append(column.name)
    return tuple(
        Preparing.LEFT_OUT_COLUMNS(reason=reason, columns=tuple(names), count=len(names))
        for reason, names in groups.items()
    )
