"""The command that reproduces a result."""

import numpy as np

from explorer.analysis import flags
from explorer.analysis.result import Result
from explorer.arrays import Ints
from explorer.errors import InputError
from explorer.language import _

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
        first, _dash, last = part.strip().partition("-")
        last = last or first
        if not (first.isdecimal() and last.isdecimal() and 1 <= int(first) <= int(last) <= count):
            sentence = _("--rows takes ranges within 1-{count}, such as 1-5,9; not {part!r}.")
            raise InputError(sentence.format(count=count, part=part))
        chosen[int(first) - 1 : int(last)] = True
    return np.flatnonzero(chosen)


def command_for(result: Result, file: str) -> str | None:
    """The line that gives this result from the table in `file`, if one can be short enough."""
    settings, words = result.settings, ["cluster-explorer", "run", file]
    for spec in (result.table.asked, settings.features, settings, settings.spec()):
        words += flags.spelled(spec)
    if settings.within:
        words += ["--rows", spell_rows(settings.within.rows)]
    line = flags.command_line([*words, "-o", "clusters.csv"])
    return line if len(line) <= LONGEST else None
