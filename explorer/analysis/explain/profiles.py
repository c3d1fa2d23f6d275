"""What sets each cluster apart, in the file's own units. "The rest" is every other cluster."""

from dataclasses import dataclass

import numpy as np

from explorer.analysis.explain.units import FileUnits, unit_terms
from explorer.analysis.result import Result
from explorer.arrays import Floats, Ints
from explorer.core import contrast
from explorer.core.bisection.describe import describe
from explorer.core.composites import composites
from explorer.core.groups import sample_clusters
from explorer.core.matrices import row_blocks
from explorer.far_values import fences
from explorer.monitor import checkpoint
from explorer.numerals import percent, plain_number
from explorer.wording import counted

HEAT_COLUMNS = 40
WILD_SPANS = 2  # a mean or a histogram is spoilt by values much nearer than a scale is
_MEDIAN_CELLS = 2_000_000  # past this many cells, or _MEDIAN_ROWS, medians come from a sample
_MEDIAN_ROWS = (5_000, 100_000)
_TELLING, _STRIKING = 0.5, 1.5  # differences from the rest, in standard deviations
_CLAUSES = 3


@dataclass(frozen=True)
class FeatureProfile:
    feature: int  # an index into features.names
    name: str
    effect: float  # the mean inside less that of the rest, in the column's standard deviations
    mean: float  # these four are NaN where there is no value, such as the rest of one cluster
    median: float
    rest_mean: float
    rest_median: float
    is_share: bool  # a category's yes-or-no column, whose mean is a share of rows
    wild: bool  # the column has far-out values, so its medians say more than its means


@dataclass(frozen=True)
class ClusterProfile:
    size: int
    share: float  # of the clustered rows
    sentence: str  # has no cluster name or number in it, so renaming leaves it true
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
    sampled: bool  # medians come from a sample; means never do
    note: str


def profiles(result: Result) -> Profiles:
    return _of_documents(result) if result.features.of_terms else _of_table(result)


