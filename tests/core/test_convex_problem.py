"""The parts beneath the solvers: kernel sums and their bounds, representatives, the range of s."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from scipy.spatial.distance import cdist

from explorer.core.convex.kernel_sums import direct as sums
from explorer.core.convex.kernel_sums.bound import UpperBound
from explorer.core.convex.kernel_sums.exponentials import exp_minus
from explorer.core.convex.kernel_sums.kdtree import KDTree
from explorer.core.convex.kernel_sums.lattice import Lattice
from explorer.core.convex.problem import ConvexProblem
from explorer.core.convex.representatives import distinct_rows
from explorer.monitor import finish


def normal(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def weighted_tree(columns, seed, s):
    """A dense core with a long tail, its weights, and the true kernel sums."""
    rng = np.random.default_rng(seed)
    tree = KDTree(rng.standard_t(2, size=(1200, columns)), 64)
    weights = rng.lognormal(0, 1, 1200)
    squares = cdist(tree.points, tree.points, "sqeuclidean")
    return tree, weights, np.exp(-np.minimum(squares / (2 * s * s), 100)) @ weights


def test_decay_is_the_exponential():
    exponents, compiled = np.linspace(0, 299, 2001), njit(lambda exponent: exp_minus(exponent))
    assert list(map(compiled, exponents)) == pytest.approx(np.exp(-exponents), rel=2e-12, abs=0)


@given(columns=st.integers(1, 3), seed=st.integers(0, 99), log_width=st.floats(-2.5, 1.5))
def test_the_grid_keeps_within_its_stated_error(columns, seed, log_width):
    tree, weights, true = weighted_tree(columns, seed, 10**log_width)
    grid = Lattice(tree, 10**log_width)
    assert np.abs(grid.sums(weights, 40.0) - true).max() <= grid.error * true.max()


@given(columns=st.integers(4, 40), seed=st.integers(0, 99), log_width=st.floats(-3, 2))
def test_the_screen_is_an_upper_bound_and_a_close_one(columns, seed, log_width):
    tree, weights, true = weighted_tree(columns, seed, 10**log_width)
    screen = UpperBound(tree, 10**log_width)
    bounds = screen.bounds(tree.everything, tree.everything, weights)
    assert (bounds >= true).all()
    assert (bounds <= 1.13 * true + 0.02)[~screen.loose].all()


def test_sums_over_sources_taken_in_parts(monkeypatch):
    monkeypatch.setattr(sums, "SLAB_ROWS", 500)
    tree, weights, true = weighted_tree(5, 0, 1.0)
    targets = tree.subset(np.arange(0, 1200, 7))
    found = sums.kernel_sums(tree, targets, tree.everything, weights, 1.0, 40.0)
    assert found == pytest.approx(true[::7], rel=1e-11)


@given(rows=st.integers(1, 200), columns=st.integers(1, 4), seed=st.integers(0, 99))
def test_distinct_rows(rows, columns, seed):
    points = normal(rows, columns, seed).round()  # with negative zeros
    firsts, owner = distinct_rows(points)
    assert firsts.tolist() == sorted(np.unique(points + 0.0, axis=0, return_index=True)[1])
    assert np.array_equal(points[firsts[owner]], points)


@pytest.mark.parametrize("columns", [1, 2, 10])
def test_representatives_keep_the_weight_the_spread_and_a_small_far_group(columns):
    points = np.vstack((normal(20_000, columns), normal(3, columns) + 50))
    few = ConvexProblem(points).representatives(500)
    assert len(few.rows) == 500
    assert np.array_equal(few.counts, np.bincount(few.cells))
    assert few.owner[few.rows].tolist() == list(range(500))
    assert few.counts[few.rows >= 20_000].sum() == 3
    assert (few.rows[few.owner[-3:]] >= 20_000).all()
    near = few.rows < 20_000
    spread = np.average((points[few.rows[near]] ** 2).mean(axis=1), weights=few.counts[near])
    assert spread == pytest.approx(1, abs=0.1)


def test_few_distinct_rows_represent_themselves():
    few = ConvexProblem(np.array([[1.0], [2.0], [1.0]]), np.array([1, 2, 4])).representatives(10)
    assert (few.rows.tolist(), few.counts.tolist(), few.owner.tolist()) == (
        [0, 1],
        [5, 2],
        [0, 1, 0],
    )


@pytest.mark.parametrize("columns", [2, 30])
def test_a_preview_names_rows_of_the_whole_table(columns):
    points = normal(6000, columns)
    points[4000:] += 40
    step = ConvexProblem(points).preview(3.0)
    assert step.preview
    assert step.weights[step.exemplars >= 4000].sum() == pytest.approx(1 / 3, abs=0.01)
    assert ConvexProblem(points[:100]).preview(3.0) is None


@pytest.mark.parametrize("columns", [1, 2, 10, 200])
def test_the_range_of_widths_runs_from_many_exemplars_to_one_mode(columns):
    points = normal(300, columns)
    points[:40] += 30
    problem = ConvexProblem(points)
    low, high = problem.width_range()
    assert len(finish(problem.solve(low)).exemplars) > 150
    # Gaussians within two widths of each other have one mode.
    exemplars = points[finish(problem.solve(high)).exemplars]
    assert cdist(exemplars, exemplars).max() < 2.2 * high
    stray = ConvexProblem(np.vstack((points, np.full((1, columns), 1e9))))
    assert stray.width_range() == pytest.approx((low, high), rel=0.5)


@pytest.mark.parametrize("values", [[5], [5, 5], [0, 1], [0] * 5000 + [1], [0, 1, 1e12]])
def test_the_range_of_widths_is_never_empty(values):
    low, high = ConvexProblem(np.array(values, float)[:, None]).width_range()
    assert 0 < low < high < np.inf
