"""Both solvers, against the definitions computed naively."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from explorer import parallel
from explorer.core.convex.kernel_sums import stored as factored
from explorer.core.convex.problem import EM_ROW_LIMIT, ConvexProblem
from explorer.core.convex.solver import gradient, hessian, newton
from explorer.errors import InputError
from explorer.monitor import Cancelled, finish, watched


def blobs(rows, columns, spread=0.03, seed=0):
    rng = np.random.default_rng(seed)
    centres = rng.random((6, columns))
    return centres[rng.integers(6, size=rows)] + spread * rng.normal(size=(rows, columns))


def kernel(left, right, s):
    return np.exp(-np.minimum(cdist(left, right, "sqeuclidean") / (2 * s * s), 600))


def check(points, step, counts=None):
    """The step is a mixture with the criterion that it states, and its gap is a true bound."""
    masses = np.ones(len(points)) if counts is None else counts
    masses = masses / masses.sum()
    assert not step.preview
    assert (np.diff(step.exemplars) > 0).all()
    assert (step.weights > 0).all()
    assert step.weights.sum() == pytest.approx(1, abs=1e-12)
    z = kernel(points, points[step.exemplars], step.s) @ step.weights
    constant = points.shape[1] / 2 * np.log(2 * np.pi * step.s**2)
    assert step.criterion == pytest.approx(masses @ np.log(z) - constant, abs=1e-8)
    parts = np.array_split(points, 1 + len(points) // 500)
    largest = max((kernel(part, points, step.s) @ (masses / z)).max() for part in parts)
    assert np.log(largest) <= step.gap + 1e-14


def certified(points, s, counts=None, tol=1e-6, most_steps=30, **options):
    step = finish(ConvexProblem(points, counts).solve(s, tol=tol, **options))
    check(points, step, counts)
    assert step.gap < tol
    assert step.iteration < most_steps
    return step


@given(
    rows=st.integers(1, 300),
    columns=st.integers(1, 12),
    digits=st.integers(1, 8),
    log_width=st.floats(-3, 0.5),
    weighted=st.booleans(),
    seed=st.integers(0, 99),
)
def test_any_small_table_is_certified(rows, columns, digits, log_width, weighted, seed):
    points = blobs(rows, columns, seed=seed).round(digits)
    counts = np.random.default_rng(seed).lognormal(0, 2, rows) if weighted else None
    certified(points, 10**log_width, counts)


ROUTES = {
    "lattice": (gradient.Lattice, "sums"),
    "bound": (gradient.UpperBound, "bounds"),
    "stored": (gradient, "multiply"),
    "direct": (gradient, "kernel_sums"),
    "blocks": (newton, "explicit_hessian"),
    "factored": (newton, "factored_hessian"),
}


@pytest.fixture
def routes(monkeypatch):
    """The routes that have given an answer."""
    taken = set()

    def watch(route, function):
        def watched_route(*arguments):
            if (answer := function(*arguments)) is not None:
                taken.add(route)
            return answer

        return watched_route

    for route, (owner, name) in ROUTES.items():
        monkeypatch.setattr(owner, name, watch(route, getattr(owner, name)))
    return taken


@pytest.mark.parametrize(
    ("rows", "columns", "s", "expected"),
    [
        (3000, 1, 0.002, "lattice direct blocks"),
        (7000, 2, 0.035, "lattice direct blocks"),
        (3000, 2, 0.003, "lattice direct blocks"),
        (3000, 3, 0.02, "lattice direct blocks"),
        (3000, 10, 0.05, "bound direct blocks"),
        (2000, 10, 0.025, "bound stored factored"),
        (1600, 50, 0.085, "bound stored factored"),
        (300, 5, 0.05, "direct blocks"),
        (100, 1000, 0.3, "direct"),  # every row is an exemplar from the start
    ],
)
def test_each_route_is_certified(routes, rows, columns, s, expected):
    certified(blobs(rows, columns), s)
    assert routes == set(expected.split())


@pytest.mark.parametrize("columns", [2, 8])
def test_tables_too_large_for_a_stored_kernel_or_hessian(monkeypatch, routes, columns):
    monkeypatch.setattr(factored, "MOST_STORED", 10)
    monkeypatch.setattr(factored, "ENTRY_RANGE", (100_000, 100_000))
    monkeypatch.setattr(hessian, "ENTRY_CEILING", 10)
    certified(blobs(1600, columns), 0.003 * columns)
    assert routes == {"lattice" if columns == 2 else "bound", "direct", "factored"}


@pytest.mark.parametrize("columns", [2, 8])
def test_every_step_states_its_criterion_and_a_true_gap(columns):
    points = blobs(1600, columns)
    steps = list(ConvexProblem(points).solve(0.03))
    assert [step.iteration for step in steps] == list(range(len(steps)))
    weights = [np.bincount(step.exemplars, step.weights, len(points)) for step in steps]
    for step, before, after in zip(steps, [weights[0], *weights], weights, strict=False):
        check(points, step)
        assert step.change == pytest.approx(np.abs(after - before).sum(), abs=1e-12)


AWKWARD = {
    "identical rows": lambda points: np.ones_like(points),
    "constant columns": lambda points: np.column_stack((points, np.full((len(points), 3), 7.0))),
    "values near 1e9": lambda points: points + 1e9,
    "a far outlier": lambda points: np.vstack((points, np.full_like(points[:1], 1e9))),
    "a far half": lambda points: np.vstack((points[::2], points[1::2] + 1e7)),
    "near twins": lambda points: np.vstack((points[::2], points[::2] + 1e-4 * points[1::2])),
    "a long tail": lambda points: np.exp(3 * np.random.default_rng(0).normal(size=points.shape)),
}


@pytest.mark.parametrize(("columns", "s"), [(2, 0.03), (8, 0.025), (8, 0.06)])
@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_tables(kind, columns, s):
    certified(AWKWARD[kind](blobs(1600, columns)), s)


@pytest.mark.parametrize("columns", [1, 2, 8])
@pytest.mark.parametrize("near", [150, 200, 250])
@pytest.mark.parametrize("seed", range(3))
def test_the_gap_holds_wherever_the_median_falls_between_far_groups(columns, near, seed):
    points = blobs(400, columns, seed=seed)
    points[near:] += 1e9
    certified(points, 0.03)
    check(points, finish(ConvexProblem(points).solve(0.03, solver="em", max_iter=5)))


@pytest.mark.parametrize(("shape", "s"), [((2000,), 1.3), ((2000,), 6.0), ((35, 35), 1.3)])
def test_evenly_spaced_rows(shape, s):
    # The Hessian is nearly singular, which makes these the slowest to converge.
    certified(np.indices(shape).reshape(len(shape), -1).T.astype(float), s, most_steps=80)


@pytest.mark.parametrize("columns", [2, 8])
def test_extreme_widths(columns):
    points = blobs(1600, columns)
    assert len(certified(points, 1e-100).exemplars) == len(points)
    assert len(certified(points, 1e100).exemplars) == 1


@pytest.mark.parametrize("columns", [2, 8])
def test_a_tighter_tolerance_than_the_shortcuts_allow(columns):
    certified(blobs(1600, columns), 0.04, tol=1e-9)


def test_newton_stops_by_itself_with_no_tolerance():
    assert finish(ConvexProblem(blobs(300, 2)).solve(0.04, tol=0)).iteration < 30


@pytest.mark.parametrize("ratio", [0.1, 0.8, 1.0, 1.2, 10])
@pytest.mark.parametrize("solver", ["newton", "em"])
def test_the_start_does_not_change_the_answer(ratio, solver):
    points = blobs(500, 2)
    start = finish(ConvexProblem(points).solve(0.03 * ratio, solver=solver, max_iter=3))
    cold, warm = certified(points, 0.03), certified(points, 0.03, start=start)
    assert warm.criterion == pytest.approx(cold.criterion, abs=1e-6)
    assert warm.exemplars.tolist() == cold.exemplars.tolist()


@pytest.mark.parametrize(("rows", "columns", "s"), [(30_000, 2, 0.03), (4000, 8, 0.035)])
def test_the_thread_count_does_not_change_the_answer(monkeypatch, rows, columns, s):
    points = blobs(rows, columns)
    usual = finish(ConvexProblem(points).solve(s))
    monkeypatch.setattr(parallel, "THREADS", 1)
    assert np.array_equal(finish(ConvexProblem(points).solve(s)).weights, usual.weights)


def test_duplicates_act_as_counts_and_the_first_copy_holds_their_weight():
    points, counts = blobs(100, 2), np.arange(100) % 4 + 1
    repeated = certified(points.repeat(counts, axis=0), 0.03)
    weighted = certified(points, 0.03, counts)
    assert repeated.exemplars.tolist() == (counts.cumsum() - counts)[weighted.exemplars].tolist()
    assert repeated.weights == pytest.approx(weighted.weights, abs=1e-5)


def test_a_large_table_is_previewed_first():
    steps = list(ConvexProblem(blobs(30_000, 2)).solve(0.035))
    assert [step.preview for step in steps[:2]] == [True, False]
    assert steps[-1].gap < 1e-6


def test_a_problem_survives_being_cancelled_anywhere():
    points = blobs(1200, 2)
    expected = finish(ConvexProblem(points).solve(0.03))
    problem = ConvexProblem(points)
    for allowed in range(0, 40, 3):
        calls = iter(range(allowed))

        def cancel(*_, calls=calls):
            if next(calls, None) is None:
                raise Cancelled

        with pytest.raises(Cancelled), watched(cancel):
            finish(problem.solve(0.03))
    assert np.array_equal(finish(problem.solve(0.03)).weights, expected.weights)


@pytest.mark.parametrize("columns", [2, 20])
def test_em_is_the_textbook_update(columns):
    points, s = blobs(120, columns), 0.025 * columns**0.5
    points = np.vstack((points, points[:5]))
    table, weights = kernel(points, points, s), np.full(len(points), 1 / len(points))
    for _ in range(1000):
        responsibilities = table * weights
        weights = (responsibilities / responsibilities.sum(axis=1, keepdims=True)).mean(axis=0)
    step = finish(ConvexProblem(points).solve(s, solver="em", tol=0, max_iter=1000))
    assert step.iteration == 1000
    assert step.weights == pytest.approx(weights, abs=1e-10, rel=0)
    check(points, step)
    assert -1e-6 <= certified(points, s).criterion - step.criterion <= step.gap


def test_em_with_no_tolerance_runs_on_at_the_optimum():
    step = finish(ConvexProblem(np.ones((3, 2))).solve(1.0, solver="em", tol=0, max_iter=7))
    assert step.iteration == 7


def test_em_refuses_a_table_above_its_limit():
    with pytest.raises(InputError, match="up to 10,000 rows"):
        finish(ConvexProblem(blobs(EM_ROW_LIMIT + 1, 2)).solve(0.1, solver="em"))


@pytest.mark.parametrize("s", [0, -1, np.nan, np.inf])
def test_a_width_must_be_a_positive_number(s):
    with pytest.raises(InputError, match="positive number"):
        finish(ConvexProblem(blobs(5, 2)).solve(s))


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e200])
def test_values_without_a_distance_are_refused(value):
    with pytest.raises(InputError, match="missing or too large"):
        ConvexProblem(np.array([[0.0], [1.0], [value]]))
