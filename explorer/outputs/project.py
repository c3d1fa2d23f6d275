"""The project file: data, settings, runs and names. docs/outputs.md gives the format."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError

import numpy as np
import polars as pl

from explorer import __version__
from explorer.analysis.naming import NamedRows
from explorer.analysis.result import Result
from explorer.analysis.settings import Settings
from explorer.data.table import Table
from explorer.data.write.atomic import atomic_write
from explorer.errors import InputError
from explorer.language import _
from explorer.outputs import version_1
from explorer.outputs.archive import Reader, Refused, Writer, expect
from explorer.outputs.guard import SUFFIX, is_project, refuse_input
from explorer.outputs.saved import (
    Saved,
    SavedFeatures,
    SavedRun,
    SavedSpace,
    SavedTable,
    check_rows,
    check_settings,
)

__all__ = ["SUFFIX", "Project", "is_project", "load_project", "save_project"]

FORMAT = "cluster-explorer project"
VERSION = 2

# What zipfile, json, NumPy and Polars raise at bytes or values that no release wrote.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, TokenError),
    *(
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        pl.exceptions.PolarsError,
    ),
)


@dataclass(frozen=True, eq=False)
class Project:
    table: Table  # once loaded, it has no path
    settings: Settings
    current: Result | None = None
    pins: tuple[tuple[str, Result], ...] = ()  # each with its title
    names: tuple[NamedRows, ...] = ()


def save_project(project: Project, path: Path) -> None:
    refuse_input(path, project.table, projects_too=False)
    header = {"format": FORMAT, "version": VERSION, "written_by": __version__}
    with atomic_write(Path(path)) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        Writer(archive).write(header, _saved(project))


def _saved(project: Project) -> Saved:
    results = [result for result in (project.current, *(p[1] for p in project.pins)) if result]
    # A pin may date from before the file was read again with other options.
    tables = list(dict.fromkeys([project.table, *(result.table for result in results)]))
    features = {result.features: tables.index(result.table) for result in results}
    spaces = {result.space: list(features).index(result.features) for result in results}

    def run(result: Result) -> SavedRun:
        return SavedRun.of(result, list(spaces).index(result.space))

    return Saved(
        tuple(map(SavedTable.of, tables)),
        project.settings,
        tuple(SavedFeatures.of(*pair) for pair in features.items()),
        tuple(SavedSpace.of(*pair) for pair in spaces.items()),
        run(project.current) if project.current else None,
        tuple((title, run(result)) for title, result in project.pins),
        project.names,
    )


def _restored(saved: Saved) -> Project:
    tables = [table.restore() for table in saved.tables]
    features = [each.restore(tables) for each in saved.features]
    spaces = [space.restore(features[space.features]) for space in saved.spaces]

    def result(run: SavedRun) -> Result:
        at = saved.spaces[run.space].features
        return run.restore(tables[saved.features[at].table], features[at], spaces[run.space])

    check_settings(saved.settings, tables[0])
    for named in saved.names:
        check_rows(named.rows, tables[0])
    current = result(saved.current) if saved.current else None
    pins = tuple((title, result(run)) for title, run in saved.pins)
    return Project(tables[0], saved.settings, current, pins, saved.names)


def load_project(path: Path) -> Project:
    path = Path(path)
    try:
        file = path.open("rb")
    except OSError as error:
        sentence = _("Cannot open {name}: {cause}. Check its name and permissions.")
        raise InputError(sentence.format(name=path.name, cause=error.strerror)) from error
    try:
        # Numbers that overflow as the features are rebuilt are damage too.
        with file, zipfile.ZipFile(file) as archive, np.errstate(over="raise"):
            return _read(Reader(archive, path.stat().st_size), path.name)
    except Refused:
        raise
    except _DAMAGE as error:
        sentence = _(
            "{name} is damaged, or is not a Cluster Explorer project. "
            "Open another copy of it, or the original data."
        )
        raise InputError(sentence.format(name=path.name)) from error


def _read(reader: Reader, name: str) -> Project:
    manifest = reader.manifest()
    expect(manifest["format"] == FORMAT and manifest["version"] >= 1, "another format")
    if manifest["version"] > VERSION:
        sentence = _(
            "{name} was saved by a newer Cluster Explorer, in project format {version}; "
            "this one reads up to {known}. Update Cluster Explorer to open it."
        )
        raise Refused(sentence.format(name=name, version=manifest["version"], known=VERSION))
    if manifest["version"] == 1:
        manifest = version_1.migrate(manifest, reader)
    return _restored(reader.convert(manifest, Saved))
