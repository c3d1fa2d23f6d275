"""What runs in the child process: every call into scikit-learn that may take long."""

import io
import re
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache

import numpy as np
from scipy import spatial
from scipy.cluster import hierarchy
from sklearn.cluster import HDBSCAN, KMeans, ward_tree
from sklearn.manifold import TSNE
from sklearn.metrics import pairwise_distances, silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import NearestNeighbors

from explorer.arrays import Floats, Ints
from explorer.core.counting import best_count
from explorer.core.groups import by_falling_size, central_rows, cluster_sizes, sample_rows
from explorer.core.rival_models import Centres, Gaussians
from explorer.core.rivals import RIVALS, SEARCH_ROWS, RivalFit
from explorer.language import N_, _
from explorer.monitor import checkpoint
from explorer.notes import Note
from explorer.notes.clustering import Clustering

_FIT_ROWS = 50_000
_FULL_COVARIANCE_COLUMNS = 50
_STEPS = 500  # of t-SNE
# The model's arrays that have an entry per cluster, and so follow the clusters' order.
_PER_CLUSTER = ("centres", "weights", "precisions")


@dataclass(frozen=True)
class _Found:
    labels: Ints
    model: dict[str, np.ndarray]  # the arrays of a `Centres`, but for its origin
    iterations: int = 0
    notes: tuple[Note, ...] = ()
    scores: dict[int, float] = field(default_factory=dict)


def fit(key: str, points: Floats, k: int | range, seed: int, activity: str) -> RivalFit:
    """`k` is the count, or the counts to choose among."""
    checkpoint(activity)
    # The middle value keeps the digits of timestamps, and a far outlier does not move it.
    origin = np.median(_sample(points, 1_000), axis=0)
    points = np.subtract(points, origin, dtype=float)
    notes: tuple[Note, ...] = ()
    if (points == points[0]).all():
        found = _with_centres(points, np.zeros(len(points), np.intp))
    else:
        found = _METHODS[key](points, k, seed)
    labels, model = _renumbered(found, origin)
    count = len(model.centres)
    least = k.start if isinstance(k, range) else int(k)
    if RIVALS[key].takes_count and count < least:
        notes = (Clustering.FEWER_CLUSTERS(count=count, asked=least),)
    elif RIVALS[key].takes_count and isinstance(k, range):
        rule = Clustering.COUNT_BY_BIC if key == "gmm" else Clustering.COUNT_BY_SILHOUETTE
        notes = (rule(most=k[-1]),)

    errors = np.square(points - model.centres[labels]).sum(axis=1) * (labels >= 0)
    centrals = central_rows(labels, -errors, count)
    criterion, name = float(errors.sum()), N_("Sum of squared errors")
    if isinstance(model, Gaussians):
        _labels, membership, total = model.likeliest(points)
        criterion, name = total / len(points), N_("Mean log-likelihood")
    elif "strengths" in found.model:
        membership = found.model["strengths"]
    else:
        membership = model.nearest(points, labels)[1]
    notes = found.notes + notes
    return RivalFit(
        labels, membership, centrals, criterion, name, found.iterations, notes, model, found.scores
    )


def nearest_rows(rows: Floats, points: Floats) -> tuple[Floats, Ints]:
    """The distance from each point to the nearest of `rows`, and that row's number."""
    distances, nearest = NearestNeighbors(n_neighbors=1).fit(rows).kneighbors(points)
    return distances[:, 0], nearest[:, 0]


