"""Which rows have too few cells to be clustered."""

from collections.abc import Sequence

import numpy as np

from explorer.arrays import Bools, Floats, Ints
from explorer.data.features.exclusions import Exclusions
from explorer.data.features.gaps import LEAST_KNOWN
from explorer.errors import InputError
from explorer.language import _
from explorer.monitor import checkpoint
from explorer.notes import Note
from explorer.notes.preparing import Preparing
from explorer.wording import fill


def count_gaps(values: Sequence[Floats]) -> tuple[Ints, dict[int, Bools]]:
    """How many cells each row lacks, and which rows they are for each column that has gaps."""
    gaps = np.zeros(len(values[0]), np.int32)
    absent = {}
    for place, column in enumerate(values):
        checkpoint()
        if np.count_nonzero(mask := np.isnan(column)):
            absent[place] = mask
            gaps += mask
    return gaps, absent


def leave_out_incomplete(
    names: Sequence[str], values: Sequence[Floats], before: Exclusions, missing: str
) -> tuple[Exclusions, list[Note]]:
    """The notes say what is left out, and what will be filled in."""
    gaps, masks = count_gaps(values)
    absent = {names[place]: mask for place, mask in masks.items()}
    after = before.adding([(gaps == len(values), Preparing.NO_VALUES())])
    if missing == "skip":
        after = after.adding((mask, Preparing.NO_VALUE(column=n)) for n, mask in absent.items())
    elif missing == "estimate" and absent:
        scant = len(values) - gaps < LEAST_KNOWN * len(values)
        # In the unused rows of a form, its formulas still give 0.
        unused = 2 * gaps > len(values)
        for column in values if unused.any() else ():
            unused &= ~(np.abs(column) > 0)
        after = after.adding([(scant, Preparing.FEW_VALUES()), (unused, Preparing.UNUSED_ROW())])

    def emptiest(rows: Bools) -> tuple[str, ...]:
        counts = {name: np.count_nonzero(mask & rows) for name, mask in absent.items()}
        return tuple(sorted(filter(counts.get, counts), key=lambda name: -counts[name]))

    if not after.kept.any():
        problem = (
            _(
                "No row has enough values; cells are missing in {columns:names}. "
                "Leave out the emptiest columns, or impute missing cells."
            )
            if before.kept.any()
            else _("There are no rows to cluster. Choose other rows, or check the separator.")
        )
        raise InputError(fill(problem, columns=emptiest(before.kept)))
    notes = []
    if count := after.count - before.count:
        columns = emptiest(before.kept & ~after.kept)
        notes.append(Preparing.LEFT_OUT_INCOMPLETE(count=count, columns=columns))
    if absent and (count := int(gaps[after.kept].sum())):
        filled = Preparing.ESTIMATED if missing == "estimate" else Preparing.FILLED
        notes.append(filled(count=count, columns=emptiest(after.kept)))
    return after, notes
