"""The first answer: any shape, any count, and an honest word for what was found."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

from explorer import ConvexClustering
from explorer.core.convex.clusterer import ConvexClusterer
from explorer.core.convex.labels import valleys
from explorer.core.convex.labels.neighbours import nearest_neighbours
from explorer.core.convex.labels.parts import moments
from explorer.core.convex.labels.sample import Sample
from explorer.monitor import Cancelled, finish, watched


def noise(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def around(centres, rows, spread=1.0):
    truth = np.arange(rows) % len(centres)
    return np.asarray(centres)[truth] + spread * noise(rows, len(centres[0])), truth


def rings(rows=1600):
    truth, angles = np.arange(rows) % 4, np.random.default_rng(1).uniform(0, 2 * np.pi, rows)
    points = np.c_[np.cos(angles), np.sin(angles)] * (1 + truth[:, None])
    return points + 0.05 * noise(rows, 2), truth


def skewed():
    truth = np.arange(900) % 3
    return np.random.default_rng(0).gamma(2, size=(900, 2)) + 14 * np.eye(3, 2)[truth], truth


def one_factor(rows=1500, columns=8):
    return noise(rows, 1, seed=1) + noise(rows, columns)


GRID = np.mgrid[:5, :4].reshape(2, -1).T
NATURAL = {
    "rings": rings(),
    "moons": make_moons(600, noise=0.08, random_state=0),
    "skewed": skewed(),
    "twenty round ones that touch": around(5.5 * GRID, 3000),
    "fifteen in ten columns": around(6 * noise(15, 10, seed=2), 1500),
    "unequal spreads": (
        np.vstack([0.1 * noise(200, 2), 0.1 * noise(200, 2, seed=1) + 1, 3 * noise(400, 2) + 15]),
        np.repeat([0, 1, 2], [200, 200, 400]),
    ),
}


@pytest.mark.parametrize("name", NATURAL)
def test_natural_groups_come_out_whole(name):
    points, truth = NATURAL[name]
    model = ConvexClustering().fit(points)
    assert (model.n_clusters_, model.structure_) == (truth.max() + 1, "natural")
    assert adjusted_rand_score(truth, model.labels_) > 0.96
    again = ConvexClustering(model.s_, n_clusters=model.n_clusters_).fit(points)
    assert adjusted_rand_score(model.labels_, again.labels_) > 0.98


def test_many_fine_groups_open_on_the_few_broad_ones():
    centres = np.vstack([8 * GRID[:8] + corner for corner in ([0, 0], [150, 0], [0, 150])])
    points, truth = around(centres, 2400)
    assert adjusted_rand_score(truth // 8, ConvexClustering().fit_predict(points)) == 1
    assert adjusted_rand_score(truth, ConvexClustering(n_clusters=24).fit_predict(points)) > 0.99


@pytest.mark.parametrize("ratings", [False, True])
def test_related_columns_without_gaps_are_segments(ratings):
    model = ConvexClustering().fit(one_factor().round().clip(-2, 2) if ratings else one_factor())
    assert model.structure_ == "segments"
    assert 2 <= model.n_clusters_ <= 8
    assert np.bincount(model.labels_).min() > 75


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("columns", [2, 5, 20])
@pytest.mark.parametrize("kind", ["normal", "uniform", "exponential", "poisson"])
def test_noise_stays_one_cluster(kind, columns, seed):
    points = getattr(np.random.default_rng(seed), kind)(size=(400, columns))
    model = ConvexClustering().fit(points)
    assert (model.n_clusters_, model.structure_) == (1, "none")


@settings(max_examples=40)
@given(st.integers(0, 99), st.integers(1, 150), st.integers(1, 15), st.integers(1, 60))
def test_any_count_is_exact(seed, rows, columns, k):
    points = np.random.default_rng(seed).standard_t(2, (rows, columns)).round(seed % 3)
    model = ConvexClustering("auto" if seed % 2 else 0.7, n_clusters=k).fit(points)
    assert model.n_clusters_ == min(k, len(np.unique(points + 0.0, axis=0)))
    assert (model.predict(points) == model.labels_).all()


def test_rare_rows_beyond_the_sample_can_be_clusters():
    points = np.zeros((60_000, 2))
    points[:30_000], points[:3] = 5, [[1, 0], [0, 2], [3, 3]]
    assert ConvexClustering(n_clusters=5).fit(points).n_clusters_ == 5


@pytest.mark.parametrize("points", [noise(3000, 10), np.exp(noise(3000, 3)), rings()[0]])
def test_a_count_has_no_specks(points):
    sizes = np.bincount(ConvexClustering(n_clusters=5).fit_predict(points))
    assert len(sizes) == 5
    assert sizes.min() > 0.02 * len(points)


def test_cuts_of_a_shape_are_nested():
    cuts = [ConvexClustering(n_clusters=k).fit_predict(rings()[0]) for k in range(2, 8)]
    for count, (coarse, fine) in enumerate(pairwise(cuts), 3):
        assert len(set(zip(coarse, fine, strict=True))) == count


@pytest.mark.parametrize(("bounds", "count"), [((2, 9), 4), ((1, 1), 1), ((6, 6), 6)])
def test_the_count_can_be_bounded(bounds, count):
    points = around([[0, 0], [9, 0], [0, 9], [9, 9]], 400)[0]
    for s in ("auto", 1.0):
        assert ConvexClustering(s, between=bounds).fit(points).n_clusters_ == count


@pytest.mark.parametrize("points", [np.exp(noise(7000, 4) + noise(7000, 1, seed=3)), rings()[0]])
@pytest.mark.parametrize("k", [None, 5])
def test_order_does_not_matter(points, k):
    order = np.random.default_rng(0).permutation(len(points))
    labels = ConvexClustering(n_clusters=k).fit_predict(points)
    shuffled = ConvexClustering(n_clusters=k).fit_predict(points[order, ::-1])
    assert adjusted_rand_score(labels[order], shuffled) == 1


def test_membership_is_as_sure_as_the_labels_are_right():
    points, truth = around([[0, 0], [3.5, 0]], 4000)
    model = ConvexClustering().fit(points)
    right = model.labels_ == (truth if (model.labels_ == truth).mean() > 0.5 else 1 - truth)
    for rows in (model.membership_ < 0.9, model.membership_ >= 0.9):
        assert model.membership_[rows].mean() == pytest.approx(right[rows].mean(), abs=0.04)


def test_an_arbitrary_division_is_not_sure_of_its_rows():
    sure = ConvexClustering(n_clusters=2).fit(one_factor()).membership_
    arbitrary = ConvexClustering(n_clusters=5).fit(noise(1500, 8))
    assert arbitrary.structure_ == "none"
    assert arbitrary.membership_.mean() < 0.65 < 0.85 < sure.mean()


def test_a_large_wide_table_is_fitted_on_a_sample_unless_certified():
    points = around(8 * np.eye(5), 6000)[0]
    quick, full = (ConvexClustering(certify=certify).fit(points) for certify in (False, True))
    assert (quick.sampled_, full.sampled_) == (True, False)
    assert (quick.labels_ == full.labels_).all()
    kernel = np.exp(-cdist(points, points[full.exemplars_], "sqeuclidean") / (2 * full.s_**2))
    mixture = kernel @ full.weights_[full.exemplars_]
    some = np.exp(-cdist(points[::7], points, "sqeuclidean") / (2 * full.s_**2))
    assert np.log((some / mixture).mean(axis=1).max()) <= full.gap_ <= 1e-6
    assert not ConvexClustering(quick.s_).fit(points).sampled_


def test_a_small_far_cluster_survives_sampling():
    points = noise(60_000, 2)
    points[:30_000, 0] += 8
    points[:20] += 25
    assert np.bincount(ConvexClustering().fit_predict(points))[2:].tolist() == [20]


def test_a_wider_kernel_never_finds_more_rings():
    counts = [ConvexClustering(s).fit(rings()[0]).n_clusters_ for s in (0.1, 0.2, 0.4, 0.8, 9)]
    assert counts == sorted(counts, reverse=True)
    assert (counts[0], counts[-1]) == (4, 1)


def test_the_choice_does_not_depend_on_what_came_before():
    points = around(8 * GRID[:5], 400)[0]
    fresh = finish(ConvexClusterer(points).search.choose())
    search, calls = ConvexClusterer(points).search, iter(range(10**6))

    def cancel_now_and_then(*_):
        if next(calls) % 150 == 149:
            raise Cancelled

    for _ in range(3):
        with pytest.raises(Cancelled), watched(cancel_now_and_then):
            list(search.explore(0.05, 20))
    chosen = finish(search.choose())
    assert (chosen.step.s, chosen.counts.suggestion.count) == (fresh.step.s, 5)


@given(st.integers(0, 99), st.integers(1, 80), st.integers(1, 6), st.integers(1, 12))
def test_neighbours_are_the_nearest(seed, rows, columns, count):
    points = noise(rows, columns, seed=seed).round(seed % 4)
    neighbours, distances = nearest_neighbours(points, count)
    table = cdist(points, points) + np.diag(np.full(rows, np.inf))
    np.testing.assert_allclose(distances, np.sort(table)[:, : min(count, rows - 1)])
    np.testing.assert_allclose(np.take_along_axis(table, neighbours, 1), distances)


@pytest.mark.parametrize("gap", [0, 3, 30])
def test_gaps_are_the_graphs_components(gap):
    sample = Sample(around([[0, 0], [gap, 0]], 200)[0])
    table = cdist(sample.points, sample.points)
    linked = table <= np.sort(table)[:, [12]]
    assert sample.has_gaps == (connected_components(linked, directed=False)[0] > 1) == (gap == 30)


@pytest.mark.parametrize("columns", [1, 2, 6])
def test_slabs_are_counted_along_fishers_direction(columns):
    points, labels = around(4 * np.eye(2, columns), 500)
    points = points @ (np.eye(columns) + np.tri(columns, k=-1))
    floors, rims = valleys._slab_counts(
        points, labels, np.array([[0, 1]]), *moments(points, labels)
    )
    first, second = points[labels == 0], points[labels == 1]
    pooled = np.atleast_2d(np.cov(first.T, bias=True) + np.cov(second.T, bias=True)) / 2
    pooled += valleys.ROUNDING * np.trace(pooled) / columns * np.eye(columns)
    line = second.mean(axis=0) - first.mean(axis=0)
    direction = np.linalg.solve(pooled, line)
    places = (points - first.mean(axis=0)) @ direction / (line @ direction)
    slabs = [np.sum(abs(places - middle / 12) < 1 / 6) for middle in range(13)]
    assert floors[0] == min(slabs[3:10])
    assert rims[0] == pytest.approx(min(slabs[::12]) ** 0.75 * max(slabs[::12]) ** 0.25)


def test_rings_of_evenly_spaced_rows_are_no_copies():
    truth, angles = np.arange(1000) // 250, np.arange(1000) * 2 * np.pi / 250
    points = np.c_[np.cos(angles), np.sin(angles)] * (1 + truth[:, None])
    assert adjusted_rand_score(truth, ConvexClustering().fit_predict(points)) == 1


def test_estimated_cells_do_not_hide_the_steps_of_a_column():
    rng, truth = np.random.default_rng(0), np.arange(500) % 2
    ticks = (rng.random((500, 12)) < 0.15 + 0.7 * truth[:, None]).astype(float)
    ticks = np.where(rng.random(ticks.shape) < 0.06, rng.random(ticks.shape), ticks)
    assert adjusted_rand_score(truth, ConvexClustering().fit_predict(ticks)) > 0.95
