"""A result as tables: a line per row, per cluster and per iteration."""

from typing import Any

import numpy as np
import polars as pl

from explorer.analysis.explain.profiles import profiles
from explorer.analysis.explain.summary import certainty
from explorer.analysis.explain.units import FileUnits
from explorer.analysis.explain.verdict import verdict
from explorer.analysis.result import Result
from explorer.arrays import Floats, Ints
from explorer.core import contrast
from explorer.data.features.columns.number import NumberColumn
from explorer.data.features.encoded import Features
from explorer.data.roles import row_names
from explorer.monitor import checkpoint
from explorer.notes.preparing import Preparing


def row_results(result: Result) -> pl.DataFrame:
    """Per table row: cluster and membership, then any of cluster_name, outlier, pi and so on."""
    fit = result.fit
    extras: dict[str, np.ndarray] = {}
    if fit.outliers is not None:
        extras["outlier"] = fit.outliers.astype(np.int8)
    if convex := fit.convex:
        extras["pi"] = np.zeros(len(fit.labels))
        extras["pi"][convex.exemplars] = convex.weights
    return placed_rows(result, result.features, fit.labels, fit.membership, extras)


def placed_rows(
    result: Result,
    features: Features,
    labels: Ints,
    membership: Floats,
    extras: dict[str, np.ndarray],
) -> pl.DataFrame:
    """Spread values per point over the rows of the table that `features` came from."""
    points = np.full(len(features.exclusions.codes), -1)
    points[features.rows] = np.where(labels >= 0, np.arange(len(labels)), -1)
    left_out = points < 0
    at = pl.Series(points).scatter(np.flatnonzero(left_out), None)

    def spread(values: np.ndarray) -> pl.Series:
        checkpoint()
        return pl.Series(values).gather(at)

    clusters = spread(labels.astype(np.int32))
    columns = {
        "cluster": clusters + 1,
        "membership": spread(np.round(membership.astype(float), 6)).fill_nan(None),
    }
    if (names := _given_names(result)) is not None:
        columns["cluster_name"] = names.gather(clusters)
    columns |= {name: spread(values) for name, values in extras.items()}
    if features.estimated is not None:
        columns["estimated_cells"] = spread(features.estimated)
    if left_out.any():
        cosine = result.space.metric == "cosine"
        unplaced = str(Preparing.ALL_ZERO() if cosine else Preparing.NOISE())
        reasons = features.exclusions.in_words().fill_null(unplaced)
        columns["reason"] = reasons.set(pl.Series(~left_out), None)
    return pl.DataFrame(columns)


def _given_names(result: Result) -> pl.Series | None:
    names = [result.given_name(cluster) or None for cluster in range(result.cluster_count)]
    return pl.Series(names, dtype=pl.String) if any(names) else None


def cluster_summary(result: Result) -> pl.DataFrame:
    """Per cluster: its size, central row and description, then its means or its terms."""
    fit, count, found = result.fit, result.cluster_count, profiles(result).clusters
    columns: dict[str, Any] = {"cluster": np.arange(1, count + 1)}
    if (names := _given_names(result)) is not None:
        columns["cluster_name"] = names
    columns |= {"size": result.sizes, "share": [profile.share for profile in found]}
    if fit.outliers is not None:
        columns["outliers"] = np.bincount(fit.labels[fit.outliers], minlength=count)
    if convex := fit.convex:
        columns["exemplars"] = np.bincount(fit.labels[convex.exemplars], minlength=count)
        columns["pi"] = np.bincount(fit.labels[convex.exemplars], convex.weights, count)
    central_rows = result.features.rows[fit.centrals]
    columns["central_row"] = central_rows + 1
    columns["central_name"] = row_names(result.table, result.settings.features).gather(central_rows)
    columns["description"] = [profile.sentence for profile in found]
    if fit.structure:
        columns["structure"] = [fit.structure.value] * count
    if said := verdict(result):
        columns["verdict"] = [said] * count
    if status := certainty(result):
        columns["status"] = [status] * count
    if result.features.of_terms:
        columns["isim"] = [profile.isim for profile in found]
        columns["esim"] = [profile.esim for profile in found]
        for kind in ("descriptive", "discriminating"):
            ranked = (getattr(profile, kind) for profile in found)
            columns[f"{kind}_terms"] = [", ".join(term for term, _ in terms) for terms in ranked]
    else:
        units, labels = FileUnits(result.table, result.features), fit.labels.astype(np.intp)
        for feature, name in enumerate(result.features.names):
            checkpoint()
            measured = isinstance(units.column(feature), NumberColumn)
            heading = f"{'mean' if measured else 'share'} {name}"
            columns[heading] = contrast.means(units.values(feature), labels, count)[0]
    return pl.DataFrame(columns, nan_to_null=True)


def iteration_history(result: Result) -> pl.DataFrame:
    """Figures that were not measured are empty, and counts are whole numbers."""

    def column(values: Floats) -> pl.Series:
        known = values[~np.isnan(values)]
        whole = ((known == known.round()) & (np.abs(known) < 2**53)).all()
        return pl.Series(values, nan_to_null=True).cast(pl.Int64 if whole else pl.Float64)

    return pl.DataFrame({name: column(values) for name, values in result.history.items()})