def _kmeans(points: Floats, k: int | range, seed: int) -> _Found:
    trial = _sample(points, SEARCH_ROWS)
    score = _silhouette_of(trial, lambda count: KMeans(count, random_state=seed).fit_predict(trial))
    k, scores = _search(k, range(2, len(trial)), score, len(points))
    sample = _sample(points, max(_FIT_ROWS, 10 * k))
    starts = int(np.clip(1_000 // k, 1, 10))
    kmeans = KMeans(k, n_init=starts, random_state=seed).fit(sample)
    notes: tuple[Note, ...] = ()
    if sample is not points:
        kmeans = KMeans(k, init=kmeans.cluster_centers_, n_init=1).fit(points)
        notes = (Clustering.KMEANS_SAMPLED(rows=len(sample)),)
    return _Found(
        kmeans.labels_, {"centres": kmeans.cluster_centers_}, kmeans.n_iter_, notes, scores
    )


def _gmm(points: Floats, k: int | range, seed: int) -> _Found:
    # scikit-learn's fixed floor on variances would swamp columns in small units.
    spreads = np.subtract(*np.percentile(_sample(points, SEARCH_ROWS), [75, 25], axis=0)) ** 2
    floor = 1e-6 * (spreads[spreads > 0].min() if spreads.any() else points.var(axis=0).max())
    try:
        return _mixture(points, k, seed, floor)
    except ValueError:
        # A covariance was singular: beside large, collinear columns the floor is rounded away.
        # Shrinking such a column raises its floor alone, to what its largest values can hold.
        units = np.maximum(np.abs(points).max(axis=0) * (1e-12 / floor) ** 0.5, 1)
        found = _mixture(points / units, k, seed, floor)
        if "precisions" not in found.model:  # k-means stood in, and needs no floor
            return replace(
                _kmeans(points, len(found.model["centres"]), seed),
                notes=found.notes,
                scores=found.scores,
            )
        found.model["centres"] *= units
        found.model["precisions"] /= units[:, None] if found.model["precisions"].ndim > 2 else units
        return found


def _mixture(points: Floats, k: int | range, seed: int, floor: float) -> _Found:
    full = points.shape[1] <= _FULL_COVARIANCE_COLUMNS

    def mixture(rows: Floats, count: int, starts: int) -> GaussianMixture:
        shape = "full" if full else "diag"
        options = {"covariance_type": shape, "reg_covar": floor, "random_state": seed}
        return GaussianMixture(count, n_init=starts, **options).fit(rows)

    def score(count: int) -> float:
        return -mixture(trial, count, 1).bic(trial) / len(trial)

    trial = _sample(points, SEARCH_ROWS)
    # With fewer rows each than columns, components collapse and BIC rewards them for it.
    most = len(trial) // (points.shape[1] + 2 if full else 5)
    k, scores = _search(k, range(1, max(most, 1) + 1), score, len(points))
    sample = _sample(points, max(_FIT_ROWS, 10 * k))
    fitted = mixture(sample, k, 3 if k * len(sample) <= 200_000 else 1)
    model = {
        "centres": fitted.means_,
        "weights": fitted.weights_,
        "precisions": fitted.precisions_cholesky_,
    }
    notes = []
    if sample is not points:
        notes.append(Clustering.MIXTURE_SAMPLED(rows=len(sample)))
    if not full:
        notes.append(Clustering.MIXTURE_DIAGONAL())
    if not fitted.converged_:
        notes.append(Clustering.MIXTURE_UNSETTLED())
    labels = Gaussians(np.zeros(points.shape[1]), **model).likeliest(points)[0]
    if (filled := len(np.unique(labels))) < k:
        plain = _kmeans(points, k, seed)
        if len(np.unique(plain.labels)) > filled:
            return replace(plain, notes=(Clustering.MIXTURE_EMPTY(),), scores=scores)
    return _Found(labels, model, fitted.n_iter_, tuple(notes), scores)


@lru_cache(maxsize=1)
def _ward_tree(values: bytes, columns: int) -> tuple[Ints, Floats]:
    """Kept, so that another count on the same points only cuts it again."""
    points = np.frombuffer(values).reshape(-1, columns)
    merges, *_rest, heights = ward_tree(points, return_distance=True)
    return merges, heights


def _ward(points: Floats, k: int | range, seed: int) -> _Found:
    merges, heights = _ward_tree(points.tobytes(), points.shape[1])
    tree = np.column_stack([merges, heights, np.ones(len(merges))])

    def cut(count: int) -> Ints:
        # Cutting by rank gives `count` even where merges tie. Equal rows stay together.
        tree[:, 2] = np.arange(1, len(tree) + 1) * (heights > 0)
        return hierarchy.fcluster(tree, len(points) - count, "distance") - 1

    rows = sample_rows(len(points), SEARCH_ROWS)
    score = _silhouette_of(points[rows], lambda count: cut(count)[rows])
    k, scores = _search(k, range(2, len(rows)), score, len(points))
    return replace(_with_centres(points, cut(k), keep_points=True), scores=scores)


def _hdbscan(points: Floats, k: int | range, seed: int) -> _Found:
    smallest = min(len(points), max(5, round(len(points) ** 0.5 / 2)))
    neighbours = min(smallest, 15)
    fitted = HDBSCAN(min_cluster_size=smallest, min_samples=neighbours, copy=True).fit(points)
    labels, notes = fitted.labels_, [Clustering.HDBSCAN_SIZE(rows=smallest)]
    if labels.max() < 0:
        notes.append(Clustering.HDBSCAN_NONE())
        found = _with_centres(points, np.zeros(len(points), np.intp))
        return _Found(found.labels, found.model, notes=tuple(notes))
    if noise := np.count_nonzero(labels < 0):
        notes.append(Clustering.HDBSCAN_NOISE(count=int(noise)))
    index = NearestNeighbors(n_neighbors=neighbours).fit(points)
    reach = np.array(index.kneighbors(points[labels >= 0])[0].max())
    model = _with_centres(points, labels, keep_points=True).model
    model |= {"strengths": np.nan_to_num(fitted.probabilities_, nan=1.0), "reach": reach}
    return _Found(labels, model, notes=tuple(notes))


_METHODS = {"kmeans": _kmeans, "gmm": _gmm, "ward": _ward, "hdbscan": _hdbscan}


def _sample(points: Floats, rows: int) -> Floats:
    return points if len(points) <= rows else points[sample_rows(len(points), rows)]


def _search(
    k: int | range, scorable: range, score: Callable[[int], float], rows: int
) -> tuple[int, dict[int, float]]:
    """The count to use, and the scores of any that were tried."""
    if not isinstance(k, range):
        return min(k, rows), {}
    counts = [count for count in k if count in scorable]
    scores: dict[int, float] = {}
    for count in counts:
        checkpoint(_("Looking for the number of clusters"), len(scores) / len(counts))
        scores[count] = float(score(count))
    checkpoint(_("Clustering"))
    return min(best_count(scores, (k[0], k[-1])), rows), scores


def _silhouette_of(points: Floats, label: Callable[[int], Ints]) -> Callable[[int], float]:
    distances = cache(lambda: pairwise_distances(points))

    def score(count: int) -> float:
        labels = label(count)
        return silhouette_score(distances(), labels, metric="precomputed") if np.ptp(labels) else -1

    return score


def _with_centres(points: Floats, labels: Ints, keep_points: bool = False) -> _Found:
    sums = np.column_stack([np.bincount(labels + 1, column)[1:] for column in points.T])
    model = {"centres": sums / cluster_sizes(labels)[:, None]}
    return _Found(labels, model | {"points": points} if keep_points else model)


def _renumbered(found: _Found, origin: Floats) -> tuple[Ints, Centres]:
    order, numbers = by_falling_size(cluster_sizes(found.labels, len(found.model["centres"])))
    labels = numbers[found.labels]
    model = {key: v[order] if key in _PER_CLUSTER else v for key, v in found.model.items()}
    return labels, Centres.from_arrays(model | {"origin": origin, "labels": labels})


class _Progress(io.StringIO):
    """t-SNE tells its progress only by printing it. Other words would only stop the bar."""

    def write(self, text: str) -> int:
        if step := re.search(r"Iteration (\d+)", text):
            checkpoint(_("Arranging neighbours"), int(step[1]) / _STEPS)
        return len(text)


def t_sne(points: Floats) -> Floats:
    checkpoint(_("Arranging neighbours"), 0.0)
    points = points / np.abs(points).max()
    start = np.random.default_rng(0).normal(scale=1e-6, size=(len(points), 2))
    start[:, : points.shape[1]] += 1e-4 * points[:, :2] / points[:, 0].std()
    perplexity = min(30, (len(points) - 1) / 3)
    learner = TSNE(perplexity=perplexity, max_iter=_STEPS, init=start, random_state=0, verbose=2)
    with redirect_stdout(_Progress()):
        return learner.fit_transform(points)


def place(points: Floats, landmarks: Floats, places: Floats) -> Floats:
    """Put each row at a weighted mean of the places of its nearest landmarks."""
    # Nearly the nearest will do, and takes half the time.
    distances, nearest = spatial.KDTree(landmarks, 32).query(points, 4, eps=0.5, workers=-1)
    around = places[nearest]
    # A neighbour on another island would strand the row in the empty space between them.
    close = np.linalg.norm(around - around[:, :1], axis=2) <= 0.05 * np.ptp(places, axis=0).max()
    weights = close / (distances + 1e-3 * distances[:, -1:] + 1e-100)
    weights /= weights.sum(axis=1, keepdims=True)
    return np.einsum("ij,ijk->ik", weights, around).astype(np.float32)
