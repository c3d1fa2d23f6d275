"""What `arrays.checked` leaves to check in a solver's input: sizes, and sparse indices."""

from typing import Any

import numpy as np

from explorer.arrays import Floats, Matrix, checked
from explorer.errors import InputError
from explorer.language import _

LARGEST = 1e150  # beyond this, squared distances overflow


def measurable(values: Floats, limit: float = LARGEST) -> float:
    """The greatest size among the values, if distances can be taken between them."""
    size = max(float(values.max(initial=0)), -float(values.min(initial=0)))
    if not size < limit:
        raise InputError(
            _("Some values are missing or too large to measure distances. Remove those rows.")
        )
    return size


def checked_csr(values: Any, columns: Any, bounds: Any, shape: Any) -> Matrix:
    """A float64 `csr_array` whose indices are all in range. SciPy checks only their ends."""
    from scipy.sparse import csr_array

    rows, width = checked(shape, np.int64, (2,), (0, 2**31 - 1)).tolist()
    values = checked(values, float, (None,))
    index = np.int32 if len(values) < 2**31 else np.int64
    bounds = checked(bounds, index, (rows + 1,), (0, len(values)))
    if bounds[0] or (np.diff(bounds) < 0).any():
        raise ValueError("sparse rows that are out of order")
    columns = checked(columns[: bounds[-1]], index, (int(bounds[-1]),), (0, width - 1))
    return csr_array((values[: bounds[-1]], columns, bounds), shape=(rows, width))
