"""Replaces the files of an earlier export in a folder, and touches nothing else there."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import polars as pl

from explorer.data.table import Table
from explorer.data.write.scratch import scratch_path
from explorer.data.write.tables import fill_csv
from explorer.errors import InputError
from explorer.language import _
from explorer.monitor import checkpoint
from explorer.outputs.guard import LISTING, refuse_input


def write_folder(folder: Path, files: Iterable[tuple[str, pl.DataFrame]], *inputs: Table) -> None:
    """Write every CSV file or none. The files of `inputs` are never replaced."""
    try:
        folder.mkdir(exist_ok=True)
        earlier = _earlier_files(folder)
        for path in earlier:
            refuse_input(path, *inputs)
        with scratch_path(folder) as scratch:
            new, old = scratch / "new", scratch / "old"
            new.mkdir(parents=True)
            old.mkdir()
            digests = {}
            for name, frame in files:
                with (new / name).open("wb") as file:
                    fill_csv(file, frame)
                    file.flush()
                    os.fsync(file.fileno())
                digests[name] = _digest(new / name)
            (new / LISTING).write_text(json.dumps(digests, indent=1), encoding="utf-8")
            moves = [(path, old / path.name) for path in earlier]
            _move_all(moves + [(new / name, folder / name) for name in (LISTING, *digests)])
    except OSError as error:
        raise InputError(
            _(
                "Cannot write to the folder {name}: {cause}. "
                "Close any of its files that are open, or choose another folder."
            ).format(name=folder.name, cause=error.strerror)
        ) from error


def _earlier_files(folder: Path) -> list[Path]:
    """The listing names the files of the last export, each with its SHA-256."""
    listing = folder / LISTING
    if not listing.exists():
        return []
    try:
        digests = dict(json.loads(listing.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(
            _("The list of the last export to {name} is damaged. Choose an empty folder.").format(
                name=folder.name
            )
        ) from error
    # Only what is really in the folder counts, whatever paths the listing names.
    files = [path for path in folder.iterdir() if path.name in digests]
    for path in files:
        if _digest(path) != digests[path.name]:
            raise InputError(
                _(
                    "{name} was edited after the last export, which this one would replace. "
                    "Move or rename it, or choose another folder."
                ).format(name=path.name)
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
                    _(
                        "{name} is already in the folder, and is not from an earlier export. "
                        "Move or rename it, or choose another folder."
                    ).format(name=target.name)
                )
            source.rename(target)
            undo.callback(target.rename, source)
        undo.pop_all()
