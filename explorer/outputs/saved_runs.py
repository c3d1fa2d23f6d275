"""Settings and results in a project."""

from dataclasses import replace

import numpy as np

from explorer.analysis.methods.registry import METHODS
from explorer.analysis.result import Fit, Result, Space
from explorer.analysis.settings import Settings, Subset
from explorer.analysis.space import build_space
from explorer.arrays import Ints
from explorer.data.features import Features, build_features
from explorer.data.options import MISSING, SCALES, FeatureSettings
from explorer.data.table import Table
from explorer.errors import InputError
from explorer.outputs.archive import Reader, Writer, expect
from explorer.outputs.saved_table import (
    NULL,
    ROLE_WORDS,
    ROLES,
    Record,
    Schema,
    from_record,
    strings,
    to_record,
)

FEATURE_SETTINGS: Schema = {
    "scale": (str,),
    "missing": (str,),
    "idf": (bool, NULL),
    "max_terms": (int, NULL),
}
SETTINGS: Schema = {
    "method": (str, NULL),
    "k": (int, NULL),
    "seed": (int,),
    "reduce": (int, NULL),
    "s": (float, int, NULL),
    "solver": (str,),
    "tol": (float, int),
    "max_iter": (int, NULL),
    "refine": (bool,),
    "metric": (str, NULL),
    "criterion": (str, NULL),
    "min_gain": (float, int, NULL),
    "effort": (int,),
}
FIT: Schema = {"criterion_name": (str,), "iterations": (int,), "preview": (bool,)}
FIT_FIGURES = ("criterion", "s", "gap")  # JSON has no NaN or infinity, so those go as text
# Each array's kinds of number.
FIT_ARRAYS = {
    "labels": "i",
    "membership": "f",
    "centrals": "iu",
    "outliers": "b",
    "exemplars": "iu",
    "weights": "f",
    "split_nodes": "iu",
    "split_gains": "f",
    "cluster_nodes": "iu",
}


def settings_record(writer: Writer, settings: Settings) -> Record:
    within = settings.within
    return {
        **to_record(settings, SETTINGS),
        **to_record(settings.features, FEATURE_SETTINGS),
        "roles": [[column, ROLE_WORDS[role]] for column, role in settings.features.roles],
        "within": within and {"title": within.title, "rows": writer.array(within.rows)},
    }


def run_record(writer: Writer, result: Result) -> Record:
    fit, features = result.fit, result.features
    return {
        "settings": settings_record(writer, result.settings),
        "rows": writer.array(features.rows),
        "feature_count": len(features.names),
        "scale": features.scale,
        "feature_notes": features.notes,
        "metric": result.space.metric,
        "components": int(result.space.components),
        **to_record(fit, FIT),
        **{key: _figure(getattr(fit, key)) for key in FIT_FIGURES},
        **{key: writer.array(getattr(fit, key)) for key in FIT_ARRAYS},
        "model": {key: writer.array(values) for key, values in fit.model.items()},
        "notes": fit.notes,
        "history": {key: writer.array(values) for key, values in result.history.items()},
        "identities": [int(identity) for identity in result.identities],
        "names": {str(identity): name for identity, name in result.names.items()},
    }


def _figure(value: float | None) -> float | str | None:
    return None if value is None else float(value) if np.isfinite(value) else str(float(value))


