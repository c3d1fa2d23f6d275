"""Replaces the files of an earlier export in a folder, and touches nothing else there."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from explorer.data.table import Table
from explorer.data.write.tables import write_csv
from explorer.errors import InputError
from explorer.monitor import checkpoint
from explorer.outputs.guard import refuse_input

# Lists the files of the last export, each with its SHA-256.
LISTING = ".cluster-explorer-export.json"


def write_folder(folder: Path, files: Iterable[tuple[str, pl.DataFrame]], *inputs: Table) -> None:
    """Write every CSV file or none. The files of `inputs` are never replaced."""
    try:
        folder.mkdir(exist_ok=True)
        earlier = _earlier_files(folder)
        for path in earlier:
            refuse_input(path, *inputs)
        with TemporaryDirectory(prefix=".export-", dir=folder) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            new.mkdir()
            old.mkdir()
            digests = {}
            for name, frame in files:
                write_csv(new / name, frame)
                digests[name] = _digest(new / name)
            (new / LISTING).write_text(json.dumps(digests, indent=1), encoding="utf-8")
            moves = [(path, old / path.name) for path in earlier]
            _move_all(moves + [(new / name, folder / name) for name in (LISTING, *digests)])
    except OSError as error:
        raise InputError(
            f"Cannot write to the folder {folder.name}: {error.strerror}. "
            "Close any of its files that are open, or choose another folder."
        ) from error


def _earlier_files(folder: Path) -> list[Path]:
    listing = folder / LISTING
    if not listing.exists():
        return []
    try:
        digests = dict(json.loads(listing.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(
            f"The list of the last export to {folder.name} is damaged. Choose an empty folder."
        ) from error
    # Only what is really in the folder counts, whatever paths the listing names.
    files = [path for path in folder.iterdir() if path.name in digests]
    for path in files:
        if _digest(path) != digests[path.name]:
            raise InputError(
                f"{path.name} was edited after the last export, which this one would replace. "
                "Move or rename it, or choose another folder."
            )
    return [*files, listing]


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(1 << 22):
            checkpoint()
            digest.update(chunk)
    return digest.hexdigest()


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move, or undo those made."""
    with ExitStack() as undo:
        for source, target in moves:
            if target.exists() or target.is_symlink():
                raise InputError(
                    f"{target.name} is already in the folder, and is not from an earlier export. "
                    "Move or rename it, or choose another folder."
                )
            source.rename(target)
            undo.callback(target.rename, source)
        undo.pop_all()
