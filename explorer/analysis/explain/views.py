"""Where each point is drawn."""

from dataclasses import dataclass

import numpy as np

from explorer.analysis.explain.units import FileUnits
from explorer.analysis.result import Space
from explorer.arrays import Floats, Ints
from explorer.core.embedding import embed
from explorer.core.groups import sample_clusters, sample_rows
from explorer.core.projections import EXACT_SIDE, Axes, principal_axes, separating_axes
from explorer.data.features.encoded import Features
from explorer.data.table import Table
from explorer.language import _
from explorer.monitor import checkpoint

_LOADINGS = 5
_SAMPLE_CELLS = 2_000_000
_SEPARATION_AXES = 40  # wide and sparse rows are reduced to these before they are separated

Loadings = tuple[tuple[str, float], ...]


@dataclass(frozen=True, eq=False)
class Projection:
    xy: Floats  # float32, points x 2, C order
    axis_titles: tuple[str, str]
    # Plot units per unit of s on each axis; None where a circle would mean nothing.
    radius_scale: tuple[float, float] | None = None
    # Per axis: its leading (feature name, weight) pairs. The squares of all its weights sum to 1.
    loadings: tuple[Loadings, Loadings] = ((), ())
    note: str = ""  # says if it was fitted on a sample


def project(
    features: Features,
    space: Space,
    kind: str,
    *,
    labels: Ints | None = None,
    columns: tuple[int, int] | None = None,
    table: Table | None = None,
) -> Projection:
    """`kind` is "pca", "embedding", "separation" (by `labels`) or "columns" (of `table`)."""
    if kind == "columns" or (len(features.names) == 1 and table is not None):
        assert table is not None
        pair = columns if columns and kind == "columns" else (0, min(1, len(features.names) - 1))
        return _two_columns(features, space, table, pair)
    if kind == "embedding":
        return _embedding(space)
    if kind == "separation" and labels is not None and labels.max() > 0:
        return _separation(features, space, labels)
    if kind == "pca":
        return _principal(features, space, [])
    note = _("There are no clusters to separate, so these are the main axes.")
    return _principal(features, space, [note])


def _principal(features: Features, space: Space, notes: list[str]) -> Projection:
    axes = principal_axes(space.points, 2)
    if axes.sampled:
        notes.append(_("The axes were fitted on a sample of the rows."))
    shares, title = axes.explained, _("{name} {axis} ({share} of variance)")
    if space.axes and features.of_terms:
        title = "{name} {axis}"  # Reduced documents were rescaled, so no share is of the terms'.
    elif space.axes:
        shares = shares * space.axes.explained.sum()  # of all the features, not of the components
    name = _("PC") if isinstance(space.points, np.ndarray) else _("SVD")
    titles = [
        title.format(name=name, axis=axis, share=f"{share:.{0 if share >= 0.1 else 1}%}")
        for axis, share in enumerate(shares, 1)
    ]
    round_kernel = space.metric == "euclidean" and len(titles) == 2
    return _linear(features, space, axes, titles, (1.0, 1.0) if round_kernel else None, notes)


