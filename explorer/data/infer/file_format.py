"""Tell tables, bayon's input and CLUTO's matrices apart."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from explorer.data.read.records import records
from explorer.notes import Note
from explorer.notes.reading import Reading

# No ordinary table alternates a word and a number this many times.
_TELLING_PAIRS = 4
# Wider than what is read, so that a quoted value or a decimal comma has its line named.
_NUMBER = re.compile(r'"?[-+]?\.?\d[\d.,\s]*([eE][-+]?\d+)?"?')
_KEY_AND_VALUE = r"(?i)[^\t]*(?:\t(?:key|term|word|単語)\d*\t(?:value|count|weight|値|頻度)\d*)+"


class Guess(NamedTuple):
    format: str
    doubt: Note | None = None  # for a file that may be another


def guess_format(text: bytes) -> Guess:
    start = _start(text)
    lines = re.split("\r?\n|\r", start, maxsplit=200)[:200]
    if counts := re.fullmatch(r" *([0-9]{1,12})[ \t]+([0-9]{1,12})([ \t]+[0-9]+)?\s*", lines[0]):
        rows = [line.split() for line in lines[1:-1] or lines[1:]]
        widths = {len(row) for row in rows if row}
        if widths and all(_NUMBER.fullmatch(cell) for row in rows for cell in row[:20]):
            if counts[3] and not any(width % 2 for width in widths):
                return Guess("cluto")
            if not counts[3] and widths == {int(counts[2])}:
                if widths != {2}:
                    return Guess("cluto")
                if text.rstrip().count(b"\n") == int(counts[1]):
                    return Guess("cluto", Reading.TAKEN_AS_CLUTO())
    tabbed = _tabbed_start(start)
    rows = [line.rstrip().split("\t") for line in lines[:-1] or lines if line.strip()]
    # Only lines of one length, all of them pairs, can be read both ways.
    either = len(set(map(len, rows))) == 1 and len(rows[0]) > 1 and all(map(_is_paired, rows))
    if looks_like_bayon(tabbed, strict="\t" not in start) or (either and _numbered_terms(rows)):
        return Guess("bayon", Reading.TAKEN_AS_BAYON() if either else None)
    keys = (key for row in rows for key in row[1::2])
    either = either and all(key.isdigit() or not _NUMBER.fullmatch(key) for key in keys)
    either = either and all(len(set(row[1::2])) == len(row) // 2 for row in rows)
    return Guess("table", Reading.TAKEN_AS_TABLE() if either else None)


def has_pairs(text: bytes) -> bool:
    """Whether most lines could be bayon's. One or two documents show no more than that."""
    lines = _tabbed_start(_start(text)).splitlines()[:200]
    rows = [line.rstrip().split("\t") for line in lines if "\t" in line.rstrip()]
    return 2 * sum(map(_is_paired, rows)) > len(rows)


def _numbered_terms(rows: list[list[str]]) -> bool:
    """Whether no line has a key twice, though as a table's columns they often would."""
    keys = [row[1::2] for row in rows]
    if not all(len(set(line)) == len(line) and "".join(line).isdigit() for line in keys):
        return False
    everywhere = Counter(key for line in keys for key in line)
    by_place = Counter(pair for line in keys for pair in enumerate(line))
    pairs = sum(n * n for n in everywhere.values()) - sum(n * n for n in by_place.values())
    # By chance, none of five expected repeats comes less than once in a hundred. Ranks never do.
    return pairs / 2 / len(keys) >= 5 and any(len(set(row[1:])) < len(row) - 1 for row in rows)


def _start(text: bytes) -> str:
    return text[: text.find(b"\n", 1 << 16) + 1 or 1 << 20].decode(errors="ignore")


def _separator(start: str) -> str:
    """What parts a bayon file's fields. Saved as CSV, it would be clustered as a ragged table."""
    marks = "\t" if "\t" in start else ",; "
    return max(marks, key=lambda mark: len(re.findall(f"{mark}[0-9]", start)))


def _tabbed_start(start: str) -> str:
    separator = _separator(start)
    return start if separator == "\t" else "".join(islice(_tabbed(start.encode(), separator), 200))


