"""A table in a project, as it was understood, so that opening it involves no reader."""

import re
from typing import Any

import msgspec
import polars as pl

from explorer.arrays import Ints, Matrix
from explorer.data.options import ReadOptions, Role
from explorer.data.table import Column, Kind, SkippedLine, Table, Terms
from explorer.notes import Note
from explorer.notes.reading import Reading
from explorer.outputs.archive import Reader, Writer, expect

Record = dict[str, Any]
# The format's keys, with the types that their values may have.
Schema = dict[str, tuple[type, ...]]
NULL = type(None)

READ_OPTIONS: Schema = {
    "encoding": (str, NULL),
    "separator": (str, NULL),
    "decimal": (str, NULL),
    "header_row": (int, NULL),
    "sheet": (str, NULL),
    "format": (str, NULL),
}
_SKIPPED: Schema = {"number": (int,), "reason": (str, dict), "text": (str,)}
COLUMN: Schema = {"name": (str,), "missing": (int,)}
ROLES = {
    "feature": Role.FEATURE,
    "name": Role.NAME,
    "class": Role.CLASS,
    "text": Role.TEXT,
    "ignored": Role.IGNORED,
}
ROLE_WORDS = {role: word for word, role in ROLES.items()}


def to_record(source: object, schema: Schema) -> Record:
    values = {key: getattr(source, key) for key in schema}
    # The first type is the one to write, which also turns NumPy's scalars into JSON's.
    return {key: None if v is None else schema[key][0](v) for key, v in values.items()}


def from_record(record: Record, schema: Schema) -> Record:
    """The schema's values, checked. Keys that it does not know are ignored."""
    for key, types in schema.items():
        expect(isinstance(record[key], types), f"the wrong type of {key}")
    return {key: record[key] for key in schema}


def strings(values: list[str]) -> tuple[str, ...]:
    expect(isinstance(values, list) and all(isinstance(v, str) for v in values), "not texts")
    return tuple(values)


def within_range(values: Ints, low: int, high: int) -> bool:
    return values.ndim == 1 and (not len(values) or (low <= values.min() and values.max() < high))


def read_rows(reader: Reader, name: str, table: Table) -> Ints:
    rows = reader.array(name, "iu")
    expect(within_range(rows, 0, table.row_count), "rows outside the table")
    return rows


def sparse_record(writer: Writer, matrix: Matrix) -> Record:
    parts = {"values": matrix.data, "columns": matrix.indices, "starts": matrix.indptr}
    return {key: writer.array(part) for key, part in parts.items()}


def read_sparse(reader: Reader, record: Record, shape: tuple[int, int]) -> Matrix:
    from scipy import sparse

    values, columns = reader.array(record["values"], "iuf"), reader.array(record["columns"], "i")
    matrix = sparse.csr_array((values, columns, reader.array(record["starts"], "i")), shape)
    matrix.check_format()  # Compiled loops trust these indices.
    return matrix


def table_record(writer: Writer, table: Table) -> Record:
    terms = table.terms
    return {
        "name": table.name,
        "rows": table.row_count,
        "columns": [
            {
                **to_record(column, COLUMN),
                "reason": msgspec.to_builtins(column.reason) or "",
                "kind": column.kind.value,
                "role": ROLE_WORDS[column.role],
                "cells": writer.texts(table.cells.get_column(column.name)),
                "numbers": writer.array(column.numbers),
            }
            for column in table.columns
        ],
        "terms": terms
        and {
            "names": writer.texts(pl.Series(list(terms.names), dtype=pl.String)),
            "idf": bool(terms.idf),
            "counts": sparse_record(writer, terms.counts),
        },
        "asked": to_record(table.asked, READ_OPTIONS),
        "used": to_record(table.options, READ_OPTIONS),
        "sheets": table.sheets,
        "skipped": msgspec.to_builtins(table.skipped),
        "notes": msgspec.to_builtins(table.notes),
    }


def read_table_record(reader: Reader, record: Record) -> Table:
    rows, saved = record["rows"], record["columns"]
    columns = tuple(
        Column(
            **from_record(column, COLUMN),
            reason=column_reason(column["reason"]),
            kind=Kind(column["kind"]),
            role=ROLES[column["role"]],
            numbers=column["numbers"] and reader.array(column["numbers"], "f", rows),
        )
        for column in saved
    )
    texts = reader.texts([column["cells"] for column in saved])
    cells = pl.DataFrame([text.alias(c.name) for text, c in zip(texts, columns, strict=True)])
    expect(all(len(text) == rows for text in texts) and cells.height == rows, "missing cells")
    expect(all(c.numbers is not None for c in columns if c.kind == Kind.NUMBER), "missing numbers")
    return Table(
        name=str(record["name"]),
        cells=cells,
        columns=columns,
        terms=record["terms"] and _read_terms(reader, record["terms"], rows),
        asked=ReadOptions(**from_record({"format": None} | record["asked"], READ_OPTIONS)),
        options=ReadOptions(**from_record({"format": None} | record["used"], READ_OPTIONS)),
        sheets=strings(record["sheets"]),
        skipped=tuple(
            SkippedLine(line["number"], _note(line["reason"]), line["text"])
            for line in (from_record(each, _SKIPPED) for each in record["skipped"])
        ),
        notes=tuple(map(_note, record["notes"])),
    )


def _note(saved: str | Record) -> Note:
    return Reading.VERBATIM(text=saved) if isinstance(saved, str) else msgspec.convert(saved, Note)


def column_reason(text: str | Record) -> Note | None:
    """Format 1 saved sentences. Those that decide something get their codes."""
    if not isinstance(text, str):
        return _note(text)
    fixed = {
        "cells beyond the last column": Reading.SURPLUS,
        "long codes": Reading.LONG_CODES,
        "codes with leading zeros": Reading.LEADING_ZEROS,
    }
    if found := re.fullmatch(r'numbers mixed with text, such as "(.*)"', text):
        return Reading.MIXED_WITH_TEXT(example=found[1])
    if found := re.fullmatch(r"mixes numbers and lists, such as (.*)", text):
        return Reading.MIXED_WITH_LISTS(example=found[1])
    if found := re.fullmatch(r"mixes units \((.*)\)", text):
        return Reading.MIXED_UNITS(units=(found[1],))
    return fixed[text]() if text in fixed else Reading.VERBATIM(text=text) if text else None


def _read_terms(reader: Reader, record: Record, rows: int) -> Terms:
    names = strings(reader.texts([record["names"]])[0].to_list())
    counts = read_sparse(reader, record["counts"], (rows, len(names)))
    return Terms(counts, names, bool(record["idf"]))
