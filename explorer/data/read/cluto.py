"""CLUTO's matrix, label and clustering files."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from explorer.arrays import Floats, Ints
from explorer.data.read.fields import Fields, map_blocks
from explorer.data.read.term_counts import compact, document_table, stack_rows
from explorer.data.table import Table, Terms
from explorer.data.write.atomic import atomic_write
from explorer.errors import InputError
from explorer.language import _, ngettext
from explorer.wording import fill

COLUMN_LIMIT = 20_000_000
_LABELS = ("clabel", "rlabel", "rclass")


def read_cluto(data: bytes, name: str, labels: Mapping[str, tuple[str, bytes]]) -> Table:
    """Read a sparse or dense matrix. `labels` has each label file's name and text, by suffix."""
    data = _with_line_feeds(data)
    body = data.find(b"\n") + 1 or len(data)
    header = data[: min(body, 200)].split()
    if len(header) not in (2, 3) or not all(word.isdigit() for word in header):
        problem = _(
            "{file}, line 1: a CLUTO matrix starts with its numbers of rows, columns and, if "
            "sparse, values. Save a MATLAB file as CSV instead."
        )
        raise InputError(fill(problem, file=name))
    rows, columns, *stated = map(int, header)
    if not rows or not 0 < columns <= COLUMN_LIMIT:
        problem = _("{file}, line 1: a matrix needs a row, and 1 to {limit:,} columns.")
        raise InputError(fill(problem, file=name, limit=COLUMN_LIMIT))
    read = partial(_sparse_lines if stated else _dense_lines, name, columns)
    parts = map_blocks(read, data, body, tabbed=False)
    del data
    found = sum(len(values) for _, _, values in parts)
    counts = stack_rows(parts, columns)
    # Blank lines may follow the last row.
    if counts.shape[0] < rows or counts.indptr[rows] < counts.nnz:
        problem = _(
            "{file}, line 1: it promises {rows:,} rows, but {found:,} follow. Correct it, or "
            "check that the file is whole."
        )
        raise InputError(fill(problem, file=name, rows=rows, found=counts.shape[0]))
    if stated and stated[0] != found:
        problem = _(
            "{file}, line 1: it promises {stated:,} values, but {found:,} follow. Correct it, or "
            "check that the file is whole."
        )
        raise InputError(fill(problem, file=name, stated=stated[0], found=found))
    counts.resize(rows, columns)
    names = _labels(labels.get("clabel"), columns) or _NumberedColumns(columns)
    ids = _labels(labels.get("rlabel"), rows) or pl.int_range(1, rows + 1, eager=True)
    terms = Terms(counts, names, idf=bool(stated))
    return document_table(name, terms, ids, _labels(labels.get("rclass"), rows))


def write_clustering(path: Path, row_labels: Ints) -> None:
    """Write a cluster number per row, from 0, with -1 for unassigned."""
    with atomic_write(path) as temporary, temporary.open("wb") as file:
        pl.DataFrame({"cluster": row_labels}).write_csv(file, include_header=False)


def _sparse_lines(name: str, columns: int, fields: Fields) -> tuple[Ints, Ints, Floats]:
    sizes = np.diff(fields.bounds)
    _require_numbers(name, fields)
    for line in np.flatnonzero(sizes & 1)[:1]:
        problem = _("{file}, line {line}: a column has no value. Write column and value in pairs.")
        raise fields.error(name, line, problem)
    given = fields.numbers[::2]
    indices = np.clip(given, 1, columns).astype(np.int32)
    for field in 2 * np.flatnonzero(indices != given)[:1]:
        problem = _(
            "{file}, line {line}: there is no column {field}. Number them from 1 to {last}."
        )
        raise fields.error(name, fields.line_of(field), problem, field, last=columns)
    return sizes // 2, indices - 1, compact(fields.numbers[1::2])


def _dense_lines(name: str, columns: int, fields: Fields) -> tuple[Ints, Ints, Floats]:
    sizes = np.diff(fields.bounds)
    _require_numbers(name, fields)
    for line in np.flatnonzero((sizes != columns) & (sizes > 0))[:1]:
        problem = ngettext(
            "{file}, line {line}: it has {count} value. Give each row the {width} that line 1 "
            "promises.",
            "{file}, line {line}: it has {count} values. Give each row the {width} that line 1 "
            "promises.",
            int(sizes[line]),
        )
        raise fields.error(name, line, problem, count=sizes[line], width=columns)
    indices = np.arange(len(fields.numbers), dtype=np.int32) % columns
    return sizes[sizes > 0], indices, compact(fields.numbers)


def _require_numbers(name: str, fields: Fields) -> None:
    for field in np.flatnonzero(np.isnan(fields.numbers))[:1]:
        problem = _("{file}, line {line}: {field} is not a number. Write it as in 4 or 0.25.")
        raise fields.error(name, fields.line_of(field), problem, field)


def label_files(matrix: Path) -> dict[str, Path]:
    """Those that lie beside the matrix, by suffix."""
    stems = (matrix.name.removesuffix(".gz"), matrix.name)
    paths = (matrix.with_name(f"{stem}.{suffix}") for stem in stems for suffix in _LABELS)
    return {path.suffix[1:]: path for path in paths if path.is_file()}


def _labels(file: tuple[str, bytes] | None, count: int) -> list[str] | None:
    if file is None:
        return None
    name, data = file
    text = _with_line_feeds(data).decode()
    lines = [line.strip() for line in text.removesuffix("\n").split("\n")]
    if len(lines) < count or any(lines[count:]):
        problem = ngettext(
            "{file} has {count:,} line, and the matrix needs {needed:,}. Give it one label a "
            "line, or move it away.",
            "{file} has {count:,} lines, and the matrix needs {needed:,}. Give it one label a "
            "line, or move it away.",
            len(lines),
        )
        raise InputError(fill(problem, file=name, count=len(lines), needed=count))
    return lines[:count]


def _with_line_feeds(data: bytes) -> bytes:
    return data if b"\n" in data else data.replace(b"\r", b"\n")


class _NumberedColumns(Sequence[str]):
    """Names for columns without labels, made on demand: a file may declare millions."""

    def __init__(self, count: int) -> None:
        self._numbers = range(1, count + 1)

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index):  # type: ignore[no-untyped-def]
        picked = self._numbers[index]
        return [f"col{n}" for n in picked] if isinstance(picked, range) else f"col{picked}"
