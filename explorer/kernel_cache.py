"""Keeps compiled kernels on disk, under a key that covers all the source they were made from.

Numba's own cache looks only at a kernel's own file, raises if it cannot be read or written, and
runs damaged code. This one stands in its place, so it relies on Numba's private `_cache`, `_reduce`
and `_rebuild`. Should those change, kernels are compiled on every launch, and a test fails.
"""

import os
import pickle
import re
import sys
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from platformdirs import user_cache_path

MOST_FILES = 500  # those used last are kept; one release makes about 50
_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(rb"^(?:from|import) (explorer[\w.]*)(?: import (\([^)]*|.*))?", re.MULTILINE)
_VERSIONS = sys.version, numba.__version__, llvmlite.__version__, np.__version__


@cache
def _read(module: str) -> tuple[bytes, list[str]]:
    """A module's digest, and the names that it imports from this package, which may be modules."""
    stem = _ROOT.joinpath(*module.split("."))
    for path in stem.with_suffix(".py"), stem / "__init__.py":
        with suppress(OSError):
            source, names = path.read_bytes(), []
            for parent, members in _IMPORT.findall(source):
                names.append(parent)
                names += [parent + b"." + name for name in re.findall(rb"\b[a-z]\w*", members)]
            return sha256(source).digest(), [name.decode() for name in names]
    return b"", []


def sources_of(module: str) -> dict[str, bytes]:
    """The digests of a module and of all that it imports from this package, however indirectly."""
    digests, waiting = {}, [module]
    while waiting:
        if (name := waiting.pop()) not in digests:
            digests[name], imported = _read(name)
            waiting += imported
    return {name: digest for name, digest in digests.items() if digest}


class KernelCache(NullCache):
    """One file for each signature of a function. Any failure leaves Numba to compile it."""

    def __init__(self, function: Any) -> None:
        # Read now, as the module loads: an upgrade may replace the files under a running program.
        sources = sources_of(function.__module__)
        self._key = function.__module__, function.__qualname__, sources, _VERSIONS
        self._has_source = function.__module__ in sources

    def load_overload(self, signature: Any, context: Any) -> Any:
        # No `context.refresh()`, as Numba's own cache has: it imports SciPy and all that compiling
        # needs, for a third of a second, and kernels without reference counts link to none of it.
        with suppress(Exception):
            path = self._path(signature, context.codegen())
            content = path.read_bytes()
            if content[:32] == _seal(path, content[32:]):
                with suppress(OSError):
                    os.utime(path)
                return CompileResult._rebuild(context, *pickle.loads(content[32:]))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Dynamic globals are addresses in this process.
        if not self._has_source or compiled.library.has_dynamic_globals:
            return
        with suppress(Exception):
            path, content = self._path(signature, compiled.codegen), dumps(compiled._reduce())
            path.parent.mkdir(parents=True, exist_ok=True)
            for old in sorted(path.parent.glob("*.kernel"), key=os.path.getmtime)[: 1 - MOST_FILES]:
                old.unlink(missing_ok=True)
            path.write_bytes(_seal(path, content) + content)

    def _path(self, signature: Any, codegen: Any) -> Path:
        folder = numba.config.CACHE_DIR or user_cache_path("cluster-explorer", appauthor=False)
        key = repr((self._key, signature, codegen.magic_tuple()))
        return Path(folder, "kernels", f"{sha256(key.encode()).hexdigest()[:32]}.kernel")


def _seal(path: Path, content: bytes) -> bytes:
    """Tells a whole file from one that is damaged, or that another process is still writing."""
    return sha256(path.name.encode() + content).digest()
