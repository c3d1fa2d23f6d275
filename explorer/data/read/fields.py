"""Cut the lines of a bayon or CLUTO file into fields, and read the fields as numbers or keys.

Polars takes 1.3 to 1.9 times as long to split, parse and number the same fields.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from explorer.arrays import Floats, Ints, checked
from explorer.compiling import inlined, kernel
from explorer.errors import InputError
from explorer.language import _
from explorer.parallel import parallel_map
from explorer.wording import fill

R = TypeVar("R")

BLOCK_BYTES = 1 << 18
_TAB, _NEWLINE, _RETURN, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _LETTER_E = b"\t\n\r +-.0e"


@dataclass(frozen=True)
class Fields:
    """The fields of a block of whole lines."""

    data: bytes
    offset: int  # where the block starts in `data`
    starts: Ints  # per field, from `offset`
    stops: Ints
    numbers: Floats  # per field; NaN where it is not a number
    bounds: Ints  # line i has the fields bounds[i]:bounds[i + 1]

    def texts(self, fields: Ints) -> list[str]:
        spans = zip(self.starts[fields].tolist(), self.stops[fields].tolist(), strict=True)
        return [
            self.data[self.offset + a : self.offset + b].decode(errors="replace") for a, b in spans
        ]

    def hashes(self, fields: Ints) -> Ints:
        block = np.frombuffer(self.data, np.uint8, offset=self.offset)
        starts, stops = (
            checked(ends[fields], np.int32, (len(fields),), (0, len(block)))
            for ends in (self.starts, self.stops)
        )
        hashes = np.empty(len(fields), np.uint64)
        _hash(block, starts, stops, hashes)
        return hashes

    def error(
        self, name: str, line: int, problem: str, field: int = 0, **values: int
    ) -> InputError:
        """The error for this block's line `line`. `problem` may quote `field` and `before`."""
        number = self.data.count(b"\n", 0, self.offset) + line + 1
        before, text = (
            repr(text if len(text) <= 30 else text[:30] + "…")
            for text in self.texts(np.array([field - 1, field]))
        )
        return InputError(
            fill(problem, file=name, line=number, field=text, before=before, **values)
        )

    def without_comments(self, *, prose: bool) -> tuple["Fields", dict[int, str]]:
        """These fields with each line that starts with `# ` left blank, and those lines' text.

        With `prose`, a line that is one field of several words is a comment too.
        """
        sizes = np.diff(self.bounds)
        lines = np.flatnonzero(sizes)
        block = np.frombuffer(self.data, np.uint8, offset=self.offset)
        comments = {}
        marked = block[self.starts[self.bounds[lines]]] == ord("#")
        for line in lines[marked | (sizes[lines] == 1)].tolist():
            texts = self.texts(np.arange(*self.bounds[line : line + 2]))
            words = prose and len(texts) == 1 and " " in texts[0]
            if words or texts[0].startswith("# ") or texts in (["#"], ["```"]):
                comments[line] = " ".join(texts)
        if not comments:
            return self, comments
        wanted = ~np.isin(np.arange(len(sizes)), list(comments))
        kept, bounds = np.repeat(wanted, sizes), np.cumsum([0, *sizes * wanted])
        parts = (self.starts[kept], self.stops[kept], self.numbers[kept])
        return Fields(self.data, self.offset, *parts, bounds), comments

    def line_of(self, field: int) -> int:
        return int(np.searchsorted(self.bounds, field, "right")) - 1


def map_blocks(read: Callable[[Fields], R], data: bytes, start: int, *, tabbed: bool) -> list[R]:
    """Apply `read` to each block of lines from `start` on. The earliest bad line is raised.

    Fields are parted by single tabs if `tabbed`, and otherwise by runs of blanks.
    """

    def scan(span: tuple[int, int]) -> R | InputError:
        block = np.frombuffer(data, np.uint8, span[1] - span[0], span[0])
        starts, stops, bounds = (np.empty(len(block) + 2, np.int32) for _ in range(3))
        numbers = np.empty(len(block) + 2)
        lines = _split(block, tabbed, starts, stops, numbers, bounds)
        used = slice(bounds[lines])
        try:
            return read(
                Fields(data, span[0], starts[used], stops[used], numbers[used], bounds[: lines + 1])
            )
        except InputError as error:
            return error

    spans = []
    while start < len(data):
        stop = data.find(b"\n", start + BLOCK_BYTES) + 1 or len(data)
        spans.append((start, stop))
        start = stop
    results = []
    for result in parallel_map(scan, spans, _("Reading")):
        if isinstance(result, InputError):
            raise result
        results.append(result)
    return results


