import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from explorer.core.projections import principal_axes, separating_axes


def reference(matrix, count):
    _, values, vectors = np.linalg.svd(matrix - matrix.mean(axis=0), full_matrices=False)
    return vectors[:count], values[:count] ** 2 / (values**2).sum()


def topics(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    rates = rng.random((4, columns)) ** 8
    return rng.poisson(rates[rng.choice(4, rows, p=[0.4, 0.3, 0.2, 0.1])]).astype(float)


@given(st.integers(4, 60), st.integers(2, 8), st.integers(0, 99), st.sampled_from([0, 1e9]))
def test_axes_equal_those_of_a_full_svd(rows, columns, seed, offset):
    matrix = np.random.default_rng(seed).normal(size=(rows, columns)) * np.arange(1, columns + 1)
    axes = principal_axes(matrix + offset, 2)
    vectors, shares = reference(matrix, 2)
    assert np.abs((axes.components * vectors).sum(axis=1)) == pytest.approx(1, abs=1e-5)
    assert axes.explained == pytest.approx(shares, abs=1e-5)
    assert (axes.components.max(axis=1) >= -axes.components.min(axis=1)).all()
    scores = (matrix - matrix.mean(axis=0)) @ axes.components.T
    assert axes.apply(matrix + offset) == pytest.approx(scores, abs=1e-4)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("rows", [30, 410])
def test_wide_and_sparse_rows_get_the_same_axes(form, rows):
    matrix = topics(rows, 420)
    axes = principal_axes(form(matrix), 2)
    vectors, shares = reference(matrix, 2)
    assert np.abs((axes.components * vectors).sum(axis=1)) == pytest.approx(1, abs=1e-6)
    assert axes.explained == pytest.approx(shares)
    assert axes.apply(form(matrix)) == pytest.approx((matrix - matrix.mean(0)) @ axes.components.T)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", [(1, 3), (7, 3), (1, 1), (5, 500)])
def test_rows_without_variance_land_on_the_origin(form, shape):
    matrix = form(np.full(shape, 0.1))
    axes = principal_axes(matrix, 2)
    assert not axes.explained.any()
    assert axes.apply(matrix) == pytest.approx(np.zeros((shape[0], min(2, shape[1]))))


def test_separating_axes_are_fishers():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=6_000)
    points = (rng.normal(size=(6_000, 4)) + rng.normal(size=(3, 4))[labels]) * [1, 50, 0.1, 3]
    axes = separating_axes(points, labels)
    fisher = LinearDiscriminantAnalysis().fit(points, labels)
    for ours, theirs in zip(axes.apply(points).T, fisher.transform(points).T, strict=True):
        assert abs(np.corrcoef(ours, theirs)[0, 1]) > 0.999
    assert axes.explained == pytest.approx(fisher.explained_variance_ratio_, abs=0.01)


def test_two_clusters_are_shown_against_the_widest_other_direction():
    labels = np.arange(2_000) % 2
    points = np.random.default_rng(0).normal(size=(2_000, 3)) * [1, 9, 2]
    points[:, 0] += 8 * labels
    axes = separating_axes(points, labels)
    assert axes.components == pytest.approx(np.eye(3)[:2], abs=0.05)
