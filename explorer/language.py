"""Every word for users passes through here, as a whole sentence with named fields."""

import gettext
from pathlib import Path

CATALOGUES = Path(__file__).with_name("locale")

_catalogue = gettext.NullTranslations()
in_use = "en", CATALOGUES  # for a child process to follow


def use_language(code: str, folder: Path = CATALOGUES) -> None:
    """English, which needs no catalogue, stands in for a language that has none."""
    global _catalogue, in_use
    in_use = code, folder
    _catalogue = gettext.translation("explorer", folder, [code], fallback=True)


def _(text: str) -> str:
    return _catalogue.gettext(text)


def ngettext(singular: str, plural: str, count: int) -> str:
    return _catalogue.ngettext(singular, plural, count)


def N_(text: str) -> str:
    """Mark a constant for the catalogue. `_` translates it where it is shown."""
    return text


def Nn_(singular: str, plural: str) -> tuple[str, str]:
    """The same, for a sentence that follows a count."""
    return singular, plural
