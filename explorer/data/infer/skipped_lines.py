"""Account for every line and cell that did not become data."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from explorer.arrays import Bools, Ints
from explorer.data.infer.header import Header
from explorer.data.infer.numbers import NumberColumn
from explorer.data.read.delimited import CellGrid
from explorer.data.table import Column, Kind, SkippedLine
from explorer.monitor import checkpoint
from explorer.notes import Note
from explorer.notes.reading import Reading, on_lines

_LONG_GAP = 100  # more blank lines in a row than this are listed as one
_BLANK = Reading.BLANK()


def stray_notes(
    columns: Iterable[Column], readings: list[NumberColumn | None], lines: Ints
) -> list[Note]:
    notes = []
    for column, reading in zip(columns, readings, strict=True):
        if reading and column.kind is Kind.NUMBER and len(rows := reading.stray_rows):
            first = {"example": reading.cells[int(rows[0])][:200], "line": int(lines[rows[0]])}
            notes.append(Reading.STRAYS(column=column.name, count=len(rows), **first))
    rest = len(notes) - 5
    return notes if rest < 2 else [*notes[:5], Reading.MORE_STRAYS(count=rest)]


def skipped_lines(
    grid: CellGrid, header: Header, reasons: dict[int, Note], blank: Bools
) -> tuple[SkippedLine, ...]:
    above = Reading.ABOVE_HEADER() if header.row is not None else Reading.ABOVE_DATA()
    reasons = reasons | {
        row: Reading.SUBHEADINGS() if header.row is not None and row > header.row else above
        for row in range(header.start)
        if row != header.row and not blank[row]
    }
    join = grid.separator if grid.separator in (",", ";", "|") else " "
    skipped = []
    for row, cells in zip(reasons, grid.cells[list(reasons)].iter_rows(), strict=True):
        checkpoint()
        text = join.join(cell or "" for cell in cells).rstrip(join)
        skipped.append(SkippedLine(int(grid.lines[row]), reasons[row], text))
    edges = np.flatnonzero(np.diff(blank, prepend=False, append=False)).reshape(-1, 2)
    for start, end in edges.tolist():
        checkpoint()
        if end - start > _LONG_GAP:
            reason = Reading.BLANK_RUN(line=int(grid.lines[end - 1]))
            skipped.append(SkippedLine(int(grid.lines[start]), reason, ""))
        else:
            skipped += [SkippedLine(line, _BLANK, "") for line in grid.lines[start:end].tolist()]
    return tuple(sorted(skipped, key=lambda line: line.number))


def skipped_notes(skipped: Iterable[SkippedLine]) -> list[Note]:
    by_reason = defaultdict(list)
    for line in skipped:
        by_reason[line.reason].append(line.number)
    return [on_lines(Reading.SKIPPED, lines, reason=why) for why, lines in by_reason.items()]
