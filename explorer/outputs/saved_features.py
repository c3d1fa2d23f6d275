"""Features in a project's manifest."""

from typing import Any

import msgspec
import numpy as np
import polars as pl

from explorer.data.features.column_encoder import ColumnEncoder
from explorer.data.features.columns import AnyColumn
from explorer.data.features.columns.category import CategoryColumn
from explorer.data.features.columns.number import NumberColumn, YesNoColumn
from explorer.data.features.encoded import Features
from explorer.data.features.exclusions import Exclusions
from explorer.data.features.stored import StoredFeatures
from explorer.data.features.terms import TermEncoder
from explorer.data.features.transforms import Linear, Logarithm
from explorer.data.table import Table
from explorer.notes.preparing import Preparing
from explorer.outputs.archive import Reader, Writer
from explorer.outputs.saved_table import Record, read_rows, read_sparse, sparse_record, strings


def features_record(writer: Writer, features: Features) -> Record:
    def store(value: Any) -> object:
        return writer.texts(value) if isinstance(value, pl.Series) else writer.array(value)

    stored = StoredFeatures.of(features)
    matrix = None if stored.terms is None else sparse_record(writer, features.matrix)
    return msgspec.to_builtins(stored, enc_hook=store) | {"matrix": matrix}


def read_features(reader: Reader, record: Record, table: Table) -> Features:
    def load(kind: type, name: Any) -> object:
        return reader.texts([name])[0] if kind is pl.Series else reader.array(name, "if")

    if "encoder" in record:
        stored = msgspec.convert(record, StoredFeatures, dec_hook=load)
    else:
        stored = from_version_1(reader, record, table)
    if stored.terms is None:
        return stored.restore(table)
    shape = int(stored.exclusions.kept.sum()), len(stored.terms)
    return stored.restore(table, read_sparse(reader, record["matrix"], shape))


def from_version_1(reader: Reader, record: Record, table: Table) -> StoredFeatures:
    given = reader.texts([record["reasons"]])[0]
    reasons = given.unique(maintain_order=True)
    codes = np.zeros(table.row_count, np.int32)
    codes[read_rows(reader, record["rows"], table)] = -1
    codes[codes == 0] = given.cast(pl.Enum(reasons)).to_physical().to_numpy()
    exclusions = Exclusions(codes, tuple(Preparing.VERBATIM(text=text) for text in reasons))
    notes = tuple(Preparing.VERBATIM(text=text) for text in strings(record["notes"]))
    if "sources" in record:
        columns = tuple(_column(source, table) for source in record["sources"])
        encoder = ColumnEncoder(columns, str(record["scale"]), bool(record["impute"]))
        return StoredFeatures(encoder, exclusions, notes)
    weights, texts = reader.array(record["weights"], "f"), strings(record["text_columns"])
    weighing = TermEncoder((), bool(record["idf"]), weights, record["max_terms"], texts)
    terms = reader.texts([record["terms"]])[0] if texts else None
    return StoredFeatures(weighing, exclusions, notes, terms)


def _column(source: Record, table: Table) -> AnyColumn:
    name, imputed = source["column"], source["fill"]
    if source["levels"]:
        return CategoryColumn(name, imputed, strings(source["levels"]))
    kind = YesNoColumn if YesNoColumn.accepts(table.by_name[name]) else NumberColumn
    log = () if source["log_floor"] is None else (Logarithm(source["log_floor"]),)
    return kind(name, imputed, (*log, Linear(source["centre"], source["spread"])))
