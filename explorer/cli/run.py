"""`cluster-explorer run`: the pipeline, from arguments to files."""

import json
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from explorer.analysis import flags
from explorer.analysis.command import parse_rows, role_word
from explorer.analysis.explain.summary import as_json, headline
from explorer.analysis.explain.trust import class_agreement
from explorer.analysis.methods.registry import METHODS
from explorer.analysis.naming import with_names
from explorer.analysis.pipeline import analyse, assign_rows
from explorer.analysis.result import Result
from explorer.analysis.settings import Settings, Subset
from explorer.data.options import ReadOptions, Role
from explorer.data.read.files import read_like, read_table
from explorer.data.roles import choose_roles
from explorer.data.table import Table
from explorer.errors import InputError
from explorer.language import _
from explorer.outputs.exports import EXPORTS, write_assigned, write_rows
from explorer.outputs.guard import label_files, refuse_clashes, refuse_input
from explorer.outputs.project import Project, is_project, load_project, save_project


def run(arguments: Namespace) -> None:
    project = _open(arguments)
    _check_outputs(arguments, project.table)
    settings = _settings(arguments, project)
    if project.current and settings == project.settings:
        result = project.current
    else:
        wanted = any(kind == "history" for kind, _path in arguments.export)
        result = analyse(project.table, settings, whole_history=wanted)
        _check_flags(arguments, result.settings)
        result = with_names(result, project.names)
    _write(arguments, replace(project, settings=settings, current=result), result)
    _tell(arguments, result)


def _given(arguments: Namespace, group: tuple[flags.Flag, ...]) -> dict[str, Any]:
    return {f.field: getattr(arguments, f.field) for f in group if hasattr(arguments, f.field)}


def _open(arguments: Namespace) -> Project:
    reading = _given(arguments, flags.READING)
    if not is_project(arguments.file):
        return Project(read_table(arguments.file, ReadOptions(**reading)), Settings())
    if reading:
        raise InputError(
            "A project holds its table as it was read, so it takes no reading options."
        )
    return load_project(arguments.file)


def _settings(arguments: Namespace, project: Project) -> Settings:
    table, saved = project.table, Settings() if arguments.fresh else project.settings
    changes = _given(arguments, flags.CLUSTERING)
    if changes.get("s") and changes.get("k"):
        raise InputError("Give -s or -k, not both: each decides the number of clusters.")
    if {"s", "k", "min_gain"} & changes.keys():
        changes = {"s": None, "k": None, "min_gain": None} | changes
    if arguments.rows:
        changes["within"] = Subset("the chosen rows", parse_rows(arguments.rows, table.row_count))
    roles = _roles(arguments, table, dict(saved.features.roles))
    features = replace(saved.features, roles=roles, **_given(arguments, flags.FEATURES))
    return replace(saved, features=features, **changes)


def _roles(
    arguments: Namespace, table: Table, roles: dict[str, Role]
) -> tuple[tuple[str, Role], ...]:
    names = [column.name for column in table.columns]
    columns = arguments.columns
    if columns is not None:
        columns = [columns] if columns in names else [name.strip() for name in columns.split(",")]
    if columns or arguments.text:
        roles = {}
    roles |= choose_roles(table, columns=columns, text=arguments.text, label=arguments.label)
    words = {role_word(role): role for role in Role}
    for assignment in arguments.role:
        name, _sign, word = assignment.rpartition("=")
        if name not in names or word not in words:
            raise InputError(
                f"--role takes a column of the file, =, and one of {', '.join(words)}; "
                f"not {assignment!r}."
            )
        roles[name] = words[word]
    return tuple(roles.items())


def _check_flags(arguments: Namespace, settings: Settings) -> None:
    """An option that the method ignores would leave the user believing it had been applied."""
    assert settings.method is not None
    method = METHODS[settings.method]
    read = ("method", "seed", method.dial, *method.options)
    for flag in flags.CLUSTERING:
        if getattr(arguments, flag.field, None) is not None and flag.field not in read:
            raise InputError(
                f"{method.title} does not use {flag.spelling}. Leave it out, or choose a --method."
            )


def _check_outputs(arguments: Namespace, table: Table) -> None:
    """Refuse before the clustering what would be refused after it."""
    for kind, _path in arguments.export:
        if kind not in EXPORTS:
            raise InputError(f"--export takes one of {', '.join(EXPORTS)}; not {kind!r}.")
    if arguments.plot and arguments.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"--plot writes .png, .svg or .pdf, not {arguments.plot.name}.")
    new, assigned = arguments.assign or (None, None)
    if new and not new.is_file():
        raise InputError(f"There is no file {new} to assign. Check its name and folder.")
    files = [
        arguments.report,
        arguments.plot,
        assigned,
        *(Path(p) for _kind, p in arguments.export),
    ]
    for path in filter(None, [*files, None if arguments.overwrite_input else arguments.output]):
        refuse_input(path, table)
    if arguments.save:
        refuse_input(arguments.save, table, projects_too=False)
    outputs = list(filter(None, [*files, arguments.output, arguments.save]))
    refuse_clashes(outputs, [*label_files(arguments.file), *([new] if new else [])])


def _write(arguments: Namespace, project: Project, result: Result) -> None:
    if arguments.output:
        write_rows(result, arguments.output, overwrite_input=arguments.overwrite_input)
    for kind, path in arguments.export:
        EXPORTS[kind].write(result, Path(path))
    if arguments.assign:
        table = read_like(arguments.assign[0], result.table)
        write_assigned(result, table, *assign_rows(result, table), arguments.assign[1])
        for note in table.notes:  # beside the summary, which is of the clustered file
            print(_("Note: {name}: {note}").format(name=table.name, note=note), file=sys.stderr)
    if arguments.save:
        save_project(project, arguments.save)
    if arguments.plot or arguments.report:
        from explorer.gui.launch import require_qt

        require_qt()
        from explorer.cli.drawing import draw

        draw(result, arguments.plot, arguments.report)


def _tell(arguments: Namespace, result: Result) -> None:
    known = class_agreement(result)
    scores = known and {name: getattr(known, name) for name in ("ari", "nmi", "purity", "entropy")}
    if arguments.json:
        against = {"label": known.column, "scores": scores} if known else {}
        print(json.dumps(as_json(result) | against, indent=1))
        return
    print(f"{result.table.name}: {headline(result)}")
    if known and scores:
        print(f"Against {known.column}:", ", ".join(f"{n} {v:.3f}" for n, v in scores.items()))
    for note in result.notes:
        print(f"Note: {note}")
