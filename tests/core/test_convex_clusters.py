import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import multivariate_t
from sklearn.metrics import adjusted_rand_score

from explorer.core.convex.clusterer import ConvexClusterer
from explorer.core.convex.labels.mean_shift import Mixture
from explorer.core.convex.labels.student_mixture import Shapes
from explorer.monitor import finish

CORNERS = np.array([[0, 0], [10, 0], [0, 10], [10, 10], [20, 5]])


def blobs(rows=500):
    labels = np.arange(rows) % 5
    return CORNERS[labels] + np.random.default_rng(0).normal(size=(rows, 2)), labels


def clustered(points, s, refine=True, quick=False, **options):
    clusterer = ConvexClusterer(points, refine=refine)
    return clusterer.partition(finish(clusterer.problem.solve(s, **options)), quick=quick)


def random_mixture(rng, sites, columns, s):
    return Mixture(rng.normal(size=(sites, columns)), rng.dirichlet(np.ones(sites)), s)


def responsibilities(mixture, points):
    squares = cdist(points, mixture.sites, "sqeuclidean")
    return softmax(np.log(mixture.weights) - squares / (2 * mixture.s**2), axis=1)


@pytest.mark.parametrize(
    ("columns", "s", "error"), [(2, 0.05, 1e-5), (6, 0.1, 1e-5), (6, 0.6, 1e-3), (47, 0.3, 1e-3)]
)
def test_a_vote_among_many_sites_sums_responsibilities(columns, s, error):
    rng = np.random.default_rng(0)
    mixture, groups = random_mixture(rng, 701, columns, s), rng.integers(0, 4, 701)
    points = rng.normal(size=(203, columns)) * rng.choice([0.1, 1, 30], (203, 1))
    sums = responsibilities(mixture, points) @ np.eye(4)[groups]
    labels, membership, stray = found = mixture.vote(points, groups, 3)
    most = sums[:, :3].max(axis=1)
    assert membership == pytest.approx(most, abs=error)
    assert sums[np.arange(203), labels] == pytest.approx(most, abs=error)
    assert (stray == (sums[:, 3] > most))[abs(sums[:, 3] - most) > error].all()
    for whole, part in zip(found, mixture.vote(points[1::3], groups, 3), strict=True):
        assert np.array_equal(whole[1::3], part)


@pytest.mark.parametrize(("columns", "s"), [(8, 0.9), (30, 2.2)])
def test_many_climbers_reach_the_modes_of_plain_mean_shift(columns, s):
    rng = np.random.default_rng(0)
    sites = 2 * rng.normal(size=(6, columns))[np.arange(402) % 6] + rng.normal(size=(402, columns))
    mixture, places = Mixture(sites, rng.dirichlet(np.full(402, 3)), s), sites
    for _ in range(150):
        places = responsibilities(mixture, places) @ sites
    modes = (cdist(places, places) < 0.2 * s).argmax(axis=1)
    assert 6 <= len(set(modes)) < 300
    assert adjusted_rand_score(modes, mixture.modes()) > 0.97


@given(st.integers(0, 99), st.integers(1, 90), st.integers(1, 20), st.floats(0.02, 5))
def test_a_vote_sums_responsibilities(seed, sites, columns, s):
    rng = np.random.default_rng(seed)
    mixture = random_mixture(rng, sites, columns, s)
    groups = np.r_[0, rng.integers(0, 4, sites - 1)]
    points = rng.normal(size=(50, columns)) * 2
    sums = responsibilities(mixture, points) @ np.eye(4)[groups]
    labels, membership, stray = mixture.vote(points, groups, 3)
    np.testing.assert_allclose(membership, sums[:, :3].max(axis=1), atol=1e-5)
    np.testing.assert_allclose(membership, sums[np.arange(50), labels], atol=1e-5)
    assert (stray == (sums.argmax(axis=1) == 3)).all()


@pytest.mark.parametrize(("sites", "columns", "s"), [(30, 1, 0.1), (60, 2, 0.3), (200, 3, 0.35)])
def test_modes_are_those_of_plain_mean_shift(sites, columns, s):
    mixture = random_mixture(np.random.default_rng(1), sites, columns, s)
    places = mixture.sites
    for _ in range(1000):
        places = responsibilities(mixture, places) @ mixture.sites
    expected = (cdist(places, places) < 0.2 * s).argmax(axis=1)
    assert len(set(expected)) > 2
    assert adjusted_rand_score(expected, mixture.modes()) > 0.97