def _of_table(result: Result) -> Profiles:
    units = FileUnits(result.table, result.features)
    names, count = result.features.names, result.cluster_count
    labels = result.fit.labels.astype(np.intp)
    wanted = int(np.clip(_MEDIAN_CELLS // len(names), *_MEDIAN_ROWS))
    sample = sample_clusters(labels, wanted, least=int(np.clip(wanted // count, 5, 101)))
    # Features x clusters
    effect, heat, mean, rest_mean, median, rest_median = np.zeros((6, len(names), count))
    wild = []
    for j in range(len(names)):
        checkpoint("Describing the clusters", j / len(names))
        values = units.values(j)
        mean[j], rest_mean[j], sizes = contrast.means(values, labels, count)
        checkpoint()
        median[j], rest_median[j] = contrast.medians(values[sample], labels[sample], count)
        low, high = fences(values, WILD_SPANS)
        wild.append(bool(np.fmin.reduce(values) < low or np.fmax.reduce(values) > high))
        inside, rest = mean[j], rest_mean[j]
        checkpoint()
        if wild[j]:
            values = np.clip(values, low, high)
            inside, rest, _ = contrast.means(values, labels, count)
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
            FeatureProfile(j, names[j], e, a, b, c, d, units.column(j).is_share, wild[j])
            for j, (e, a, b, c, d) in zip(leading, figures[leading, cluster].tolist(), strict=True)
        )
        traits = _traits(_one_per_column(ranked, units), size, alone=size == total)
        sentence = f"{_opening(size, total, 'row')}{traits}."
        clusters.append(ClusterProfile(size, size / total, sentence, ranked))

    columns = np.arange(len(names)) if len(names) <= HEAT_COLUMNS else _in_turn(leaders)
    sampled = len(sample) < total
    notes = []
    if sampled:
        notes.append(f"Medians are from a sample of {len(sample):,} rows; means are exact.")
    if len(columns) < len(names):
        notes.append(
            f"The heat map shows the {len(columns)} most telling of {len(names):,} columns."
        )
    return Profiles(
        tuple(clusters),
        heat[columns].T,
        mean[columns].T,
        tuple(names[j] for j in columns.tolist()),
        sampled,
        " ".join(notes),
    )


def _of_documents(result: Result) -> Profiles:
    names, labels, points = result.features.names, result.fit.labels, unit_terms(result)
    total, clusters, leaders = int(result.sizes.sum()), [], []
    for size, terms in zip(result.sizes.tolist(), describe(points, labels), strict=True):
        checkpoint()
        leaders.append([column for column, _ in terms.descriptive])
        descriptive, discriminating = (
            tuple((names[column], share) for column, share in ranked)
            for ranked in (terms.descriptive, terms.discriminating)
        )
        topic = _listed([f"“{term}”" for term, _ in descriptive[:5]])
        sentence = (
            _opening(size, total, "document") + (f" marked by {topic}" if topic else "") + "."
        )
        clusters.append(
            ClusterProfile(
                size,
                size / total,
                sentence,
                (),
                descriptive,
                discriminating,
                terms.isim,
                terms.esim,
            )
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
    note = "The heat map shows the clusters' leading terms."
    return Profiles(
        tuple(clusters), heat, means, tuple(names[j] for j in columns.tolist()), False, note
    )


def _in_turn(leaders: list[list[int]]) -> Ints:
    """Let the clusters pick their leading columns in turn, then put each one's picks together."""
    picked_by: dict[int, int] = {}
    for rank in range(max(map(len, leaders))):
        for cluster, columns in enumerate(leaders):
            if rank < len(columns) and len(picked_by) < HEAT_COLUMNS:
                picked_by.setdefault(columns[rank], cluster)
    return np.array(sorted(picked_by, key=picked_by.__getitem__), np.intp)


def _opening(size: int, total: int, noun: str) -> str:
    if size == total:
        return f"All {size:,} {noun}s" if size > 1 else f"One {noun}"
    return f"{counted(size, noun)} ({percent(size / total)})"


def _one_per_column(ranked: tuple[FeatureProfile, ...], units: FileUnits) -> list[FeatureProfile]:
    """Of a column's categories, the one that the cluster has more of says it best."""
    chosen: dict[str, FeatureProfile] = {}
    for feature in ranked:
        if not np.isnan(feature.mean):
            held = chosen.setdefault(column := units.column(feature.feature).column, feature)
            if held.effect < 0 and feature.effect >= _TELLING:
                chosen[column] = feature
    return list(chosen.values())


def _traits(known: list[FeatureProfile], size: int, alone: bool) -> str:
    telling = [feature for feature in known if abs(feature.effect) >= _TELLING][:_CLAUSES]
    if telling:
        clauses = [_difference(feature, size, not place) for place, feature in enumerate(telling)]
        return f" with {_listed(clauses)}"
    levels = _listed([f"{feature.name} {_level(feature)}" for feature in known[:_CLAUSES]])
    if not levels:
        return ""
    if alone:
        return f", with average {levels}" if size > 1 else f", with {levels}"
    return f" near the overall average, with {levels}"


def _level(feature: FeatureProfile) -> str:
    return f"in {percent(feature.mean)}" if feature.is_share else plain_number(feature.mean)


def _difference(feature: FeatureProfile, size: int, first: bool) -> str:
    elsewhere = " for the rest" if first else ""
    if feature.is_share:
        word = "higher" if feature.effect > 0 else "lower"
        shares = f"{percent(feature.mean)} vs {percent(feature.rest_mean)}"
        return f"a {word} share of {feature.name} ({shares}{elsewhere})"
    inside, rest = feature.mean, feature.rest_mean
    measure = "average " if first and size > 1 else ""
    if feature.wild and (feature.median - feature.rest_median) * feature.effect > 0:
        inside, rest, measure = feature.median, feature.rest_median, "median "
    word = "higher" if inside > rest else "lower"
    if abs(feature.effect) >= _STRIKING:
        word = f"much {word}"
    figures = f"{plain_number(inside, rest)} vs {plain_number(rest, inside)}"
    return f"{word} {feature.name} ({measure}{figures}{elsewhere})"


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
