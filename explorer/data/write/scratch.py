"""Hidden files and folders for a write in progress, and removing those that a killed one left.

A write keeps `.NUMBER.lock` open and locked, which the system undoes when the process ends. So
whatever has that number and no such lock is nobody's, however long another export has run.
"""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_NAME = re.compile(r"\.([0-9a-f]{12})\.(?:lock|part(?:\.[^.]*)?)")


@contextmanager
def scratch_path(folder: Path, suffix: str = "") -> Iterator[Path]:
    """A free name in `folder` for a file or a folder, which is removed at the end."""
    _sweep(folder)
    with ExitStack() as stack:
        while True:
            lock = folder / f".{os.urandom(6).hex()}.lock"
            stack.callback(_remove, lock)
            file = stack.enter_context(lock.open("xb"))
            with suppress(OSError):  # A disk with no locks is never swept either.
                _lock(file, wait=True)
            if lock.exists():  # or another's sweep came first
                break
        path = lock.with_name(f"{lock.stem}.part{suffix}")
        stack.callback(_remove, path)
        yield path


def _sweep(folder: Path) -> None:
    for path in list(folder.glob(".*")):
        if found := _NAME.fullmatch(path.name):
            with suppress(OSError):
                _break(folder / f".{found[1]}.lock")
                _remove(path)


def _break(lock: Path) -> None:
    """Remove a lock, or raise OSError if it is held. Windows removes no file that is open."""
    with suppress(FileNotFoundError), ExitStack() as stack:
        if sys.platform != "win32":
            _lock(stack.enter_context(lock.open("rb+")), wait=False)
        lock.unlink()


def _lock(file: BinaryIO, wait: bool) -> None:
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))


def _remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
