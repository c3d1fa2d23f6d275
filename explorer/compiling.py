"""How Numba kernels are compiled. Every kernel in the package takes one of these decorators."""

from collections.abc import Callable
from typing import Any

from numba import njit

from explorer.kernel_cache import KernelCache

# Kernels cannot allocate. Without reference counts (a private option) they compile a tenth sooner.
_LEAN = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_LIBERTIES = {"contract", "reassoc", "nnan", "ninf", "nsz"}
_FASTMATH = _LEAN | {"fastmath": _LIBERTIES, "no_rewrites": True}


def _cached(options: dict[str, Any]) -> Callable[[Any], Any]:
    def decorate(function: Any) -> Any:
        dispatcher = njit(nogil=True, **options)(function)
        dispatcher._cache = KernelCache(function)
        return dispatcher

    return decorate


# Kernels are called from Python and release the GIL. The others are called only from kernels.
kernel = _cached(_LEAN)
inlined = njit(forceinline=True, no_cpython_wrapper=True, **_LEAN)
# These may reorder sums, and must never meet NaN or infinity.
fastmath_kernel = _cached(_FASTMATH)
fastmath_subroutine = njit(no_cpython_wrapper=True, **_FASTMATH)
