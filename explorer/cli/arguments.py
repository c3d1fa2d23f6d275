"""The command's arguments."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import Any, NoReturn

from explorer import __version__
from explorer.analysis import flags
from explorer.errors import InputError


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def window_parser() -> ArgumentParser:
    parser = _Parser(
        prog="cluster-explorer",
        description="Open the window.",
        epilog="To cluster without a window: cluster-explorer run --help",
    )
    parser.add_argument("file", nargs="?", type=Path, help="a table, documents or a project")
    parser.add_argument("--version", action="version", version=__version__)
    return parser


def run_parser() -> ArgumentParser:
    parser = _Parser(prog="cluster-explorer run", description="Cluster a file without a window.")
    parser.add_argument("file", type=Path, help="a table, documents or a project")
    parser.add_argument("--fresh", action="store_true", help="ignore a project's saved settings")
    _add(parser.add_argument_group("reading"), flags.READING)

    columns = parser.add_argument_group("columns and rows")
    columns.add_argument("--columns", metavar="A,B", help="the columns to cluster on")
    columns.add_argument("--text", metavar="COLUMN", help="cluster the documents in this column")
    columns.add_argument("--label", metavar="COLUMN", help="known classes, to score against")
    columns.add_argument(
        "--role",
        action="append",
        default=[],
        metavar="COLUMN=ROLE",
        help="feature, name, class, text or ignored; may be repeated",
    )
    columns.add_argument("--rows", metavar="1-5,9", help="cluster these data rows alone")
    _add(columns, flags.FEATURES)
    _add(parser.add_argument_group("clustering"), flags.CLUSTERING)

    output = parser.add_argument_group("output")
    output.add_argument(
        "-o", dest="output", type=Path, metavar="OUT.csv", help="the rows and clusters; or .xlsx"
    )
    output.add_argument(
        "--export",
        nargs=2,
        action="append",
        default=[],
        metavar=("KIND", "PATH"),
        help="summary, history, per-cluster, bayon-clusters, bayon-cosines, bayon-centroids "
        "or cluto; may be repeated",
    )
    output.add_argument(
        "--assign",
        nargs=2,
        type=Path,
        metavar=("NEW", "OUT"),
        help="put the rows of NEW in the clusters, and write them to OUT",
    )
    output.add_argument("--save", type=Path, metavar="PROJECT", help="a project file")
    output.add_argument("--report", type=Path, metavar="OUT.html", help="a self-contained page")
    output.add_argument("--plot", type=Path, metavar="OUT.png", help="the map; or .svg or .pdf")
    output.add_argument("--json", action="store_true", help="a summary on standard output")
    output.add_argument("--overwrite-input", action="store_true", help="let -o replace FILE")
    return parser


def _add(group: Any, table: tuple[flags.Flag, ...]) -> None:
    for flag in table:
        kind: dict[str, Any] = (
            {"action": BooleanOptionalAction}
            if flag.switch
            else {"type": flag.parse, "choices": flag.choices, "metavar": flag.metavar}
        )
        # A flag that is not given stays unset, so a project's own setting can show through.
        group.add_argument(flag.spelling, dest=flag.field, default=SUPPRESS, help=flag.help, **kind)
