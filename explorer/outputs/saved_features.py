"""Features in a project: the scaling or term weights as fitted, not the rules that gave them."""

import numpy as np
import polars as pl

from explorer.arrays import Ints, Matrix
from explorer.data.features.build import ColumnEncoder, DocumentEncoder, Features, Source
from explorer.data.features.scaling import Scaler
from explorer.data.table import Table
from explorer.outputs.archive import Reader, Writer, expect
from explorer.outputs.saved_table import (
    NULL,
    Record,
    Schema,
    from_record,
    read_rows,
    read_sparse,
    sparse_record,
    strings,
    to_record,
)

SOURCE: Schema = {"column": (str,), "fill": (float, int)}
SCALER: Schema = {"centre": (float, int), "spread": (float, int), "log_floor": (float, int, NULL)}
TERM_ENCODER: Schema = {"idf": (bool,), "max_terms": (int, NULL)}


def features_record(writer: Writer, features: Features) -> Record:
    encoder = features.encoder
    record: Record = {
        "rows": writer.array(features.rows),
        "reasons": writer.texts(features.reasons.drop_nulls()),
        "scale": features.scale,
        "notes": features.notes,
    }
    if isinstance(encoder, ColumnEncoder):
        sources = [
            {
                **to_record(source, SOURCE),
                **to_record(source.scaler, SCALER),
                "levels": source.levels,
            }
            for source in encoder.sources
        ]
        return record | {"sources": sources, "impute": bool(encoder.impute)}
    record |= to_record(encoder.terms, TERM_ENCODER)
    record |= {"weights": writer.array(encoder.terms.weights), "text_columns": encoder.columns}
    if encoder.columns:  # A later release may cut text into other terms.
        record["terms"] = writer.texts(pl.Series(list(features.names), dtype=pl.String))
        record["matrix"] = sparse_record(writer, features.matrix)
    return record


def read_features(reader: Reader, record: Record, table: Table) -> Features:
    rows = read_rows(reader, record["rows"], table)
    expect(len(rows) and (rows[1:] > rows[:-1]).all(), "rows out of order")
    left_out = np.ones(table.row_count, bool)
    left_out[rows] = False
    given = reader.texts([record["reasons"]])[0]
    expect(len(given) == left_out.sum(), "missing reasons")
    places = np.where(left_out, np.cumsum(left_out) - 1, len(given))
    reasons = given.extend_constant(None, 1).gather(places).alias("reason")
    scale, notes = str(record["scale"]), strings(record["notes"])
    if "sources" not in record:
        documents, matrix = _documents(reader, record, table, rows)
        return Features(matrix, rows, documents.terms.names, scale, True, notes, reasons, documents)

    sources = tuple(
        Source(
            **from_record(source, SOURCE),
            scaler=Scaler(**from_record(source, SCALER)),
            levels=source["levels"] and strings(source["levels"]),
        )
        for source in record["sources"]
    )
    sizes = [size for source in sources for size in (source.scaler.spread, source.scaler.log_floor)]
    expect(all(size is None or size > 0 for size in sizes), "an impossible scale")
    encoder = ColumnEncoder(sources, scale, bool(record["impute"]))
    encoded = encoder.encode(table)
    matrix = encoded.matrix
    if not np.array_equal(encoded.rows, rows):
        places = np.searchsorted(encoded.rows, rows)
        expect(np.array_equal(encoded.rows[places], rows), "rows without values")
        matrix = matrix[places]
    return Features(matrix, rows, encoded.names, scale, False, notes, reasons, encoder)


def _documents(
    reader: Reader, record: Record, table: Table, rows: Ints
) -> tuple[DocumentEncoder, Matrix]:
    from explorer.data.features.terms import TermEncoder  # loads SciPy

    columns, counted = strings(record["text_columns"]), table.terms
    names = counted.names if counted else strings(reader.texts([record["terms"]])[0].to_list())
    weights = reader.array(record["weights"], "f", len(names))
    terms = TermEncoder(names, weights=weights, **from_record(record, TERM_ENCODER))
    expect(terms.max_terms is None or terms.max_terms > 0, "an impossible cap on terms")
    if counted:
        matrix = terms.weigh(
            counted.counts if len(rows) == table.row_count else counted.counts[rows]
        )
    else:
        matrix = read_sparse(reader, record["matrix"], (len(rows), len(names)))
    return DocumentEncoder(terms, columns), matrix