def _separation(features: Features, space: Space, labels: Ints) -> Projection:
    points = space.points
    wide = not isinstance(points, np.ndarray) or points.shape[1] > EXACT_SIDE
    wanted = 10_000 if wide else max(10_000, _SAMPLE_CELLS // points.shape[1])
    chosen = sample_clusters(labels, wanted, least=5)
    sample = points[chosen]
    if wide:
        main = principal_axes(sample, _SEPARATION_AXES)
        inner = separating_axes(main.apply(sample), labels[chosen])
        axes = Axes(inner.components @ main.components, main.centre, inner.explained)
    else:
        axes = separating_axes(sample, labels[chosen])
    titles = [
        _("Separating axis {axis} ({share:.0%} of the separation)").format(axis=axis, share=share)
        if share > 0
        else _("Widest remaining direction")
        for axis, share in enumerate(axes.explained, 1)
    ]
    sampled = len(chosen) < np.count_nonzero(labels >= 0)
    note = _("The axes were fitted on a sample of {count:,} rows.").format(count=len(chosen))
    return _linear(features, space, axes, titles, None, [note] if sampled else [])


def _linear(
    features: Features,
    space: Space,
    axes: Axes,
    titles: list[str],
    radius_scale: tuple[float, float] | None,
    notes: list[str],
) -> Projection:
    scores = axes.apply(space.points)
    weights = _feature_weights(features, scores) if space.components else axes.components
    loadings = [_leading(features, row) for row in weights]
    if scores.shape[1] == 1:
        return _strip(scores[:, 0], titles[0])
    return Projection(
        scores.astype(np.float32),
        (titles[0], titles[1]),
        radius_scale,
        (loadings[0], loadings[1]),
        " ".join(notes),
    )


def _feature_weights(features: Features, scores: Floats) -> Floats:
    """How each feature varies with axes that were drawn through components, not features."""
    rows = sample_rows(len(scores), 5_000)
    weights = (features.matrix[rows].T @ (scores[rows] - scores[rows].mean(axis=0))).T
    return weights / np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), 1e-300)


def _leading(features: Features, weights: Floats) -> Loadings:
    order = np.argsort(-np.abs(weights), kind="stable")[:_LOADINGS]
    return tuple((features.names[j], float(weights[j])) for j in order if abs(weights[j]) > 1e-9)


def _two_columns(
    features: Features, space: Space, table: Table, pair: tuple[int, int]
) -> Projection:
    xy = np.empty((len(features.rows), 2), np.float32)
    titles, slopes, imputed = [], [], False
    units = None if features.of_terms else FileUnits(table, features)
    for axis, feature in enumerate(pair):
        checkpoint()
        if units is None:
            values, slope = features.matrix[:, [feature]].toarray()[:, 0], np.nan
        else:
            values, slope = units.values(feature), units.column(feature).unit
            if len(missing := np.flatnonzero(np.isnan(values))):
                imputed, values[missing] = True, units.imputed(feature, missing)
        origin = _origin(values)
        xy[:, axis] = values - origin
        shift = f" {'−' if origin > 0 else '+'} {abs(origin):,.0f}" if origin else ""
        titles.append(features.names[feature] + shift)
        slopes.append(slope)
    note = _("Missing cells are drawn at their imputed value.") if imputed else ""
    if len(features.names) == 1:
        return _strip(xy[:, 0], titles[0])
    across, up = slopes
    direct = space.metric == "euclidean" and not space.components
    scale = (across, up) if direct and np.isfinite(slopes).all() else None
    return Projection(xy, (titles[0], titles[1]), scale, note=note)


def _origin(values: Floats) -> float:
    """A round number to subtract where float32 would blur the values, as with timestamps."""
    low, span = float(values.min()), float(np.ptp(values))
    if span == 0 or abs(low) < 2_000 * span:
        return 0.0
    step = 10.0 ** max(0, np.ceil(np.log10(span)))
    return float(np.trunc(low / step) * step)


def _strip(values: Floats, title: str) -> Projection:
    """One column along the x axis, with the points spread upwards so that they can be seen."""
    heights = np.random.default_rng(0).random(len(values), np.float32) - np.float32(0.5)
    xy = np.column_stack([values.astype(np.float32), heights * np.float32(np.ptp(values) / 2)])
    return Projection(
        xy, (title, _("Random spread")), note=_("There is one column; height means nothing.")
    )


def _embedding(space: Space) -> Projection:
    xy, fitted = embed(space.points)
    notes = [_("Neighbours stay close; sizes and distances between groups mean little.")]
    if fitted < len(xy):
        note = _("Fitted on a sample of {count:,} rows, with the rest placed by their neighbours.")
        notes.append(note.format(count=fitted))
    return Projection(xy, ("t-SNE 1", "t-SNE 2"), note=" ".join(notes))
