"""The choices about reading a file and making features. Light enough for the window's start."""

from enum import StrEnum
from typing import Annotated, Literal

from explorer.language import N_
from explorer.specs import Count, Setting, Spec, Whole, numbers


class Role(StrEnum):
    FEATURE = "feature"
    NAME = "name"
    CLASS = "known class"
    TEXT = "text"
    IGNORED = "ignored"


SCALES = {
    "auto": N_("Automatic"),
    "none": N_("File's own units"),
    "standard": N_("Standardised"),
    "robust": N_("Robust"),
    "log": N_("Logarithm"),
}
Scale = Literal["auto", "none", "standard", "robust", "log"]


class ReadOptions(Spec, frozen=True):
    """How to read a file. `None` is worked out from the file."""

    encoding: Annotated[
        str | None, Setting(N_("Encoding"), N_("Such as utf-8, cp932 or cp1252."), metavar="NAME")
    ] = None
    separator: Annotated[
        str | None,
        Setting(
            N_("Separator"),
            N_("A character, or comma, semicolon, tab or space."),
            metavar="X",
            # " " stands for runs of white space.
            words={"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"},
        ),
    ] = None
    decimal: Annotated[
        str | None,
        Setting(
            N_("Decimal mark"),
            N_("The decimal mark."),
            choices={".": N_("Point (1.5)"), ",": N_("Comma (1,5)")},
            words={"comma": ",", "point": "."},
        ),
    ] = None
    header_row: Annotated[
        Whole | None, Setting(N_("Header row"), N_("The header's line; 0 for none."))
    ] = None
    sheet: Annotated[
        str | None, Setting(N_("Sheet"), N_("The sheet of a workbook."), metavar="NAME")
    ] = None
    format: Annotated[
        str | None,
        Setting(
            N_("Format"),
            N_("Overrides what the content suggests."),
            choices={"table": N_("Table"), "bayon": "bayon", "cluto": "CLUTO"},
        ),
    ] = None


class FeatureSettings(Spec, frozen=True):
    """How a table becomes the rows to cluster."""

    # The columns whose role is not their default.
    roles: Annotated[
        tuple[tuple[str, Role], ...],
        Setting(
            N_("Role"),
            N_("feature, name, class, text or ignored; may be repeated."),
            flag="--role",
            metavar="COLUMN=ROLE",
            words={"class": Role.CLASS},
        ),
    ] = ()
    scale: Annotated[
        str,
        Setting(
            N_("Scaling"),
            N_(
                "Automatic decides for each column: it takes the log of long-tailed amounts, clips "
                "far cells, and standardises unless the columns' spreads are comparable. The "
                "others treat every column alike. Robust resists outliers."
            ),
            choices=SCALES,
            resets=("s",),
            of_terms=False,
        ),
    ] = "auto"
    missing: Annotated[
        str,
        Setting(
            N_("Missing cells"),
            N_(
                "Estimate works a cell out from the rest of its row, and marks the row. Impute "
                "gives it the column's median. A skipped row stays in the export, with the reason."
            ),
            choices={
                "estimate": N_("Estimate"),
                "skip": N_("Skip the row"),
                "impute": N_("Impute the median"),
            },
            of_terms=False,
        ),
    ] = "estimate"
    idf: Annotated[
        bool | None,
        Setting(
            N_("Weighting"),
            N_("IDF multiplies each term by ln(N / df), so that common words count for less."),
            offers={True: N_("IDF"), False: N_("Plain counts")},
            of_terms=True,
        ),
    ] = None
    max_terms: Annotated[
        Count | None,
        Setting(
            N_("Terms a row"),
            N_("Keep only each row's heaviest terms."),
            offers=numbers(10, 20, 50, 100, 200),
            automatic=N_("All"),
            of_terms=True,
        ),
    ] = None
    # The columns whose scale is not the table's.
    transforms: Annotated[
        tuple[tuple[str, Scale], ...],
        Setting(
            N_("Scaling of a column"),
            N_("One column's own scaling: auto, none, standard, robust or log; may be repeated."),
            flag="--transform",
            metavar="COLUMN=KIND",
            words={scale: scale for scale in SCALES},  # in either case
            resets=("s",),
            of_terms=False,
        ),
    ] = ()
