"""How much memory something keeps alive."""

import gc
from types import FunctionType, ModuleType

import numpy as np


def array_bytes(*roots: object) -> dict[int, int]:
    """The size of each array that can be reached from the roots, by its id."""
    sizes: dict[int, int] = {}
    seen, waiting = set(), list(roots)
    while waiting:
        value = waiting.pop()
        if id(value) in seen or isinstance(value, type | ModuleType | FunctionType):
            continue
        seen.add(id(value))
        if not isinstance(value, np.ndarray):
            waiting += gc.get_referents(value)
        elif isinstance(value.base, np.ndarray):
            waiting.append(value.base)
        else:
            sizes[id(value)] = value.nbytes
    return sizes
