"""Settings as the command spells them: one table, for parsing and for "Copy as command"."""

import math
import os
import shlex
from argparse import ArgumentTypeError
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from explorer.analysis.methods.registry import METHODS
from explorer.data.options import FORMATS, MISSING, SCALES

_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _number(kind: type, least: float, *, above: bool = False) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        try:
            value = kind(text)
        except ValueError:
            value = math.nan
        if not (least < value < math.inf or (value == least and not above)):
            noun = "a whole number" if kind is int else "a number"
            bound = f"above {least}" if above else f"of {least} or more"
            raise ArgumentTypeError(f"expected {noun} {bound}, not {text!r}")
        return value

    return parse


def _or_auto(parse: Callable[[str], Any]) -> Callable[[str], Any]:
    return lambda text: None if text.lower() == "auto" else parse(text)


@dataclass(frozen=True)
class Flag:
    spelling: str
    field: str
    help: str
    parse: Callable[[str], Any] = str.lower
    choices: tuple[Any, ...] | None = None
    metavar: str | None = None
    switch: bool = False  # --name and --no-name

    def words(self, value: Any) -> list[str]:
        if self.switch:
            return [self.spelling if value else f"--no-{self.spelling[2:]}"]
        spelled = next((name for name, mark in _SEPARATORS.items() if mark == value), str(value))
        return option(self.spelling, spelled if self.field != "sheet" else value)


def option(spelling: str, value: str) -> list[str]:
    return [f"{spelling}={value}"] if value.startswith("-") else [spelling, value]


def command_line(words: list[str]) -> str:
    """The words, quoted for this system's shell: PowerShell on Windows."""
    if os.name != "nt":
        return shlex.join(words)
    # PowerShell takes curly quotes for straight ones, and a bare comma for a list.
    doubled = {ord(quote): quote * 2 for quote in "'‘’‚‛"}
    return " ".join(
        word if word.replace("-", "").isalnum() else f"'{word.translate(doubled)}'"
        for word in words
    )


READING = (
    Flag("--format", "format", "default: told from the content", choices=FORMATS),
    Flag("--encoding", "encoding", "such as utf-8, cp932 or cp1252", str),
    Flag(
        "--separator",
        "separator",
        "a character, or comma, semicolon, tab or space",
        lambda text: _SEPARATORS.get(text.lower(), text),
    ),
    Flag(
        "--decimal",
        "decimal",
        "the decimal mark: . or ,",
        lambda text: {"comma": ",", "point": "."}.get(text, text),
        (".", ","),
        "MARK",
    ),
    Flag("--header-row", "header_row", "the header's line; 0 for none", _number(int, 0), None, "N"),
    Flag("--sheet", "sheet", "the sheet of a workbook", str),
)
FEATURES = (
    Flag("--scale", "scale", "auto keeps units whose spreads are comparable", choices=SCALES),
    Flag("--missing", "missing", "what to do with a row that lacks a cell", choices=MISSING),
    Flag("--idf", "idf", "weight terms by inverse document frequency", switch=True),
    Flag("--max-terms", "max_terms", "the most terms a row keeps", _number(int, 1), None, "N"),
)
CLUSTERING = (
    Flag(
        "--method",
        "method",
        "default: convex for numeric tables, bisection for documents",
        choices=tuple(METHODS),
    ),
    Flag(
        "-s",
        "s",
        "the kernel width, in the units of the scaled columns (default: auto)",
        _or_auto(_number(float, 0, above=True)),
        metavar="WIDTH|auto",
    ),
    Flag(
        "-k",
        "k",
        "the number of clusters; convex finds an s that gives it",
        _or_auto(_number(int, 1)),
        metavar="N",
    ),
    Flag("--solver", "solver", "convex: default newton", choices=("newton", "em")),
    Flag("--max-iter", "max_iter", "convex: the most iterations", _number(int, 1), None, "N"),
    Flag("--tol", "tol", "convex: the gap to stop at (default: 1e-6)", _number(float, 0)),
    Flag("--refine", "refine", "convex: fit each cluster's shape (default: on)", switch=True),
    Flag(
        "--reduce",
        "reduce",
        "cluster on N principal components; 0 keeps the columns",
        _or_auto(_number(int, 0)),
        metavar="N|auto",
    ),
    Flag("--metric", "metric", "bisection", choices=("cosine", "euclidean")),
    Flag(
        "--criterion",
        "criterion",
        "bisection",
        choices=("i2", "i1", "e1", "g1", "g1p", "h1", "h2"),
    ),
    Flag("--min-gain", "min_gain", "bisection: the least gain of a split", _number(float, 0)),
    Flag("--effort", "effort", "bisection: more is slower and better", int, (1, 2, 3)),
    Flag("--seed", "seed", "for the methods that draw at random", _number(int, 0), None, "N"),
)
