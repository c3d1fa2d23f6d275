"""Reasons to believe a clustering, or not: silhouettes, stability and known classes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from explorer.analysis.explain.compare import CrossTable, cross_table
from explorer.analysis.result import Result
from explorer.arrays import Floats, Ints, Matrix
from explorer.core.contrast import ratio
from explorer.core.groups import sample_rows
from explorer.core.scores import overlaps
from explorer.core.silhouette import silhouette_values
from explorer.data.roles import known_classes
from explorer.language import _
from explorer.monitor import checkpoint

RESAMPLES = 10
RESAMPLE_SHARE = 0.8
RESAMPLE_ROWS = 20_000
STABLE = 0.75  # the Jaccard index from which a cluster counts as stable


@dataclass(frozen=True, eq=False)
class Silhouettes:
    """With fewer than two clusters there are no points, the means are NaN and the note says why."""

    mean: float  # over all clustered rows; a sample's clusters are weighted by their true sizes
    cluster_means: Floats  # per cluster; NaN if none of its points was measured
    points: Ints  # the points measured: by cluster, then by falling silhouette, as they are plotted
    labels: Ints  # of those points
    values: Floats  # of those points, from -1 to 1
    metric: str
    sampled: bool
    note: str  # a line for under the plot; empty if every point was measured


@dataclass(frozen=True, eq=False)
class ClassAgreement:
    column: str
    rows: int  # those with both a cluster and a class; everything below is about these
    ari: float
    nmi: float
    purity: float  # weighted by cluster size, as is entropy
    entropy: float  # from 0 (each cluster holds one class) to 1
    cross: CrossTable  # clusters down, classes across


@dataclass(frozen=True, eq=False)
class Stability:
    """How well each cluster is found again in resamples, as the Jaccard index of its best match."""

    mean: float  # weighted by cluster size
    cluster_means: Floats  # per cluster, from 0 to 1; NaN if no resample held any of its rows
    verdicts: tuple[str, ...]  # per cluster: "stable", "doubtful", "unstable" or "not measured"
    note: str  # says how it was measured


def silhouettes(result: Result) -> Silhouettes:
    count, metric = result.cluster_count, result.space.metric
    if count < 2:
        none, note = np.empty(0, np.intp), _("Silhouettes need two or more clusters.")
        means = np.full(count, np.nan)
        return Silhouettes(np.nan, means, none, none, np.empty(0), metric, False, note)
    points, values = silhouette_values(result.space.points, result.fit.labels, metric)
    labels = result.fit.labels[points]
    means = ratio(np.bincount(labels, values, count), np.bincount(labels, minlength=count))
    checkpoint()
    order = np.argsort(4.0 * labels - values)
    total = int(result.sizes.sum())
    sampled = len(points) < total
    note = _("Estimated from a sample of {count:,} of the {total:,} rows.") if sampled else ""
    note = note.format(count=len(points), total=total)
    mean = _by_size(means, result.sizes)
    return Silhouettes(
        mean, means, points[order], labels[order], values[order], metric, sampled, note
    )


def class_agreement(result: Result) -> ClassAgreement | None:
    """None unless some clustered row has a known class."""
    known = known_classes(result.table, result.settings.features)
    if known is None:
        return None
    column, codes, names = known
    cells = overlaps(result.row_labels, codes, result.cluster_count, len(names))
    if not cells.total:
        return None
    purities, entropies = cells.purities(), cells.entropies()
    return ClassAgreement(
        column=column,
        rows=cells.total,
        ari=cells.adjusted_rand(),
        nmi=cells.mutual_information(),
        purity=_by_size(purities, cells.first_sizes),
        entropy=_by_size(entropies, cells.first_sizes),
        cross=cross_table(cells, result.title, names.__getitem__),
    )


def stability(result: Result, refit: Callable[[Matrix], Ints]) -> Stability:
    """Cluster random parts of the points again with `refit`, which returns their labels."""
    labels, count = result.fit.labels, result.cluster_count
    rows = min(max(1, round(RESAMPLE_SHARE * len(labels))), RESAMPLE_ROWS)
    jaccards = np.empty((RESAMPLES, count))
    for resample in range(RESAMPLES):
        activity = _("Clustering resample {number} of {count}")
        checkpoint(activity.format(number=resample + 1, count=RESAMPLES), resample / RESAMPLES)
        chosen = sample_rows(len(labels), rows, seed=resample + 1)
        again = refit(result.space.points[chosen])
        # Rows that turn to noise form a last group, which dilutes their cluster and matches none.
        noise = int(again.max()) + 1
        cells = overlaps(labels[chosen], np.where(again < 0, noise, again), count, noise + 1)
        jaccards[resample] = cells.best_jaccards(among=noise)
    means = ratio(np.nansum(jaccards, axis=0), np.isfinite(jaccards).sum(axis=0))
    return Stability(
        mean=_by_size(means, result.sizes),
        cluster_means=means,
        verdicts=tuple(map(_verdict, means.tolist())),
        note=_(
            "Clustered again {times} times, each on a random {count:,} of the {total:,} rows. "
            "A cluster that always comes back whole scores 1."
        ).format(times=RESAMPLES, count=rows, total=len(labels)),
    )


def _verdict(jaccard: float) -> str:
    if np.isnan(jaccard):
        return _("not measured")
    return _("stable") if jaccard >= STABLE else _("doubtful") if jaccard >= 0.6 else _("unstable")


def _by_size(values: Floats, sizes: Ints) -> float:
    known = np.isfinite(values)
    return float(np.average(values[known], weights=sizes[known])) if known.any() else np.nan