class RunReader:
    """Reads the runs on one table, building what they share only once."""

    def __init__(self, reader: Reader, table: Table) -> None:
        self._reader, self._table = reader, table
        self._subsets: dict[tuple[str, str], Subset] = {}
        self._features: dict[object, Features] = {}
        self._spaces: dict[object, Space] = {}

    def rows(self, name: str) -> Ints:
        rows = self._reader.array(name, "iu")
        expect(_within(rows, 0, self._table.row_count), "rows outside the table")
        return rows

    def settings(self, record: Record) -> Settings:
        roles = tuple((column, ROLES[word]) for column, word in record["roles"])
        features = FeatureSettings(roles, **from_record(record, FEATURE_SETTINGS))
        expect(features.scale in SCALES and features.missing in MISSING, "an unknown setting")
        expect(record["method"] in (None, *METHODS), "an unknown method")
        if within := record["within"]:
            # Subsets are compared by identity, so runs within the same rows must share one.
            title, rows = str(within["title"]), within["rows"]
            within = self._subsets.setdefault((title, rows), Subset(title, self.rows(rows)))
        return Settings(features, within, **from_record(record, SETTINGS))

    def result(self, record: Record) -> Result:
        settings = self.settings(record["settings"])
        expect(settings.method and record["metric"] in ("euclidean", "cosine"), "no method")
        key = (settings.features, settings.within, record["scale"])
        if key not in self._features:
            self._features[key] = self._rebuild_features(settings, record)
        features, geometry = self._features[key], (record["metric"], int(record["components"]))
        expect(0 <= geometry[1] <= len(features.names), "too many components")
        if (key, geometry) not in self._spaces:
            self._spaces[key, geometry] = build_space(features, *geometry)
        fit = self._fit(record, len(features.rows))
        history = {key: self._reader.array(name, "f") for key, name in record["history"].items()}
        expect(len({values.shape for values in history.values()}) <= 1, "a ragged history")
        identities = tuple(map(int, record["identities"]))
        expect(len(identities) in (0, len(fit.centrals)), "missing identities")
        expect(_within(np.array(identities), 0, 2**31), "an impossible identity")
        names = {int(identity): str(name) for identity, name in record["names"].items()}
        space = self._spaces[key, geometry]
        return Result(self._table, settings, features, space, fit, history, identities, names)

    def _rebuild_features(self, settings: Settings, record: Record) -> Features:
        # The scale that "auto" came to is saved, so a later release's rule cannot change it.
        expect(record["scale"] in SCALES, "an unknown scale")
        resolved = replace(settings.features, scale=record["scale"])
        features = build_features(self._table, resolved, settings.within and settings.within.rows)
        same_rows = np.array_equal(features.rows, self.rows(record["rows"]))
        if not same_rows or len(features.names) != record["feature_count"]:
            raise InputError(
                "The project's runs do not fit its data, so it may have been edited. "
                "Open another copy of it, or the original data."
            )
        return replace(features, notes=strings(record["feature_notes"]))

    def _fit(self, record: Record, points: int) -> Fit:
        read = self._reader.array
        figures: Record = {key: record[key] and float(record[key]) for key in FIT_FIGURES}
        fit = Fit(
            **from_record(record, FIT),
            **figures,
            **{key: record[key] and read(record[key], kinds) for key, kinds in FIT_ARRAYS.items()},
            model={key: read(name, "biuf") for key, name in record["model"].items()},
            notes=strings(record["notes"]),
        )
        count = len(fit.centrals)
        expect(fit.labels.shape == fit.membership.shape == (points,), "missing labels")
        expect(_within(fit.labels, -1, count) and _within(fit.centrals, 0, points), "bad labels")
        expect(fit.outliers is None or fit.outliers.shape == (points,), "missing outliers")
        for first, second in (fit.exemplars, fit.weights), (fit.split_nodes, fit.split_gains):
            expect(np.shape(first) == np.shape(second), "arrays that do not pair up")
        expect(fit.exemplars is None or _within(fit.exemplars, 0, points), "bad exemplars")
        if fit.split_nodes is not None and fit.cluster_nodes is not None:
            made = 2 * np.arange(len(fit.split_nodes) + 1) + 1
            expect(((fit.split_nodes >= 0) & (fit.split_nodes < made[:-1])).all(), "a bad tree")
            expect(_within(fit.cluster_nodes, 0, made[-1]), "a bad tree")
        return fit


def _within(values: Ints, low: int, high: int) -> bool:
    return values.ndim == 1 and (not len(values) or (low <= values.min() and values.max() < high))
