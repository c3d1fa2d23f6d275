"""How the Numba kernels for matrices and bisection are compiled."""

from numba import njit

# Without reference counts and unused wrappers, kernels compile sooner. They cannot allocate.
_LEAN = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
# Numba's cache notices changes to a kernel's own file only: clear it after editing what it calls.
kernel = njit(nogil=True, cache=True, **_LEAN)
inlined = njit(forceinline=True, no_cpython_wrapper=True, **_LEAN)
