"""HTML in which any plain string is escaped, so that no caller has to remember to."""

from collections.abc import Iterable
from html import escape

_VOID = ("img", "meta", "wbr")


class Html(str):
    """Text that is markup already."""


def join(children: Iterable[object]) -> Html:
    """Strings and nested iterables of them, in order. None and False leave nothing."""
    parts = []
    for child in children:
        if isinstance(child, str):
            parts.append(child if isinstance(child, Html) else escape(child))
        elif isinstance(child, Iterable):
            parts.append(join(child))
        elif child is not None and child is not False:
            raise TypeError(f"Format the {type(child).__name__} as text first.")
    return Html("".join(parts))


def tag(selector: str, /, *children: object, **attributes: object) -> Html:
    """An element named as in CSS, such as "td.number". Underscores in attributes become hyphens."""
    name, *classes = selector.split(".")
    attributes = {"class": " ".join(classes) or None} | attributes
    written = "".join(
        f' {key.replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Html(f"<{name}{written}>" + ("" if name in _VOID else f"{join(children)}</{name}>"))
