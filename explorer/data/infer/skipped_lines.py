"""Account for every line and cell that did not become data."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from explorer.arrays import Bools, Ints
from explorer.data.infer.header import Header
from explorer.data.infer.numbers import NumberColumn
from explorer.data.read.delimited import Grid
from explorer.data.table import Column, Kind, SkippedLine
from explorer.monitor import checkpoint
from explorer.wording import counted, listed, quoted

_LONG_GAP = 100  # more blank lines in a row than this are listed as one


def stray_notes(
    columns: Iterable[Column], readings: list[NumberColumn | None], lines: Ints
) -> list[str]:
    notes = []
    for column, reading in zip(columns, readings, strict=True):
        if reading and column.kind is Kind.NUMBER and len(rows := reading.stray_rows):
            notes.append(
                f"Column {quoted(column.name)} has {counted(len(rows), 'cell')} that could not be "
                f"read as its numbers and {'counts' if len(rows) == 1 else 'count'} as missing: "
                f"{quoted(reading.cells[int(rows[0])])} on line {lines[rows[0]]}"
                f"{' is the first' if len(rows) > 1 else ''}."
            )
    rest = len(notes) - 5
    return notes if rest < 2 else [*notes[:5], f"{rest:,} more columns have such cells."]


def skipped_lines(
    grid: Grid, header: Header, reasons: dict[int, str], blank: Bools
) -> tuple[SkippedLine, ...]:
    above = "above the header" if header.row is not None else "above the data"
    reasons = reasons | {
        row: "units or subheadings" if header.row is not None and row > header.row else above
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
            reason = f"blank, down to line {grid.lines[end - 1]}"
            skipped.append(SkippedLine(int(grid.lines[start]), reason, ""))
        else:
            skipped += [SkippedLine(line, "blank", "") for line in grid.lines[start:end].tolist()]
    return tuple(sorted(skipped, key=lambda line: line.number))


def skipped_notes(skipped: Iterable[SkippedLine]) -> list[str]:
    by_reason = defaultdict(list)
    for line in skipped:
        by_reason[line.reason].append(line.number)
    return [f"Skipped {name_lines(np.array(lines))}: {why}." for why, lines in by_reason.items()]


def name_lines(numbers: Ints) -> str:
    shown = [str(number) for number in numbers[:4]] + [""] * (len(numbers) - 4)
    return f"{'line' if len(numbers) == 1 else 'lines'} {listed(shown)}"
