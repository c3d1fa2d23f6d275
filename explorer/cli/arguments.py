"""The command's arguments."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import Any, NoReturn

from explorer import __version__
from explorer.analysis.flags import flags_of
from explorer.analysis.methods.registry import METHODS
from explorer.analysis.settings import Settings
from explorer.data.options import FeatureSettings, ReadOptions
from explorer.errors import InputError
from explorer.language import _
from explorer.specs import Spec, declared


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        sentence = _("{problem} (see {command} --help)")
        raise InputError(sentence.format(problem=message, command=self.prog))


def window_parser() -> ArgumentParser:
    parser = _Parser(
        prog="cluster-explorer",
        description=_("Open the window."),
        epilog=_("To cluster without a window: cluster-explorer run --help"),
    )
    parser.add_argument("file", nargs="?", type=Path, help=_("A table, documents or a project."))
    parser.add_argument("--version", action="version", version=__version__)
    return parser


def run_parser() -> ArgumentParser:
    parser = _Parser(prog="cluster-explorer run", description=_("Cluster a file without a window."))
    parser.add_argument("file", type=Path, help=_("A table, documents or a project."))
    parser.add_argument("--fresh", action="store_true", help=_("Ignore a project's settings."))
    add_options(parser.add_argument_group(_("reading")), ReadOptions)

    columns = parser.add_argument_group(_("columns and rows"))
    add = columns.add_argument
    add("--columns", metavar="A,B", help=_("The columns to cluster on."))
    add("--text", metavar="COLUMN", help=_("Cluster the documents in this column."))
    add("--label", metavar="COLUMN", help=_("Known classes, to score against."))
    add("--rows", metavar="1-5,9", help=_("Cluster these data rows alone."))
    add_options(columns, FeatureSettings)
    add_options(parser.add_argument_group(_("clustering")), Settings, *METHODS.values())

    add = parser.add_argument_group(_("output")).add_argument
    add("-o", dest="output", type=Path, metavar="OUT.csv", help=_("Rows and clusters; or .xlsx."))
    add(
        "--export",
        nargs=2,
        action="append",
        default=[],
        metavar=("KIND", "PATH"),
        help=_(
            "summary, history, per-cluster, bayon-clusters, bayon-cosines, bayon-centroids "
            "or cluto; may be repeated."
        ),
    )
    add(
        "--assign",
        nargs=2,
        type=Path,
        metavar=("NEW", "OUT"),
        help=_("Put the rows of NEW in the clusters, and write them to OUT."),
    )
    add("--save", type=Path, metavar="PROJECT", help=_("A project file."))
    add("--report", type=Path, metavar="OUT.html", help=_("A self-contained page."))
    add("--plot", type=Path, metavar="OUT.png", help=_("The map; or .svg or .pdf."))
    add("--json", action="store_true", help=_("A summary on standard output."))
    add("--overwrite-input", action="store_true", help=_("Let -o replace FILE."))
    return parser


def add_options(group: Any, *specs: type[Spec]) -> None:
    for name, field in declared(*specs).items():
        remarks = [key for key, method in METHODS.items() if name in declared(method)]
        if field.default not in (None, ()):
            remarks.append(_("default: {value}").format(value=field.default))
        about = _(field.setting.help) + (f" ({', '.join(remarks)})" if remarks else "")
        for flag in flags_of(field):
            form: dict[str, Any] = {"type": flag.parse, "metavar": flag.metavar}
            if field.is_switch:
                form = {"action": BooleanOptionalAction}
            elif flag.repeats:
                form["action"] = "append"
            # An option that is not given stays unset, so a project's own setting shows through.
            group.add_argument(
                flag.spelling, dest=name, default=SUPPRESS, help=about.replace("%", "%%"), **form
            )