@given(st.integers(0, 99), st.integers(1, 6), st.integers(1, 5), st.booleans())
def test_shapes_are_a_mixture_of_t_distributions(seed, columns, clusters, diagonal):
    rng = np.random.default_rng(seed)
    means, shares = rng.normal(size=(clusters, columns)), rng.dirichlet(np.ones(clusters))
    scales = rng.uniform(0.5, 2, (clusters, columns, 1))
    full = scales * np.eye(columns)
    full += 0 if diagonal else np.tril(rng.normal(size=full.shape), -1) / 2
    heights = np.log(shares * np.linalg.det(full))
    shapes = Shapes(means, scales if diagonal else full, heights)
    points, weights = rng.normal(size=(300, columns)), rng.uniform(size=300)
    densities = [
        share * multivariate_t(mean, np.linalg.inv(root.T @ root), shapes.freedom).pdf(points)
        for share, mean, root in zip(shares, means, full, strict=True)
    ]
    posterior = densities / np.sum(densities, axis=0)
    verdict, moments = shapes.weigh(points, weights)
    assert (verdict.labels == posterior.argmax(axis=0)).all()
    np.testing.assert_allclose(verdict.membership, posterior.max(axis=0))
    np.testing.assert_allclose(moments.sizes, posterior @ weights)
    groups = np.arange(clusters) % 2
    together = (groups[:, None] == groups[verdict.labels]) * posterior
    np.testing.assert_allclose(shapes.judge(points, groups).membership, together.sum(axis=0))
    offsets = points - means[0]
    distances = ((offsets @ full[0].T) ** 2).sum(axis=1)
    pulls = weights * posterior[0] * (shapes.freedom + columns) / (shapes.freedom + distances)
    squares = offsets.T * pulls @ offsets
    expected = np.diag(squares)[:, None] if diagonal else np.tril(squares)
    np.testing.assert_allclose(moments.squares[0], expected, atol=1e-9)


@pytest.mark.parametrize("refine", [True, False])
@pytest.mark.parametrize("options", [{}, {"solver": "em", "max_iter": 20}])
def test_five_blobs_are_five_clusters(refine, options):
    points, truth = blobs(800)
    found = clustered(points, 1.1, refine, **options)
    assert adjusted_rand_score(truth, found.labels) == 1
    assert not found.outliers.any()


@given(st.integers(0, 99), st.integers(1, 120), st.integers(1, 40), st.floats(-3, 2), st.booleans())
def test_any_partition_is_consistent(seed, rows, columns, power, refine):
    rng = np.random.default_rng(seed)
    points = rng.standard_t(2, (rows, columns)).round(seed % 3)
    found = clustered(points, 10**power, refine)
    sizes = np.bincount(found.labels)
    assert sizes.all()
    assert (np.diff(sizes) <= 0).all()
    assert (found.labels[found.centrals] == np.arange(len(sizes))).all()
    assert ((found.membership >= 0) & (found.membership <= 1)).all()
    labels, membership = found.model.assign(points)
    assert (labels == found.labels).all()
    np.testing.assert_allclose(membership, found.membership)


@pytest.mark.parametrize("refine", [True, False])
def test_strays_are_flagged_and_listed_with_the_nearest_cluster(refine):
    points = np.vstack([blobs()[0], [[-30, -30], [60, 5], [60.2, 5]]])
    found = clustered(points, 1.5, refine)
    assert len(found.centrals) == 5
    assert np.flatnonzero(found.outliers).tolist() == [500, 501, 502]
    assert (found.labels[500:] == found.labels[[0, 4, 4]]).all()
    assert found.membership[500:].max() < 1e-6


def test_rows_that_are_mostly_their_own_exemplars_are_not_outliers():
    found = clustered(blobs(200)[0], 1e-4)
    assert len(found.centrals) == 200
    assert not found.outliers.any()


def test_refining_leaves_the_slider_alive():
    counts = [len(clustered(blobs()[0], s).centrals) for s in (20, 1.5, 0.3, 0.15)]
    assert counts[:2] == [1, 5]
    assert 10 < counts[2] < counts[3] / 2


def test_refining_rejoins_long_clusters():
    truth = np.arange(600) % 2
    points = np.random.default_rng(0).normal(size=(600, 2)) * [8, 1] + np.outer(truth, [0, 8])
    assert len(clustered(points, 2.0, refine=False).centrals) > 2
    assert adjusted_rand_score(truth, clustered(points, 2.0).labels) > 0.99


def test_a_quick_partition_is_close_and_says_that_it_is_sampled():
    points, truth = blobs(200_000)
    clusterer = ConvexClusterer(points, refine=False)
    found = clusterer.partition(clusterer.problem.preview(1.5), quick=True)
    assert found.sampled
    assert adjusted_rand_score(truth, found.labels) > 0.99
    assert (found.labels[found.centrals] == np.arange(5)).all()
