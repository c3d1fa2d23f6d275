"""How the Numba kernels are compiled."""

from numba import njit

# Without reference counts and unused wrappers, kernels compile sooner. They cannot allocate.
LEAN = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
# Numba's cache notices changes to a kernel's own file only: clear it after editing what it calls.
kernel = njit(nogil=True, cache=True, **LEAN)
inlined = njit(forceinline=True, no_cpython_wrapper=True, **LEAN)