@kernel
def _split(
    block: Ints, tabbed: bool, starts: Ints, stops: Ints, numbers: Floats, bounds: Ints
) -> int:
    size = len(block)
    at = fields = lines = 0
    bounds[0] = 0
    while at < size:
        while at < size and block[at] != _NEWLINE:
            start = at
            whole, digits_only = 0, True
            while at < size:
                byte = block[at]
                if _ZERO <= byte <= _ZERO + 9:
                    whole = whole * 10 + (byte - _ZERO)
                elif byte == _TAB or byte == _NEWLINE or (byte == _SPACE and not tabbed):  # noqa: SIM109
                    break
                else:
                    digits_only = False
                at += 1
            stop = at
            if digits_only and 0 < stop - start < 18:
                numbers[fields] = whole
            else:
                while stop > start and (block[stop - 1] == _SPACE or block[stop - 1] == _RETURN):
                    stop -= 1
                while start < stop and block[start] == _SPACE:
                    start += 1
                numbers[fields] = _decimal(block, start, stop)
            starts[fields], stops[fields] = start, stop
            if tabbed or stop > start:
                fields += 1
            if at < size and block[at] != _NEWLINE:
                at += 1
        # A spreadsheet pads short lines with empty cells.
        while fields > bounds[lines] and starts[fields - 1] == stops[fields - 1]:
            fields -= 1
        lines += 1
        bounds[lines] = fields
        at += 1
    return lines


@inlined
def _decimal(block: Ints, at: int, stop: int) -> float:
    sign = -1.0 if at < stop and block[at] == _MINUS else 1.0
    if at < stop and (block[at] == _MINUS or block[at] == _PLUS):
        at += 1
    mantissa, digits, power, pointed = 0.0, 0, 0.0, False
    while at < stop:
        if _ZERO <= block[at] <= _ZERO + 9:
            mantissa = mantissa * 10 + (block[at] - _ZERO)
            digits += 1
            power -= pointed
        elif block[at] == _POINT and not pointed:
            pointed = True
        else:
            break
        at += 1
    if digits and at + 1 < stop and block[at] | 32 == _LETTER_E:
        at += 1
        direction = -1.0 if block[at] == _MINUS else 1.0
        if at + 1 < stop and (block[at] == _MINUS or block[at] == _PLUS):
            at += 1
        exponent = 0.0
        while at < stop and _ZERO <= block[at] <= _ZERO + 9:
            exponent = exponent * 10 + (block[at] - _ZERO)
            at += 1
        power += direction * exponent
    if at < stop or not digits:
        return np.nan
    value = mantissa * 10.0**power if power >= 0 else mantissa / 10.0**-power
    return sign * value if value < np.inf else np.nan


class Vocabulary:
    """Numbers distinct 64-bit hashes in the order in which they first come."""

    def __init__(self) -> None:
        self._hashes = np.empty(0, np.uint64)
        self._slots = np.empty(0, np.int32)
        self._count = 0

    def encode(self, hashes: Ints) -> tuple[Ints, Ints]:
        """Each hash's number, and the places in `hashes` that brought a new one."""
        hashes = checked(hashes, np.uint64, (None,))
        if self._count + len(hashes) > len(self._hashes):
            known = self._hashes[: self._count]
            capacity = 1 << (2 * (self._count + len(hashes))).bit_length()
            self._hashes = np.empty(capacity, np.uint64)
            self._slots = np.zeros(2 * capacity, np.int32)
            self._count = 0
            self.encode(known)
        codes, firsts = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int64)
        new = _intern(hashes, self._hashes, self._slots, self._count, codes, firsts)
        self._count += new
        return codes, firsts[:new]


@kernel
def _intern(hashes: Ints, known: Ints, slots: Ints, count: int, codes: Ints, firsts: Ints) -> int:
    new, mask = 0, len(slots) - 1
    for place in range(len(hashes)):
        slot = np.int64(hashes[place] ^ (hashes[place] >> np.uint64(32))) & mask
        while slots[slot] and known[slots[slot] - 1] != hashes[place]:
            slot = (slot + 1) & mask
        if not slots[slot]:
            known[count + new], firsts[new] = hashes[place], place
            new += 1
            slots[slot] = count + new
        codes[place] = slots[slot] - 1
    return new


@kernel
def _hash(data: Ints, starts: Ints, stops: Ints, hashes: Ints) -> None:
    """FNV-1a of each field. Among a million keys, two collide once in 30 million files."""
    for field in range(len(starts)):
        value = np.uint64(0xCBF29CE484222325)
        for at in range(starts[field], stops[field]):
            value = (value ^ np.uint64(data[at])) * np.uint64(0x100000001B3)
        hashes[field] = value
