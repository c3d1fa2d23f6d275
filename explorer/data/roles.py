"""The roles in force, and what the name and class columns say."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from explorer.arrays import Ints
from explorer.data.infer.spelling import name_key
from explorer.data.options import FeatureSettings, Role
from explorer.data.table import Column, Kind, Table
from explorer.errors import InputError
from explorer.language import _
from explorer.wording import fill

# "NA" may be North America, "None" an answer and "-" a blood group, so words are missing less
# readily than numbers.
_MISSING_WORDS = ["", "#N/A", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "?"]


def roles_of(table: Table, settings: FeatureSettings) -> dict[str, Role]:
    chosen = dict(settings.roles)
    return {column.name: chosen.get(column.name, column.role) for column in table.columns}


def choose_roles(
    table: Table, *, columns: Sequence[str] | None, text: str | None, label: str | None
) -> tuple[tuple[str, Role], ...]:
    """The changes of role that make exactly these columns the features, text and known class."""
    if columns and text:
        raise InputError(_("Rows are clustered on columns or on a text, not both. Choose one."))
    roles = {column.name: column.role for column in table.columns}
    wanted = {find_column(table, name): Role.FEATURE for name in columns or ()}
    if text:
        wanted[find_column(table, text)] = Role.TEXT
    displaced = {Role.FEATURE, Role.TEXT} if wanted else set()
    if label:
        name = find_column(table, label)
        if name in wanted:
            problem = _(
                "Column {name:quoted} cannot be both the known class and clustered on. Leave it "
                "out of one."
            )
            raise InputError(fill(problem, name=name))
        wanted[name] = Role.CLASS
        displaced.add(Role.CLASS)
    changes = {name: Role.IGNORED for name, role in roles.items() if role in displaced} | wanted
    return tuple(
        (name, changes[name]) for name in roles if changes.get(name, roles[name]) != roles[name]
    )


def find_column(table: Table, name: str) -> str:
    """The column that a typed name means; case and character width matter only in a tie."""
    names = table.by_name
    if name in names:
        return name
    close = [other for other in names if name_key(other) == name_key(name)]
    if len(close) == 1:
        return close[0]
    problem = _("{file} has no column {name:quoted}. Its columns are {names:names12}.")
    raise InputError(fill(problem, file=table.name, name=name, names=list(names)))


def _column_with(role: Role, table: Table, settings: FeatureSettings) -> str | None:
    """The user's choice goes before a default."""
    names = [name for name, other in roles_of(table, settings).items() if other is role]
    chosen = dict(settings.roles)
    return min(names, key=lambda name: name not in chosen, default=None)


def row_names(table: Table, settings: FeatureSettings) -> pl.Series:
    names = pl.format(_("Row {number}").format(number="{}"), pl.int_range(1, table.row_count + 1))
    if (column := _column_with(Role.NAME, table, settings)) is None:
        return pl.select(names.alias("name")).to_series()
    given = table.cells.get_column(column).alias("name")
    if not (given.fill_null("") == "").any():
        return given
    return given.to_frame().select(pl.coalesce(pl.col("name").replace("", None), names)).to_series()


def known_classes(table: Table, settings: FeatureSettings) -> tuple[str, Ints, list[str]] | None:
    """The column, each row's class (-1 if missing) and the classes' names."""
    column = _column_with(Role.CLASS, table, settings)
    return None if column is None else (column, *categories(table, column))


def categories(table: Table, column: str) -> tuple[Ints, list[str]]:
    """Each row's category (-1 if missing) and the categories' names, in order."""
    return categories_in(table.cells.get_column(column), table.by_name[column])


def categories_in(cells: pl.Series, described: Column) -> tuple[Ints, list[str]]:
    texts = cells.fill_null("").str.strip_chars()
    if described.kind is Kind.NUMBER and described.numbers is not None:
        present = np.flatnonzero(~np.isnan(described.numbers))
        _, first, inverse = np.unique(
            described.numbers[present], return_index=True, return_inverse=True
        )
        codes = np.full(len(texts), -1, np.int32)
        codes[present] = inverse
        return codes, texts.gather(present[first]).to_list()
    names = texts.unique().sort()
    names = names.filter(~names.is_in(_MISSING_WORDS))
    # Among longer words, NA is R's missing value; among codes such as EU, it is one of them.
    others = names.filter(names != "NA")
    if not others.str.contains("^[A-Z]{2,5}$").all() or others.is_in(["MALE", "YES", "TRUE"]).any():
        names = others
    physical = texts.cast(pl.Enum(names), strict=False).to_physical()
    return physical.cast(pl.Int32).fill_null(-1).to_numpy(), names.to_list()
