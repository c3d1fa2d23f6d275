"""Tell bayon's input from a table, however it was saved."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

from explorer.data.read.records import records
from explorer.monitor import checkpoint

# No ordinary table alternates a word and a number this many times.
_TELLING_PAIRS = 4
# Wider than what is read, so that a quoted value or a decimal comma has its line named.
_NUMBER = re.compile(r'"?[-+]?\.?\d[\d.,\s]*([eE][-+]?\d+)?"?')
_KEY_AND_VALUE = r"(?i)[^\t]*(?:\t(?:key|term|word|単語)\d*\t(?:value|count|weight|値|頻度)\d*)+"


def as_bayon(text: bytes) -> str | None:
    """The text with tabs between its fields, if it is bayon's input."""
    start = text[: text.find(b"\n", 1 << 16) + 1 or 1 << 20].decode(errors="ignore")
    if "\t" in start:
        if not looks_like_bayon(start):
            return None
        if re.match(r'"[^"\t]+"\t"[^"\t]+"\t', start):  # as R writes
            return "".join(_tabbed(text, "\t"))
        padded = re.search(r"\t[0-9.]+,+\r?\n", start)
        return re.sub(r"(?m)(?<!,),+(?=\r?$)", "", text.decode()) if padded else text.decode()
    sample = start.encode()
    for separator in ",; ":
        if separator in start:
            lines = "".join(islice(_tabbed(sample, separator), 200))
            if looks_like_bayon(lines, strict=True):
                return "".join(_tabbed(text, separator))
    return None


def _tabbed(text: bytes, separator: str) -> Iterator[str]:
    for record in records(text, separator):
        checkpoint()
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
