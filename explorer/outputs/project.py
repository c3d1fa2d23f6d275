"""The project file: data, settings, runs and names. docs/outputs.md gives the format."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError

import polars as pl

from explorer import __version__
from explorer.analysis.naming import NamedRows
from explorer.analysis.result import Result
from explorer.analysis.settings import Settings
from explorer.data.table import Table
from explorer.data.write.atomic import atomic_write
from explorer.errors import InputError
from explorer.outputs.archive import Reader, Writer, expect
from explorer.outputs.guard import SUFFIX, is_project, refuse_input
from explorer.outputs.saved_features import features_record, read_features
from explorer.outputs.saved_runs import RunReader, run_record, settings_record
from explorer.outputs.saved_table import Record, read_rows, read_table_record, table_record

__all__ = ["SUFFIX", "Project", "is_project", "load_project", "save_project"]

FORMAT = "cluster-explorer project"
VERSION = 1

# What zipfile, json, NumPy and Polars raise at bytes or values that no release wrote.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, TokenError),
    *(ValueError, LookupError, TypeError, AttributeError, OverflowError, pl.exceptions.PolarsError),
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
    results = [result for result in (project.current, *(pin for _, pin in project.pins)) if result]
    # A pin may date from before the file was read again with other options.
    tables = list(dict.fromkeys([project.table, *(result.table for result in results)]))
    features = {result.features: tables.index(result.table) for result in results}
    with atomic_write(Path(path)) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        writer = Writer(archive)

        def run(result: Result) -> Record:
            return {"features": list(features).index(result.features), **run_record(writer, result)}

        writer.manifest(
            {
                "format": FORMAT,
                "version": VERSION,
                "written_by": __version__,
                "tables": [table_record(writer, table) for table in tables],
                "features": [
                    {"table": table, **features_record(writer, each)}
                    for each, table in features.items()
                ],
                "settings": settings_record(writer, project.settings),
                "current": project.current and run(project.current),
                "pins": [{"title": title, "run": run(result)} for title, result in project.pins],
                "names": [{"name": n.name, "rows": writer.array(n.rows)} for n in project.names],
            }
        )


def load_project(path: Path) -> Project:
    path = Path(path)
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(
            f"Cannot open {path.name}: {error.strerror}. Check its name and permissions."
        ) from error
    try:
        with file, zipfile.ZipFile(file) as archive:
            return _read(Reader(archive, path.stat().st_size), path.name)
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path.name} is damaged, or is not a Cluster Explorer project. "
            "Open another copy of it, or the original data."
        ) from error


def _read(reader: Reader, name: str) -> Project:
    saved = reader.manifest()
    expect(saved["format"] == FORMAT and saved["version"] >= 1, "another format")
    if saved["version"] > VERSION:
        raise InputError(
            f"{name} was saved by a newer Cluster Explorer, in project format {saved['version']}; "
            f"this one reads up to {VERSION}. Update Cluster Explorer to open it."
        )
    tables = [read_table_record(reader, record) for record in saved["tables"]]
    runs = [RunReader(reader, table) for table in tables]
    owners = [record["table"] for record in saved["features"]]
    features = [read_features(reader, each, tables[each["table"]]) for each in saved["features"]]

    def run(record: Record) -> Result:
        return runs[owners[record["features"]]].result(record, features[record["features"]])

    return Project(
        tables[0],
        runs[0].settings(saved["settings"]),
        None if saved["current"] is None else run(saved["current"]),
        tuple((str(pin["title"]), run(pin["run"])) for pin in saved["pins"]),
        tuple(
            NamedRows(str(named["name"]), read_rows(reader, named["rows"], tables[0]))
            for named in saved["names"]
        ),
    )
