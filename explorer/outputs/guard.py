"""Keeps a write off the file that the data came from."""

from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from explorer.data.table import Table
from explorer.errors import InputError
from explorer.outputs.archive import MANIFEST

SUFFIX = ".clusters"


class OverwritesInput(InputError):
    """The path is that of the user's data or of a project."""


def is_project(path: Path) -> bool:
    """By its suffix, so that a damaged project is reported as one, or else by its content."""
    path = Path(path)
    if path.suffix.lower() == SUFFIX:
        return True
    with suppress(OSError, BadZipFile, ValueError, NotImplementedError):
        if path.is_file():
            with ZipFile(path) as archive:
                return MANIFEST in archive.namelist()
    return False


def refuse_input(path: Path, *tables: Table) -> None:
    """Raise if `path` is a table's file under any name, or a project, which holds its own data."""
    path = Path(path)
    for table in tables:
        with suppress(OSError):
            if table.path and path.samefile(table.path):
                raise OverwritesInput(
                    f"{path.name} is the file that the data came from, so it was left as it is. "
                    "Choose another name."
                )
    with suppress(OSError):
        if path.is_file() and is_project(path):
            raise OverwritesInput(
                f"{path.name} is a saved project, so it was left as it is. Choose another name."
            )
