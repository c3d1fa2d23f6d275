"""Which rows have too few cells to be clustered."""

from collections.abc import Sequence

import numpy as np

from explorer.arrays import Floats
from explorer.data.features.exclusions import Exclusions
from explorer.errors import InputError
from explorer.language import _
from explorer.monitor import checkpoint
from explorer.notes import Note
from explorer.notes.preparing import Preparing
from explorer.wording import fill


def leave_out_incomplete(
    names: Sequence[str], values: Sequence[Floats], before: Exclusions, impute: bool
) -> tuple[Exclusions, list[Note]]:
    """The notes say what is left out, and what will be filled in."""
    gaps = np.zeros(len(values[0]), np.int32)
    absent = {}
    for name, column in zip(names, values, strict=True):
        checkpoint()
        if (mask := np.isnan(column)).any():
            absent[name] = mask
            gaps += mask
    after = before.adding([(gaps == len(values), Preparing.NO_VALUES())])
    if not impute:
        after = after.adding((mask, Preparing.NO_VALUE(column=n)) for n, mask in absent.items())
    emptiest = tuple(sorted(absent, key=lambda name: -absent[name].sum()))
    if not after.kept.any():
        problem = (
            _(
                "No row has a value in every feature; cells are missing in {columns:names}. "
                "Leave out the emptiest columns, or impute missing cells."
            )
            if absent
            else _("There are no rows to cluster. Choose other rows, or check the separator.")
        )
        raise InputError(fill(problem, columns=emptiest))
    counts = {
        Preparing.LEFT_OUT_INCOMPLETE: after.count - before.count,
        Preparing.FILLED: int(gaps[after.kept].sum()),
    }
    return after, [note(count=count, columns=emptiest) for note, count in counts.items() if count]
