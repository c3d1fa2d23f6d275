import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from explorer import ConvexClustering


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


TRUTH = np.arange(150) % 3
BLOBS = np.array([[0, 0], [10, 0], [0, 10]])[TRUTH] + noise(150, 2)
WIDE = 2 * np.random.default_rng(1).normal(size=(3, 1000))[TRUTH] + noise(150, 1000)
THREE_CLUSTERS = {
    "plain": BLOBS,
    "one column": 12.0 * TRUTH[:, None] + noise(150, 1),
    "1,000 columns": WIDE,
    "fewer rows than columns": WIDE[:48, :200],
    "a constant column": np.c_[BLOBS, np.full(150, 7)],
    "a redundant column": np.c_[BLOBS, BLOBS.sum(axis=1)],
    "near 1e9": BLOBS + 1e9,
    "tiny units": BLOBS * 1e-12,
    "huge units": BLOBS * 1e30,
    "single precision": BLOBS.astype(np.float32),
    "whole numbers": BLOBS.round().astype(int),
    "every row ten times": np.tile(BLOBS, (10, 1)),
    "three distinct rows": np.array([[0, 0], [5, 5], [10, 0]])[TRUTH],
    "twelve rows": BLOBS[:12],
}
ONE_CLUSTER = {
    "one row": noise(1, 3),
    "identical rows": np.ones((40, 3)),
    "identical wide rows": np.ones((10, 100)),
    "one column": noise(300, 1),
    "round": noise(1000, 2),
    "long": noise(500, 2) * [6, 1],
    "ten columns": noise(400, 10),
    "wide": noise(50, 200),
    "ratings": noise(3000, 2).round(),
    "every row ten times": np.tile(noise(60, 2), (10, 1)),
    "uniform": np.random.default_rng(0).uniform(size=(800, 2)),
}


@pytest.mark.parametrize("options", [{}, {"s": 0.5, "solver": "em", "max_iter": 50}])
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learn_accepts_it(options):
    results = check_estimator(ConvexClustering(**options), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize("name", THREE_CLUSTERS)
def test_three_clusters_are_found(name):
    points = THREE_CLUSTERS[name]
    model = ConvexClustering().fit(points)
    assert adjusted_rand_score(np.arange(len(points)) % 3, model.labels_) == 1
    assert (model.predict(points) == model.labels_).all()
    assert model.gap_ <= 1e-6


@pytest.mark.parametrize("name", ONE_CLUSTER)
def test_one_cluster_is_left_whole(name):
    model = ConvexClustering().fit(ONE_CLUSTER[name])
    assert model.n_clusters_ == 1
    assert model.outliers_.mean() <= 0.01


def test_a_toy_table_splits_where_the_eye_would():
    labels = ConvexClustering().fit_predict([[1, 2], [1, 4], [1, 0], [10, 2], [10, 4], [10, 0]])
    assert labels.tolist() == [0, 0, 0, 1, 1, 1]


def test_touching_clusters_stay_apart():
    truth = np.arange(1000) % 2
    labels = ConvexClustering().fit_predict(noise(1000, 2) + np.outer(truth, [3.4, 0]))
    assert adjusted_rand_score(truth, labels) > 0.8


@pytest.mark.parametrize("distance", [1e2, 1e6, 1e12])
def test_a_far_outlier_changes_nothing_else(distance):
    model = ConvexClustering().fit(np.vstack([BLOBS, [distance, distance]]))
    assert adjusted_rand_score(TRUTH, model.labels_[:-1]) == 1
    assert np.flatnonzero(model.outliers_).tolist() == [150]


@pytest.mark.parametrize(("s", "count"), [(1e-140, 150), (1e-9, 150), (1e9, 1), (1e140, 1)])
def test_extreme_widths(s, count):
    model = ConvexClustering(s).fit(BLOBS)
    assert model.n_clusters_ == count
    assert np.isfinite(model.membership_).all()
    assert model.predict([[1e100, 0]]) < count


def test_refining_leaves_the_convex_problem_alone():
    refined, plain = (ConvexClustering(1.0, refine=refine).fit(BLOBS) for refine in (True, False))
    assert (refined.weights_ == plain.weights_).all()
    mixture = np.exp(-cdist(BLOBS, BLOBS, "sqeuclidean") / 2) @ refined.weights_
    assert refined.criterion_ == pytest.approx(np.log(mixture / (2 * np.pi)).mean())
    assert (np.flatnonzero(refined.weights_) == refined.exemplars_).all()


def test_columns_are_reduced_only_for_an_automatic_width():
    model = ConvexClustering().fit(WIDE)
    assert model.components_.shape == (model.n_components_, 1000)
    again = ConvexClustering(model.s_, reduce=model.n_components_).fit(WIDE)
    assert (again.labels_ == model.labels_).all()
    assert ConvexClustering(25.0).fit(WIDE).n_components_ == 0
    assert ConvexClustering(reduce=0).fit(WIDE).components_ is None


def test_a_count_is_met_or_warned_about(caplog):
    assert ConvexClustering(n_clusters=2).fit(BLOBS).n_clusters_ == 2
    assert ConvexClustering(n_clusters=5).fit(BLOBS[:3]).n_clusters_ == 3
    assert "only 3 rows are distinct" in caplog.text


@pytest.mark.parametrize("options", [{"s": 0}, {"s": "best"}])
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=r"\bs\b"):
        ConvexClustering(**options).fit(BLOBS)


def test_stopping_short_is_told():
    with pytest.warns(ConvergenceWarning, match="Stopped after 1 iteration, at a gap"):
        assert ConvexClustering(0.3, max_iter=1).fit(BLOBS).gap_ > 1e-6


@pytest.mark.parametrize(
    "options",
    [{"n_clusters": 0}, {"max_iter": -1}, {"reduce": "all"}, {"tol": np.nan}, {"refine": "no"}],
)
def test_a_bad_parameter_is_named(options):
    with pytest.raises((TypeError, ValueError), match=next(iter(options))):
        ConvexClustering(**options).fit(BLOBS)
