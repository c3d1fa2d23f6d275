"""Compiled code is never stale, and a cache that fails costs only time."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import explorer
from explorer import kernel_cache
from explorer.compiling import kernel
from explorer.core import composites

PACKAGE = Path(explorer.__file__).parent


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return tmp_path / "kernels"


def compiles(dtype=float):
    """Use a kernel as a new process would. Tells whether it had to be compiled."""
    fresh, sums = kernel(composites._add_rows.py_func), np.zeros((1, 2))
    fresh(np.ones((3, 2), dtype), np.zeros(3, np.int32), False, sums)
    assert sums.tolist() == [[3, 3]]
    return not fresh.stats.cache_hits


def test_each_signature_is_compiled_once(folder):
    assert [compiles(kind) for kind in (float, np.float32) * 2] == [True, True, False, False]


@pytest.mark.parametrize("damage", ["emptied", "cut short", "one bit"])
def test_a_damaged_file_is_compiled_again_and_mended(folder, damage):
    compiles()
    (path,) = folder.iterdir()
    content = bytearray(path.read_bytes())
    content[len(content) // 9] ^= damage == "one bit"
    path.write_bytes(content[: {"emptied": 0, "cut short": 1000}.get(damage)])
    assert [compiles(), compiles()] == [True, False]


def test_a_cache_that_cannot_be_made(folder):
    folder.write_text("a file in the folder's place")
    assert [compiles(), compiles()] == [True, True]


def test_a_full_disk(folder, monkeypatch):
    def full(path, content):
        path.touch()
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", full)
        assert compiles()
    assert [compiles(), compiles()] == [True, False]


def test_only_the_files_used_last_are_kept(folder, monkeypatch):
    monkeypatch.setattr(kernel_cache, "MOST_FILES", 3)
    compiles()
    (used,) = folder.iterdir()
    for age, path in enumerate([used, *(folder / f"{n}.kernel" for n in "abc"), folder / "other"]):
        path.touch()
        os.utime(path, (1e9 + age, 1e9 + age))
    assert [compiles(), compiles(np.float32), compiles()] == [False, True, False]
    assert {path.name for path in folder.iterdir() if len(path.name) < 20} == {"c.kernel", "other"}


def test_an_edit_to_what_a_kernel_imports_takes_effect(tmp_path):
    package = tmp_path / "explorer"
    package.mkdir()
    for name in ("__init__.py", "compiling.py", "kernel_cache.py"):
        shutil.copy(PACKAGE / name, package)
    (package / "middle.py").write_text("from explorer import (\n    far,\n)\nVALUE = far.VALUE\n")
    (package / "loop.py").write_text(
        "from explorer.compiling import kernel\nfrom explorer.middle import VALUE\n"
        "@kernel\ndef value():\n    return VALUE\n"
    )

    def run(value):
        (package / "far.py").write_text(f"VALUE = {value}")
        (package / "unrelated.py").write_text(f"# {len(list(tmp_path.rglob('*')))}")
        code = "from explorer.loop import value; print(value(), len(value.stats.cache_hits))"
        env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-Bc", code], cwd=tmp_path, env=env).split()

    assert [run(1), run(2), run(1)] == [[b"1", b"0"], [b"2", b"0"], [b"1", b"1"]]


def test_nothing_escapes_the_key():
    """It follows absolute imports only, and Numba's own cache would not follow any."""
    for path in PACKAGE.rglob("*.py"):
        assert not re.search(r"cache=True|^from \.", path.read_text("utf-8"), re.MULTILINE), path
    sources = kernel_cache.sources_of("explorer.core.convex.solver.hessian")
    assert {"explorer.core.simd", "explorer.core.convex.kernel_sums.exponentials"} <= set(sources)
