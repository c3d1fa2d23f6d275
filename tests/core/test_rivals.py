import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier

from explorer.core import embedding
from explorer.core.rivals import RIVALS, SCIKIT_LEARN, fit_rival
from explorer.errors import InputError
from explorer.monitor import watched

TRUTH = np.repeat([2, 0, 1], [40, 100, 70])
POINTS = np.random.default_rng(0).normal(size=(210, 3)) + 12 * np.eye(3)[TRUTH]


@pytest.fixture(scope="module", autouse=True)
def no_child_is_left():
    yield
    SCIKIT_LEARN.close()


@pytest.mark.parametrize("key", RIVALS)
@pytest.mark.parametrize(("k", "scale", "offset"), [(3, 1, 1e9), (None, 1e-5, 0)])
def test_each_finds_blobs_by_falling_size_and_assigns_alike(key, k, scale, offset):
    points = POINTS * scale + offset
    fit = fit_rival(key, points, k, 0)
    assert np.array_equal(fit.labels, TRUTH)
    assert fit.labels[fit.centrals].tolist() == [0, 1, 2]
    assert ((fit.membership >= 0) & (fit.membership <= 1)).all()
    labels, membership = fit.model.assign(points)
    assert np.array_equal(labels, fit.labels)
    assert membership == pytest.approx(fit.membership)


def test_criteria_and_cuts_are_the_librarys():
    errors = sum(
        POINTS[label == TRUTH].var(axis=0).sum() * sum(label == TRUTH) for label in range(3)
    )
    assert fit_rival("kmeans", POINTS, 3, 0).criterion == pytest.approx(errors)
    likelihood = GaussianMixture(3, random_state=0).fit(POINTS).score(POINTS)
    assert fit_rival("gmm", POINTS, 3, 0).criterion == pytest.approx(likelihood, abs=1e-4)
    ward = AgglomerativeClustering(9).fit_predict(POINTS)
    assert adjusted_rand_score(fit_rival("ward", POINTS, 9, 0).labels, ward) == 1


@pytest.mark.parametrize("key", RIVALS)
@pytest.mark.parametrize("k", [None, 5])
@pytest.mark.parametrize("values", [[3], [3, 3, 3], [1, 2], [1] * 9 + [2] * 8])
def test_too_few_distinct_rows_give_fewer_clusters(key, k, values):
    fit = fit_rival(key, np.array(values, float)[:, None], k, 0)
    assert 1 <= len(fit.centrals) <= len(set(values))
    assert np.isfinite(fit.membership).all()
    assert not (k and RIVALS[key].takes_count) or "allow only" in str(fit.notes[-1])


def test_hdbscan_leaves_far_rows_out():
    fit = fit_rival("hdbscan", np.vstack([POINTS, [[99, 99, 99]]]), None, 0)
    assert fit.labels[-1] == -1 and "noise" in str(fit.notes[-1])
    assert fit.model.assign(np.array([[-50.0, 0, 0], [12, 0, 0]]))[0].tolist() == [-1, 0]


def test_a_row_limit_is_stated():
    with pytest.raises(InputError, match="Ward takes at most 20,000 rows"):
        fit_rival("ward", np.zeros((20_001, 1)), 2, 0)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_embedding_keeps_groups_apart_beyond_its_sample(form, monkeypatch):
    monkeypatch.setattr(embedding, "EMBEDDING_ROWS", 90)
    seen = set()
    with watched(lambda activity, fraction: seen.add(activity)):
        xy, fitted = embedding.embed(form(POINTS))
    assert (fitted, xy.shape, xy.dtype) == (90, (210, 2), np.float32)
    assert KNeighborsClassifier(1).fit(xy[::2], TRUTH[::2]).score(xy[1::2], TRUTH[1::2]) == 1
    assert "Arranging neighbours" in seen


@pytest.mark.parametrize("size", [1e4, 1e6, 1e9])
@pytest.mark.parametrize("k", [3, None])
def test_a_mixture_of_collinear_columns_of_unlike_size(size, k):
    truth = np.arange(300) % 3
    x, y = np.random.default_rng(0).normal(size=(2, 300)) + 12 * truth
    points = np.column_stack([size * x, 3 * size * x, x, y / 100])
    fit = fit_rival("gmm", points, k)
    assert adjusted_rand_score(truth, fit.labels) == 1
    assert (fit.model.assign(points)[0] == fit.labels).all()
    assert fit.membership.min() > 0.99


@pytest.mark.parametrize("key", ["kmeans", "gmm"])
@pytest.mark.parametrize("seed", [-1, 2**32, 2**70])
def test_any_whole_number_is_a_seed(key, seed):
    points = np.random.default_rng(0).normal(size=(40, 2)) + np.arange(40)[:, None] % 2 * 20
    assert adjusted_rand_score(np.arange(40) % 2, fit_rival(key, points, 2, seed).labels) == 1
