"""The command that reproduces a result."""

from dataclasses import replace
from typing import Any

import numpy as np

from explorer.analysis import flags
from explorer.analysis.methods.registry import METHODS
from explorer.analysis.result import Result
from explorer.arrays import Ints
from explorer.data.options import Role
from explorer.errors import InputError

# Windows refuses longer command lines.
LONGEST = 30_000


def spell_rows(rows: Ints) -> str:
    """Ascending rows from 0 as ranges from 1, such as 1-5,9."""
    breaks = np.flatnonzero(np.diff(rows) != 1)
    firsts, lasts = rows[np.r_[0, breaks + 1]] + 1, rows[np.r_[breaks, -1]] + 1
    ranges = zip(firsts.tolist(), lasts.tolist(), strict=True)
    return ",".join(str(first) if first == last else f"{first}-{last}" for first, last in ranges)


def parse_rows(text: str, count: int) -> Ints:
    chosen = np.zeros(count, bool)
    for part in text.split(","):
        first, _, last = part.strip().partition("-")
        last = last or first
        if not (first.isdecimal() and last.isdecimal() and 1 <= int(first) <= int(last) <= count):
            raise InputError(f"--rows takes ranges within 1-{count}, such as 1-5,9; not {part!r}.")
        chosen[int(first) - 1 : int(last)] = True
    return np.flatnonzero(chosen)


def role_word(role: Role) -> str:
    return role.name.lower()


def _changed(group: tuple[flags.Flag, ...], values: Any) -> list[str]:
    defaults = type(values)()
    return [
        word
        for flag in group
        if (value := getattr(values, flag.field)) != getattr(defaults, flag.field)
        for word in flag.words(value)
    ]


def command_for(result: Result, file: str) -> str | None:
    """The line that gives this result from the table in `file`, if one can be short enough."""
    settings = result.settings
    assert settings.method is not None
    method = METHODS[settings.method]
    read = {"method", method.dial, *method.options}
    if settings.s is not None and method.dial == "s":
        settings = replace(settings, k=None)
    words = ["cluster-explorer", "run", file]
    words += _changed(flags.READING, result.table.asked)
    for column, role in settings.features.roles:
        words += flags.option("--role", f"{column}={role_word(role)}")
    words += _changed(flags.FEATURES, settings.features)
    words += _changed(tuple(flag for flag in flags.CLUSTERING if flag.field in read), settings)
    if settings.within:
        words += ["--rows", spell_rows(settings.within.rows)]
    line = flags.command_line([*words, "-o", "clusters.csv"])
    return line if len(line) <= LONGEST else None
