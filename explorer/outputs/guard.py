"""Keeps a write off every file that is read, and off the other writes of one command."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from itertools import permutations
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from explorer.data.options import ReadOptions
from explorer.data.read.cluto import label_files
from explorer.data.read.files import preview_table
from explorer.data.table import Table
from explorer.data.write.tables import safe_file_name
from explorer.errors import InputError
from explorer.language import _
from explorer.outputs.archive import MANIFEST
from explorer.wording import file_name

SUFFIX = ".clusters"
# What a per-cluster export writes in its folder: the list of its files, and those files.
LISTING = ".cluster-explorer-export.json"
_IN_EXPORTED_FOLDER = re.compile(rf"(?is)cluster-\d+( .*)?\.csv|no-cluster\.csv|{LISTING}")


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


def refuse_input(path: Path, *tables: Table, projects_too: bool = True) -> None:
    """Raise if `path` is a table's file under any name, or a project, which holds its own data."""
    path = Path(path)
    try:
        files = [each for each in _written_by(path) if each.is_file()]
    except OSError:  # The write will fail too, and say why.
        return
    for file in files:
        _refuse_file(file, tables, projects_too)


def _written_by(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [file for file in path.iterdir() if _IN_EXPORTED_FOLDER.fullmatch(file.name)]


def _refuse_file(path: Path, tables: Sequence[Table], projects_too: bool) -> None:
    if any(_is_source(path, table) for table in tables):
        sentence = _(
            "{name} is the file that the data came from, so it was left as it is. "
            "Choose another name."
        )
    elif projects_too and is_project(path):
        sentence = _("{name} is a saved project, so it was left as it is. Choose another name.")
    else:
        return
    raise OverwritesInput(sentence.format(name=path.name))


def refuse_clashes(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Raise if an output would replace another, or an input. A folder stands for its export."""
    read = [file for path in inputs for file in _with_labels(path) if file.is_file()]
    for output, other in (*permutations(outputs, 2), *((a, b) for a in outputs for b in read)):
        real = _real(other)
        inside = _IN_EXPORTED_FOLDER.fullmatch(real.name) and _same(output, real.parent)
        if inside or _same(output, other):
            sentence = _("{name} is named twice, so it would be lost. Use another name.")
            raise OverwritesInput(sentence.format(name=other.name))


def _with_labels(path: Path) -> list[Path]:
    return [path, *label_files(path).values()]


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:  # Not both written yet. The disks of Windows and macOS ignore case.
        fold = str if sys.platform == "linux" else str.casefold
        return fold(str(_real(one))) == fold(str(_real(other)))


def _is_source(path: Path, table: Table) -> bool:
    if table.path:
        return any(_same(path, file) for file in _with_labels(table.path))
    # A project keeps its source's name but no path, so a file of that name may be it, anywhere.
    named = table.name.casefold() in (file_name(each).casefold() for each in (path, _real(path)))
    labels = label_files(_real(path).with_name(safe_file_name(table.name))).values()
    return _real(path) in labels or (named and not _is_export(path, table))


def _is_export(path: Path, table: Table) -> bool:
    with suppress(InputError):
        columns = preview_table(path, ReadOptions(), rows=1).cells.columns
        return "cluster" in columns and columns != table.cells.columns
    return False
