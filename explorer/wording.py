"""Lists and users' text inside one-line messages."""

import os
from collections.abc import Sequence
from pathlib import Path
from string import Formatter
from typing import Any

from explorer.language import _


def quoted(text: str) -> str:
    """A user's text, cut short and on one line."""
    line = " ".join(text[:200].split())
    return _('"{text}"').format(text=line if len(line) <= 40 else f"{line[:39]}…")


def file_name(path: Path) -> str:
    """A name as text that can be written anywhere, though its bytes need not be UTF-8."""
    return os.fsencode(path.name).decode(errors="replace")


def listed(items: Sequence[str], most: int = 4) -> str:
    shown, rest = _(", ").join(items[:most]), len(items) - most
    return _("{items} and {count:,} more").format(items=shown, count=rest) if rest > 0 else shown


class _Fields(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        kind = format_spec.rstrip("0123456789")
        if kind == "quoted":
            return quoted(str(value))
        if kind in ("names", "list"):
            items = [quoted(str(item)) if kind == "names" else str(item) for item in value]
            return listed(items, int(format_spec.removeprefix(kind) or 4))
        return format(value, format_spec)


def fill(sentence: str, /, **values: object) -> str:
    """`str.format`, with `{x:quoted}`, `{xs:list}` and `{xs:names}`, which quotes each item.

    A list shows four items, or as many as follow its name: `{xs:names12}`.
    """
    return _Fields().vformat(sentence, (), values)
