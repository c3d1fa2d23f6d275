"""Reasons and notes are codes with values. They become words only where they are shown.

Each module here lists one stage's wordings, and a code is `module.MEMBER`. Projects save codes and
the names of their values, so those stay as they are while the sentences may change.
"""

from enum import Enum
from importlib import import_module
from typing import Any

import msgspec

from explorer.language import _, ngettext
from explorer.wording import fill

_STAGES = {"reading": "Reading", "preparing": "Preparing", "clustering": "Clustering"}


class Note(msgspec.Struct, frozen=True):
    code: str
    values: "dict[str, str | int | float | Note | tuple[str | int | Note, ...]]" = {}

    def __post_init__(self) -> None:
        try:
            str(self)
        except (LookupError, TypeError) as error:
            raise ValueError(f"The note {self.code} is unknown, or lacks a value.") from error

    @property
    def wording(self) -> "Wording":
        stage, member = self.code.split(".")
        family = _STAGES[stage]
        return getattr(import_module(f"{__name__}.{stage}"), family)[member]

    def __hash__(self) -> int:
        return hash((self.code, *sorted(self.values.items())))

    def __str__(self) -> str:
        forms, count = self.wording.value, self.values.get("count")
        if isinstance(forms, str):
            return fill(_(forms), **self.values)
        if not isinstance(count, int):
            raise TypeError("A sentence with plural forms needs a count.")
        return fill(ngettext(forms[0], forms[1], count), **self.values)


class Wording(Enum):
    """A member's value is `N_(sentence)`, or `Nn_(singular, plural)` with a `count` field."""

    def __call__(self, **values: Any) -> Note:
        return Note(f"{type(self).__name__.lower()}.{self.name}", values)