def as_bayon(text: bytes) -> str:
    """bayon's input with tabs between its fields, however it was saved."""
    start = _start(text)
    separator = _separator(start)
    if separator != "\t" or re.match(r'"[^"\t]+"\t"[^"\t]+"\t', start):  # as R writes
        return "".join(_tabbed(text, separator))
    padded = re.search(r"\t[0-9.]+,+\r?\n", start)
    return re.sub(r"(?m)(?<!,),+(?=\r?$)", "", text.decode()) if padded else text.decode()


def _tabbed(text: bytes, separator: str) -> Iterator[str]:
    for record in records(text, separator):
        line = "\t".join(record.cells).replace("\n", " ")
        yield (line.replace("\t", " ") if line.startswith("#\t") else line) + "\n" * record.lines


def title_lines(text: str) -> list[str]:
    """The lines above the first document. An id alone, if it is like the others, is a document."""
    lines = text[: 1 << 16].split("\n", 200)[:200]
    rows = [line.rstrip().split("\t") for line in lines]
    forms = {_form(row[0]) for row in rows if len(row) > 1}
    titles = 0
    for index, row in enumerate(rows[:-1]):
        if row[0].startswith("# ") or re.fullmatch(_KEY_AND_VALUE, "\t".join(row)):
            titles = index + 1
        elif len(row) > 1:
            break
        elif row[0]:
            if _form(row[0]) in forms:
                break
            titles = index + 1
    return lines[:titles] if forms else []


def _form(name: str) -> str:
    """doc-17 and file-3 both become a-0."""
    return re.sub(r"[^\W\d_]+", "a", re.sub(r"\d+", "0", name))


def looks_like_bayon(text: str, *, strict: bool = False) -> bool:
    """Whether a file that starts with `text` holds lines of `id key value key value …`.

    A table can have that shape too. It is told by a header, or by columns that are all there in
    every line and each keep to their own words. A few malformed lines do not change the answer.
    `strict`, for a file that had no tabs, asks for both uneven lines and words that move about.
    """
    raw = [
        line.split("\t") for line in re.split("[\r\n]+", text, maxsplit=200)[:200] if line.strip()
    ]
    lines = [[cell.strip() for cell in "\t".join(line).rstrip().split("\t")] for line in raw]
    lines = [line for line in lines if len(line) > 1 and not line[0].startswith("# ")]
    keys = [line[1::2] for line in lines if _is_paired(line)]
    if not keys or len(lines) - len(keys) > max(1, len(lines) // 5):
        return False
    lengths = Counter(map(len, keys))
    if any(len(line) > 2 * max(lengths) and _is_header(line) for line in lines[:5]):
        return False
    flat = [key for line in keys for key in line]
    repeating = sum(len(set(line)) < len(line) for line in keys) > len(keys) / 4
    if sum(bool(_NUMBER.fullmatch(key)) for key in flat) > len(flat) / 2:
        # Numbered terms look like any table of numbers, but for the lengths of the lines.
        numbered = not strict and all(key.isdigit() for key in flat)
        return numbered and len(lengths) > 2 and not repeating
    places = defaultdict(set)
    for line in keys:
        for place, key in enumerate(line):
            places[key].add(place)
    wandering = sum(len(found) > 1 for found in places.values()) > len(places) / 20
    if strict:
        return wandering and len(lengths) > 1 and not repeating
    if len(lengths) == 1:
        return not repeating and (wandering or max(lengths) >= _TELLING_PAIRS)
    padded = len({len(line) for line in raw}) == 1
    # A short file may not show a word twice, so there uneven lines are enough.
    uneven = len(keys) < 20 and not padded and max(lengths.values()) <= 2 * len(keys) / 3
    return wandering or uneven or max(lengths) >= _TELLING_PAIRS


def _is_paired(line: list[str]) -> bool:
    return len(line) % 2 == 1 and all(line[1::2]) and all(map(_NUMBER.fullmatch, line[2::2]))


def _is_header(line: list[str]) -> bool:
    return not any(map(_NUMBER.fullmatch, line[2::2]))
