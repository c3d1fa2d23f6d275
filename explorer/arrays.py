"""Array types, and what stands between outside arrays and the kernels, which check no bounds."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
# Dense floats or a scipy.sparse.csr_array; SciPy ships no types.
Matrix: TypeAlias = Any
Shape: TypeAlias = tuple[int | None, ...]  # None takes any length


def checked(
    values: Any, dtype: type, shape: Shape, within: tuple[float, float] | None = None
) -> np.ndarray:
    """A C-ordered, aligned, writable array of this type and shape, copied only if it must be.

    `within` gives the least and the greatest value allowed, and so refuses NaN.
    """
    values = np.asarray(values)
    if not np.can_cast(values.dtype, dtype, "same_kind"):
        raise ValueError(f"an array of {values.dtype} in place of {np.dtype(dtype)}")
    if values.ndim != len(shape) or any(
        wanted not in (None, length) for wanted, length in zip(shape, values.shape, strict=True)
    ):
        raise ValueError(f"an array of shape {values.shape} in place of {shape}")
    if within and values.size:
        low, high = within
        if not (low <= values.min().item() and values.max().item() <= high):
            raise ValueError(f"a value that is not between {low:g} and {high:g}")
    # Numba compiles a kernel once more for read-only arrays.
    return np.require(values, dtype, ("C", "A", "W", "E"))
