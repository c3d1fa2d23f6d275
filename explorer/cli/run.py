"""`cluster-explorer run`: the pipeline, from arguments to files."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from explorer.analysis.command import parse_rows
from explorer.analysis.explain.summary import as_json, headline
from explorer.analysis.explain.trust import class_agreement
from explorer.analysis.flags import flags_of
from explorer.analysis.methods.registry import METHODS, Method
from explorer.analysis.naming import with_names
from explorer.analysis.pipeline import Analysis, assign_rows
from explorer.analysis.result import Result
from explorer.analysis.settings import FIELDS, Settings, Subset
from explorer.data.options import ReadOptions, Role
from explorer.data.read.cluto import label_files
from explorer.data.read.files import read_like, read_table
from explorer.data.roles import choose_roles, find_column
from explorer.data.table import Table
from explorer.errors import InputError
from explorer.language import _
from explorer.outputs.exports import EXPORTS, write_assigned, write_rows
from explorer.outputs.guard import refuse_clashes, refuse_input
from explorer.outputs.project import Project, is_project, load_project, save_project
from explorer.specs import declared


def run(arguments: Namespace) -> None:
    project = _open(arguments)
    _check_outputs(arguments, project.table)
    settings = _settings(arguments, project)
    if project.current and settings == project.settings:
        result = project.current
    else:
        started = Analysis(project.table).start(settings)
        _check_used(arguments, started.settings.spec())
        wanted = any(kind == "history" for kind, _path in arguments.export)
        result = with_names(started.finished(whole_history=wanted), project.names)
    _write(arguments, replace(project, settings=settings, current=result), result)
    _tell(arguments, result)


def _given(arguments: Namespace, fields: Iterable[str]) -> dict[str, Any]:
    given = {name: value for name, value in vars(arguments).items() if name in fields}
    return {name: tuple(value) if type(value) is list else value for name, value in given.items()}


def _open(arguments: Namespace) -> Project:
    reading = _given(arguments, declared(ReadOptions))
    if not is_project(arguments.file):
        return Project(read_table(arguments.file, ReadOptions(**reading)), Settings())
    if reading:
        raise InputError(
            _("A project holds its table as it was read, so it takes no reading options.")
        )
    return load_project(arguments.file)


def _settings(arguments: Namespace, project: Project) -> Settings:
    table, saved = project.table, Settings() if arguments.fresh else project.settings
    saved = saved.changed(roles=_roles(arguments, table, dict(saved.features.roles)))
    changes = _given(arguments, FIELDS)
    for name, pairs in changes.items():
        # A choice for one column leaves the saved choices for the others.
        if FIELDS[name].setting.metavar.startswith("COLUMN="):
            own = {find_column(table, column): choice for column, choice in pairs}
            changes[name] = tuple((dict(getattr(saved.features, name)) | own).items())
    if arguments.rows:
        rows = parse_rows(arguments.rows, table.row_count)
        changes["within"] = Subset(_("the chosen rows"), rows)
    return saved.changed(**changes)


def _roles(
    arguments: Namespace, table: Table, roles: dict[str, Role]
) -> tuple[tuple[str, Role], ...]:
    columns = arguments.columns
    if columns is not None:
        whole = columns in table.by_name
        columns = [columns] if whole else [name.strip() for name in columns.split(",")]
    if columns or arguments.text:
        roles = {}
    roles |= choose_roles(table, columns=columns, text=arguments.text, label=arguments.label)
    return tuple(roles.items())


def _check_used(arguments: Namespace, method: Method) -> None:
    """An option that the method ignores would leave the user believing it had been applied."""
    used = {"seed", *declared(type(method))}
    for name, value in _given(arguments, declared(*METHODS.values())).items():
        if value is not None and name not in used:
            sentence = _("{method} does not use {option}. Leave it out, or choose a --method.")
            option = flags_of(FIELDS[name])[0].spelling
            raise InputError(sentence.format(method=_(method.title), option=option))
    given = [name for name, value in _given(arguments, FIELDS).items() if value is not None]
    if "between" in given and (
        others := [n for n in FIELDS["between"].setting.excludes if n in given]
    ):
        option = flags_of(FIELDS[others[0]])[0].spelling
        raise InputError(_("Give --between or {option}, not both.").format(option=option))


def _check_outputs(arguments: Namespace, table: Table) -> None:
    """Refuse before the clustering what would be refused after it."""
    for kind, _path in arguments.export:
        if kind not in EXPORTS:
            raise InputError(
                _("--export takes one of {kinds}; not {kind!r}.").format(
                    kinds=", ".join(EXPORTS), kind=kind
                )
            )
    if arguments.plot and arguments.plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(
            _("--plot writes .png, .svg or .pdf, not {name}.").format(name=arguments.plot.name)
        )
    new, assigned = arguments.assign or (None, None)
    if new and not new.is_file():
        raise InputError(
            _("There is no file {name} to assign. Check its name and folder.").format(name=new)
        )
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
    refuse_clashes(outputs, [*label_files(arguments.file).values(), *([new] if new else [])])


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
        figures = ", ".join(f"{name} {value:.3f}" for name, value in scores.items())
        print(_("Against {column}: {scores}").format(column=known.column, scores=figures))
    for note in result.notes:
        print(_("Note: {note}").format(note=note))
