"""What sets each cluster apart, in the file's own units. "The rest" is every other cluster."""

from dataclasses import dataclass

import numpy as np

from explorer.analysis.explain.sentences import FeatureProfile, about_documents, about_rows
from explorer.analysis.explain.units import FileUnits, unit_terms
from explorer.analysis.result import Result
from explorer.arrays import Floats, Ints
from explorer.core import contrast
from explorer.core.bisection.describe import describe
from explorer.core.composites import composites
from explorer.core.groups import sample_clusters, sample_rows
from explorer.core.matrices import row_blocks
from explorer.data.features.columns import AnyColumn
from explorer.far_values import fences
from explorer.language import _
from explorer.monitor import checkpoint

HEAT_COLUMNS = 40
WILD_SPANS = 2  # a mean or a histogram is spoilt by values much nearer than a scale is
_MEDIAN_CELLS = 2_000_000  # past this many cells, or _MEDIAN_ROWS, medians come from a sample
_MEDIAN_ROWS = (5_000, 100_000)


@dataclass(frozen=True)
class ClusterProfile:
    size: int
    share: float  # of the clustered rows
    sentence: str
    features: tuple[FeatureProfile, ...] = ()  # tables: the leading ones, most telling first
    # Documents
    descriptive: tuple[tuple[str, float], ...] = ()  # (term, its share), largest first
    discriminating: tuple[tuple[str, float], ...] = ()
    isim: float | None = None
    esim: float | None = None


@dataclass(frozen=True, eq=False)
class Profiles:
    clusters: tuple[ClusterProfile, ...]
    # Clusters x heat_columns: the cluster's mean less the overall mean, in standard deviations.
    heat: Floats
    heat_means: Floats  # the same cells in the file's units, or as mean term weights
    heat_columns: tuple[str, ...]  # every feature, or the HEAT_COLUMNS most telling
    note: str
    heat_sources: tuple[AnyColumn, ...] = ()  # of the heat columns; terms have none

    def heat_text(self, cluster: int, column: int) -> str:
        means = self.heat_means[:, column]
        if not self.heat_sources:
            return f"{means[cluster]:.3f}"
        # A value one span away sets the digits, so that a column's cells can be told apart.
        span = np.fmax.reduce(means) - np.fmin.reduce(means)
        return self.heat_sources[column].describe(means[cluster], means[cluster] + span)


def profiles(result: Result) -> Profiles:
    return _of_documents(result) if result.features.of_terms else _of_table(result)


def _of_table(result: Result) -> Profiles:
    units = FileUnits(result.table, result.features)
    names, count = result.features.names, result.cluster_count
    labels = result.fit.labels.astype(np.intp)
    wanted = int(np.clip(_MEDIAN_CELLS // len(names), *_MEDIAN_ROWS))
    sample = sample_clusters(labels, wanted, least=int(np.clip(wanted // count, 5, 101)))
    probes = sample_rows(len(labels), 2_000)
    # Features x clusters
    effect, heat, mean, rest_mean, median, rest_median = np.zeros((6, len(names), count))
    wild = []
    for j in range(len(names)):
        checkpoint(_("Describing the clusters"), j / len(names))
        values = units.values(j)
        mean[j], rest_mean[j], sizes = contrast.means(values, labels, count)
        checkpoint()
        median[j], rest_median[j] = contrast.medians(values[sample], labels[sample], count)
        low, high = fences(values[probes], WILD_SPANS)
        wild.append(bool(np.fmin.reduce(values) < low or np.fmax.reduce(values) > high))
        inside, rest = mean[j], rest_mean[j]
        checkpoint()
        if wild[j]:
            values = np.clip(values, low, high)
            inside, rest = contrast.means(values, labels, count)[:2]
            checkpoint()
        if np.fmin.reduce(values) < np.fmax.reduce(values) and sizes.any():
            spread = values[~np.isnan(values)].std()
            effect[j] = np.nan_to_num(inside - rest) / spread
            heat[j] = np.nan_to_num(inside - np.nansum(inside * sizes) / sizes.sum()) / spread

    total, clusters, leaders = int(result.sizes.sum()), [], []
    shown = 20 if count <= 200 else 6
    figures = np.stack([effect, mean, median, rest_mean, rest_median], axis=2)
    for cluster, size in enumerate(result.sizes.tolist()):
        checkpoint()
        leading = np.argsort(-np.abs(effect[:, cluster]), kind="stable")[:shown].tolist()
        leaders.append(leading)
        ranked = tuple(
            FeatureProfile(j, names[j], units.column(j), wild[j], *figures[j, cluster].tolist())
            for j in leading
        )
        sentence = about_rows(ranked, size, total)
        clusters.append(ClusterProfile(size, size / total, sentence, ranked))

    columns = np.arange(len(names)) if len(names) <= HEAT_COLUMNS else _in_turn(leaders)
    notes = []
    if len(sample) < total:
        note = _("Medians are from a sample of {count:,} rows; means are exact.")
        notes.append(note.format(count=len(sample)))
    if len(columns) < len(names):
        note = _("The heat map shows the {shown} most telling of {count:,} columns.")
        notes.append(note.format(shown=len(columns), count=len(names)))
    return Profiles(
        tuple(clusters),
        heat[columns].T,
        mean[columns].T,
        tuple(names[j] for j in columns.tolist()),
        " ".join(notes),
        tuple(map(units.column, columns.tolist())),
    )


def _of_documents(result: Result) -> Profiles:
    names, labels, points = result.features.names, result.fit.labels, unit_terms(result)
    total, clusters, leaders = int(result.sizes.sum()), [], []
    for size, terms in zip(result.sizes.tolist(), describe(points, labels), strict=True):
        checkpoint()
        leaders.append(list(dict(terms.descriptive)))
        own, telling = (
            tuple((names[column], share) for column, share in ranked)
            for ranked in (terms.descriptive, terms.discriminating)
        )
        sentence = about_documents([names[column] for column in leaders[-1][:5]], size, total)
        clusters.append(
            ClusterProfile(size, size / total, sentence, (), own, telling, terms.isim, terms.esim)
        )

    columns = _in_turn(leaders)
    sums, squares = np.zeros((len(clusters), len(columns))), np.zeros(len(columns))
    for rows in row_blocks(points, len(columns)):
        part = points[rows][:, columns]
        part = part if isinstance(part, np.ndarray) else part.toarray()
        sums += composites(part, labels[rows], len(clusters))
        squares += (part[labels[rows] >= 0] ** 2).sum(axis=0)
    means, overall = sums / result.sizes[:, None], sums.sum(axis=0) / total
    heat = (means - overall) / np.sqrt(np.maximum(squares / total - overall**2, 1e-12))
    note = _("The heat map shows the clusters' leading terms.")
    return Profiles(tuple(clusters), heat, means, tuple(names[j] for j in columns.tolist()), note)


def _in_turn(leaders: list[list[int]]) -> Ints:
    """Let the clusters pick their leading columns in turn, then put each one's picks together."""
    picked_by: dict[int, int] = {}
    for rank in range(max(map(len, leaders))):
        for cluster, columns in enumerate(leaders):
            if rank < len(columns) and len(picked_by) < HEAT_COLUMNS:
                picked_by.setdefault(columns[rank], cluster)
    return np.array(sorted(picked_by, key=picked_by.__getitem__), np.intp)
