"""A manifest of format 1, rewritten as one of format 2. Nothing else knows the old format.

Every setting is written out, so that no later default can change what an old project meant.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from msgspec import to_builtins

from explorer.arrays import checked
from explorer.data.features.columns.number import YesNoColumn
from explorer.data.options import Role
from explorer.data.table import Column, Kind
from explorer.notes import Note
from explorer.notes.clustering import Clustering
from explorer.notes.preparing import Preparing
from explorer.notes.reading import Reading
from explorer.outputs.archive import Reader

Record = dict[str, Any]

_METHODS = {
    "convex": "s k reduce solver refine max_iter tol",
    "bisection": "k criterion effort metric min_gain seed",
    "kmeans": "k reduce seed",
    "gmm": "k reduce seed",
    "ward": "k reduce seed",
    "hdbscan": "reduce seed",
}
# Reasons were sentences. Those that decide something get their codes.
_REASONS: dict[str, Callable[..., Note]] = {
    "cells beyond the last column": Reading.SURPLUS,
    "long codes": Reading.LONG_CODES,
    "codes with leading zeros": Reading.LEADING_ZEROS,
    r'numbers mixed with text, such as "(.*)"': lambda x: Reading.MIXED_WITH_TEXT(example=x),
    r"mixes numbers and lists, such as (.*)": lambda x: Reading.MIXED_WITH_LISTS(example=x),
    r"mixes units \((.*)\)": lambda x: Reading.MIXED_UNITS(units=(x,)),
    r"(.+)": lambda x: Reading.VERBATIM(text=x),
}


def migrate(old: Record, reader: Reader) -> Record:
    runs = [run for run in (old["current"], *(pin["run"] for pin in old["pins"])) if run]
    spaces = {_geometry(run): _pick(run, "features metric components axes") for run in runs}

    def settings(record: Record, table: int) -> Record:
        """A scale that was automatic becomes the one that was chosen for these rows and columns."""
        preparation = _pick(record, "roles scale missing within")
        for run in runs:
            fitted = old["features"][run["features"]]
            same = _pick(run["settings"], " ".join(preparation)) == preparation
            if same and fitted["table"] == table and "sources" in fitted:
                return _settings(record | {"scale": fitted["scale"]})
        return _settings(record)

    def run(record: Record) -> Record:
        return _pick(record, "model history identities names") | {
            "space": list(spaces).index(_geometry(record)),
            "settings": settings(record["settings"], old["features"][record["features"]]["table"]),
            "fit": _fit(record),
        }

    return {
        "tables": [_table(table) for table in old["tables"]],
        "settings": settings(old["settings"], 0),
        "features": [_features(f, old["tables"][f["table"]], reader) for f in old["features"]],
        "spaces": list(spaces.values()),
        "current": old["current"] and run(old["current"]),
        "pins": [(pin["title"], run(pin["run"])) for pin in old["pins"]],
        "names": old["names"],
    }


def _pick(record: Record, keys: str) -> Record:
    return {key: record[key] for key in keys.split()}


def _geometry(run: Record) -> object:
    return run["features"], run["metric"], run["components"]


def _verbatim(stage: Any, texts: list[str]) -> list[Record]:
    return to_builtins([stage.VERBATIM(text=text) for text in texts])


def _role(word: str) -> str:
    return Role[word.upper()].value


def _settings(old: Record) -> Record:
    roles = [(column, _role(word)) for column, word in old["roles"]]
    convex, *others = ({"method": key} | _pick(old, names) for key, names in _METHODS.items())
    return _pick(old, "within method") | {
        "features": _pick(old, "scale missing idf max_terms") | {"roles": roles},
        "methods": [convex | {"k": None} if old["s"] else convex, *others],
    }


def _reason(text: str) -> Note | None:
    found = ((re.fullmatch(form, text, re.DOTALL), note) for form, note in _REASONS.items())
    return next((note(*match.groups()) for match, note in found if match), None)


def _table(old: Record) -> Record:
    table = _pick(old, "name asked sheets") | {
        "cells": [(column["name"], column["cells"]) for column in old["columns"]],
        "columns": [
            _pick(column, "name kind missing numbers")
            | {"role": _role(column["role"]), "reason": to_builtins(_reason(column["reason"]))}
            for column in old["columns"]
        ],
        "options": old["used"],
        "skipped": [
            line | {"reason": _verbatim(Reading, [line["reason"]])[0]} for line in old["skipped"]
        ],
        "notes": _verbatim(Reading, old["notes"]),
    }
    return {"table": table, "terms": old["terms"]}


def _features(old: Record, table: Record, reader: Reader) -> Record:
    given, rows = reader.texts([old["reasons"]])[0], reader.array(old["rows"], "iu")
    reasons = given.unique(maintain_order=True)
    codes = np.zeros(len(rows) + len(given), np.int32)
    codes[checked(rows, np.int64, (None,), (0, len(codes) - 1))] = -1
    codes[codes == 0] = given.cast(pl.Enum(reasons)).to_physical().to_numpy()
    if "sources" in old:
        numbers = {column["name"]: column["numbers"] for column in table["columns"]}
        columns = [_column(source, numbers[source["column"]], reader) for source in old["sources"]]
        encoder = {"kind": "columns", "columns": columns} | _pick(old, "scale impute")
    else:
        encoder = {"kind": "terms", "names": [], "used_columns": old["text_columns"]}
        encoder |= _pick(old, "idf weights max_terms")
    fitted = {
        "encoder": encoder,
        "exclusions": {"codes": codes, "reasons": _verbatim(Preparing, reasons.to_list())},
        "notes": _verbatim(Preparing, old["notes"]),
        "terms": old.get("terms"),
    }
    return {"table": old["table"], "fitted": fitted, "matrix": old.get("matrix")}


def _column(old: Record, numbers: str | None, reader: Reader) -> Record:
    column = {"column": old["column"], "imputed": old["fill"]}
    if old["levels"]:
        return column | {"kind": "category", "levels": old["levels"]}
    values = Column("", Kind.NUMBER, Role.FEATURE, numbers=reader.array(str(numbers), "f"))
    log = [] if old["log_floor"] is None else [{"kind": "log", "floor": old["log_floor"]}]
    return column | {
        "kind": "yes or no" if YesNoColumn.accepts(values) else "number",
        "transforms": [*log, {"kind": "linear"} | _pick(old, "centre spread")],
    }


def _fit(old: Record) -> Record:
    fit = _pick(old, "labels membership centrals criterion_name iterations outliers")
    fit |= {"criterion": float(old["criterion"]), "notes": _verbatim(Clustering, old["notes"])}
    if old["exemplars"]:
        fit["convex"] = _pick(old, "s exemplars weights preview") | {"gap": float(old["gap"])}
    if old["split_nodes"]:
        parts = {"nodes": "split_nodes", "gains": "split_gains", "leaves": "cluster_nodes"}
        fit["splits"] = {new: old[key] for new, key in parts.items()}
    return fit
