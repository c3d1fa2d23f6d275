"""The rows of delimited text. This defines the format, and forgives stray quotes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from explorer.data.infer.spelling import Shape, shape_of
from explorer.data.limits import MAX_COLUMNS, check_shape
from explorer.monitor import checkpoint

_LINE = re.compile(rb"([^\r\n]*)(?:\r{0,2}\n|\r|\Z)")
_LINE_END = re.compile(rb"\r{0,2}\n|\r")


@dataclass(slots=True)
class Record:
    cells: list[str]
    lines: int  # how many it spans
    end: int


def records(text: bytes, separator: str, start: int = 0) -> Iterator[Record]:
    """The rows from byte `start` on. A quote that does not enclose a whole cell is just text."""
    field = _field_pattern(separator)
    while start < len(text):
        checkpoint()
        line = _LINE.match(text, start)
        assert line is not None
        if b'"' not in line[1]:
            record = Record(_split_plain(line[1], separator), 1, line.end())
        else:
            record = _quoted_record(text, start, field)
            if record.lines > 1 and _swallows_rows(text[start : record.end], separator):
                record = Record(_quoted_record(line[1], 0, field).cells, 1, line.end())
        check_shape(1, len(record.cells))
        yield record
        start = record.end


def _split_plain(line: bytes, separator: str) -> list[str]:
    return line.decode().split(None if separator == " " else separator, MAX_COLUMNS)


def _field_pattern(separator: str) -> re.Pattern[bytes]:
    """One cell and its end. Groups: quoted as by Excel, quoted as by R, bare, the separator."""
    quoted = r'"([^"]*(?:""[^"]*)*)"|"((?:[^"\\\r\n]|\\.)*)"'
    line_end = r"(?:\r{0,2}\n|\r|\Z)"
    if separator == " ":
        pattern = rf"[ \t]*(?:{quoted}|([^ \t\r\n]*))(?:[ \t]*{line_end}|([ \t]))"
    else:
        mark = re.escape(separator)
        pattern = rf"(?: *(?:{quoted}) *|([^\r\n]*?))(?:({mark})|{line_end})"
    return re.compile(pattern.encode())


def _quoted_record(text: bytes, start: int, field: re.Pattern[bytes]) -> Record:
    cells: list[str] = []
    lines = 1
    while len(cells) <= MAX_COLUMNS:
        match = field.match(text, start)
        assert match is not None
        doubled, escaped, bare, more = match.groups()
        if doubled is not None:
            bare = doubled.replace(b'""', b'"')
            lines += len(_LINE_END.findall(bare))
        elif escaped is not None:
            bare = escaped.replace(b'\\"', b'"')
        cells.append(bare.decode())
        start = match.end()
        if more is None:
            break
    return Record(cells, lines, start)


def _swallows_rows(span: bytes, separator: str) -> bool:
    """Whether two stray quotes, such as ditto marks, only seem to enclose a multi-line cell."""
    first, *rest = (_split_plain(line, separator) for line in span.splitlines())
    if len(first) < 2 or any(len(cells) != len(first) for cells in rest):
        return False
    return all(Shape.NUMBER in map(shape_of, cells) for cells in (first, *rest))
