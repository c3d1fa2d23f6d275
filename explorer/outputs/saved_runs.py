"""Settings and results in a project."""

import numpy as np

from explorer.analysis.methods.registry import METHODS
from explorer.analysis.result import Fit, Result, Space
from explorer.analysis.settings import Settings, Subset
from explorer.analysis.space import build_space
from explorer.core.model import Model
from explorer.core.projections import Axes
from explorer.data.features.encoded import Features
from explorer.data.options import FeatureSettings
from explorer.data.table import Table
from explorer.outputs.archive import Reader, Writer, expect
from explorer.outputs.saved_table import (
    NULL,
    ROLE_WORDS,
    ROLES,
    Record,
    Schema,
    from_record,
    read_rows,
    strings,
    to_record,
    within_range,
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
_AXES = ("components", "centre", "explained")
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
        **{k: getattr(m, k) for m in settings.methods for k in m.__struct_fields__},
        "method": settings.method,
        **to_record(settings.features, FEATURE_SETTINGS),
        "roles": [[column, ROLE_WORDS[role]] for column, role in settings.features.roles],
        "within": within and {"title": within.title, "rows": writer.array(within.rows)},
    }


def run_record(writer: Writer, result: Result) -> Record:
    fit, axes = result.fit, result.space.axes
    model = fit.model.arrays() if fit.model else {}
    return {
        "settings": settings_record(writer, result.settings),
        "metric": result.space.metric,
        "components": int(result.space.components),
        "axes": axes and {key: writer.array(getattr(axes, key)) for key in _AXES},
        **to_record(fit, FIT),
        **{key: _figure(getattr(fit, key)) for key in FIT_FIGURES},
        **{key: writer.array(getattr(fit, key)) for key in FIT_ARRAYS},
        "model": {key: writer.array(values) for key, values in model.items()},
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
        self._spaces: dict[tuple[Features, str, int], Space] = {}

    def settings(self, record: Record) -> Settings:
        roles = tuple((column, ROLES[word]) for column, word in record["roles"])
        features = FeatureSettings(roles, **from_record(record, FEATURE_SETTINGS))
        expect(record["method"] in (None, *METHODS), "an unknown method")
        if within := record["within"]:
            # Subsets are compared by identity, so runs within the same rows must share one.
            title, rows = str(within["title"]), within["rows"]
            within = self._subsets.setdefault(
                (title, rows), Subset(title, read_rows(self._reader, rows, self._table))
            )
        return Settings(features, within).with_values(from_record(record, SETTINGS))

    def result(self, record: Record, features: Features) -> Result:
        settings = self.settings(record["settings"])
        expect(settings.method and record["metric"] in ("euclidean", "cosine"), "no method")
        geometry = features, record["metric"], int(record["components"])
        if geometry not in self._spaces:
            self._spaces[geometry] = build_space(*geometry, self._axes(record, features))
        space = self._spaces[geometry]
        fit = self._fit(record, settings.spec().solver_type().model, *space.points.shape)
        history = {key: self._reader.array(name, "f") for key, name in record["history"].items()}
        expect(len({values.shape for values in history.values()}) <= 1, "a ragged history")
        identities = tuple(map(int, record["identities"]))
        expect(len(identities) in (0, len(fit.centrals)), "missing identities")
        expect(within_range(np.array(identities), 0, 2**31), "an impossible identity")
        names = {int(identity): str(name) for identity, name in record["names"].items()}
        return Result(self._table, settings, features, space, fit, history, identities, names)

    def _axes(self, record: Record, features: Features) -> Axes | None:
        if not record["components"]:
            return None
        arrays: Record = {key: self._reader.array(record["axes"][key], "f") for key in _AXES}
        axes = Axes(**arrays)
        count, width = len(axes.explained), len(features.names)
        expect((axes.components.shape, axes.centre.shape) == ((count, width), (width,)), "bad axes")
        return axes

    def _fit(self, record: Record, kind: type[Model], points: int, columns: int) -> Fit:
        read = self._reader.array
        model = {key: read(name, "biuf") for key, name in record["model"].items()}
        figures: Record = {k: None if record[k] is None else float(record[k]) for k in FIT_FIGURES}
        arrays: Record = {
            key: record[key] and read(record[key], kinds) for key, kinds in FIT_ARRAYS.items()
        }
        fit = Fit(
            **from_record(record, FIT),
            **figures,
            **arrays,
            model=kind.from_arrays(model) if model else None,
            notes=strings(record["notes"]),
        )
        count = len(fit.centrals)
        expect(not fit.model or fit.model.shape == (count, columns), "a model of another size")
        expect(fit.criterion is not None and (fit.s or fit.exemplars is None), "missing figures")
        expect(fit.labels.shape == fit.membership.shape == (points,), "missing labels")
        expect(
            within_range(fit.labels, -1, count) and within_range(fit.centrals, 0, points),
            "bad labels",
        )
        expect(fit.outliers is None or fit.outliers.shape == (points,), "missing outliers")
        for pair in ("exemplars", "weights"), ("split_nodes", "split_gains"):
            expect(len({np.shape(arrays[key]) for key in pair}) == 1, "arrays that do not pair up")
        expect(fit.exemplars is None or within_range(fit.exemplars, 0, points), "bad exemplars")
        if fit.split_nodes is not None and fit.cluster_nodes is not None:
            made = 2 * np.arange(len(fit.split_nodes) + 1) + 1
            expect(((fit.split_nodes >= 0) & (fit.split_nodes < made[:-1])).all(), "a bad tree")
            expect(within_range(fit.cluster_nodes, 0, made[-1]), "a bad tree")
        return fit
