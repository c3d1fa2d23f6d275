import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn import metrics

from explorer.core import contrast, silhouette
from explorer.core.groups import sample_clusters
from explorer.core.scores import overlaps
from explorer.core.silhouette import silhouette_values

label_pairs = st.lists(st.tuples(st.integers(-1, 4), st.integers(-1, 3)), max_size=60).map(
    lambda pairs: np.array([(0, 0), *pairs]).T
)


@given(label_pairs)
def test_agreement_equals_scikit_learns(pair):
    cells = overlaps(*pair, 5, 4)
    first, second = pair[:, (pair >= 0).all(axis=0)]
    assert cells.adjusted_rand() == pytest.approx(metrics.adjusted_rand_score(first, second))
    nmi = metrics.normalized_mutual_info_score(first, second)
    assert cells.mutual_information() == pytest.approx(nmi, abs=1e-9)
    for label in set(first):
        counts = np.bincount(second[first == label])
        entropy = stats.entropy(counts, base=max(2, len(set(second))))
        assert cells.purities()[label] == pytest.approx(counts.max() / counts.sum())
        assert cells.entropies()[label] == pytest.approx(entropy)
        best = max(metrics.jaccard_score(first == label, second == other) for other in set(second))
        assert cells.best_jaccards(among=4)[label] == pytest.approx(best)


@given(label_pairs)
def test_matching_takes_the_largest_overlaps_first(pair):
    cells = overlaps(*pair, 5, 4)
    partners = [-1] * 5
    for _, first, second in sorted(zip(-cells.counts, cells.first, cells.second, strict=True)):
        if partners[first] < 0 and second not in partners:
            partners[first] = second
    assert cells.matching().tolist() == partners


@given(st.integers(0, 99), st.sampled_from(["euclidean", "cosine"]), st.booleans())
def test_silhouettes_equal_scikit_learns(seed, metric, as_sparse):
    rng = np.random.default_rng(seed)
    points = rng.random((50, 6)) * (rng.random((50, 6)) < 0.6) + np.eye(6)[0]
    if metric == "cosine":
        points /= np.linalg.norm(points, axis=1, keepdims=True)
    labels = np.r_[0, 1, 2, 3, rng.integers(-1, 3, 46)]  # cluster 3 is a lone point
    kept = labels >= 0
    expected = np.zeros(50)
    expected[kept] = metrics.silhouette_samples(points[kept], labels[kept], metric=metric)
    if metric == "euclidean" and not as_sparse:
        points += 1e9
    measured, values = silhouette_values(
        sparse.csr_array(points) if as_sparse else points, labels, metric
    )
    assert sorted(measured) == np.flatnonzero(kept).tolist()
    assert values == pytest.approx(expected[measured], abs=1e-5)


def test_sampled_silhouettes_are_close_and_reach_small_clusters(monkeypatch):
    monkeypatch.setattr(silhouette, "_PAIRS", 500_000)
    labels = np.repeat([0, 1, 2], [2_000, 1_000, 4])
    points = np.random.default_rng(0).normal(size=(len(labels), 2)) + 4 * labels[:, None]
    measured, values = silhouette_values(points, labels, "euclidean")
    assert len(measured) < 1_000 and set(labels[measured]) == {0, 1, 2}
    assert values == pytest.approx(metrics.silhouette_samples(points, labels)[measured], abs=0.05)


def test_a_sample_holds_no_row_twice_and_misses_no_cluster():
    labels = np.random.default_rng(0).permutation(np.repeat([-1, 0, 1, 2], [50, 9_000, 40, 1]))
    rows = sample_clusters(labels, 500, least=10)
    assert len(set(rows)) == len(rows)
    assert np.bincount(labels[rows]).tolist() == [497, 10, 1]


cells = st.tuples(st.sampled_from([np.nan, 0, 1, 1, 2.5, -7, 1e18]), st.integers(-1, 3))


@given(st.lists(cells, min_size=1, max_size=30))
def test_means_and_medians_inside_and_in_the_rest(rows):
    values, labels = (np.array(column) for column in zip(*rows, strict=True))
    values = values.astype(float)
    known = ~np.isnan(values) & (labels >= 0)
    for ours, naive in (contrast.means, np.mean), (contrast.medians, np.median):
        found = ours(values, labels, 4)
        for cluster in range(4):
            for side, chosen in enumerate([labels == cluster, labels != cluster]):
                expected = naive(values[known & chosen]) if (known & chosen).any() else np.nan
                assert found[side][cluster] == pytest.approx(expected, nan_ok=True)
