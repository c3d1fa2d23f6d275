"""The words for users, as Babel finds them in the source."""

import re
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.mofile import write_mo

SOURCE = Path(__file__).parents[1] / "explorer"
MARKS = {"_": None, "N_": None, "ngettext": (1, 2), "Nn_": (1, 2)}


def messages():
    """Each is a sentence, or its singular and plural."""
    return {found[2] for found in extract_from_dir(SOURCE, keywords=MARKS)}


def widened(sentence):
    """In full-width letters, but for its fields and tags."""
    return re.sub(
        r"\{[^{}]*\}|%\(\w+\)s|</?\w+>|([A-Za-z])",
        lambda match: chr(ord(match[1]) + 0xFEE0) if match[1] else match[0],
        sentence,
    )


def write_pseudo_translation(folder, code):
    catalogue = Catalog(locale="en")
    for message in messages():
        plural = isinstance(message, tuple)
        catalogue.add(message, tuple(map(widened, message)) if plural else widened(message))
    (folder := folder / code / "LC_MESSAGES").mkdir(parents=True)
    with (folder / "explorer.mo").open("wb") as file:
        write_mo(file, catalogue)
