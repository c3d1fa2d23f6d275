import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from explorer import RepeatedBisection, parallel
from explorer.core.bisection import fit as finishing
from explorer.core.bisection import tree
from explorer.core.bisection.bisector import Bisector
from explorer.core.bisection.describe import describe
from explorer.core.composites import composite_criterion, composites
from explorer.core.criteria import CRITERIA
from explorer.core.matrices import unit_rows
from explorer.errors import InputError
from explorer.monitor import Cancelled, finish, watched


def topics(rows=240, count=6, width=300, seed=0):
    rng = np.random.default_rng(seed)
    classes = rng.integers(count, size=rows)
    rates = 0.02 + 0.8 * (rng.random((count, width)) < 0.06)
    return rng.poisson(rates[classes]).astype(float), classes


def blobs(rows=600, count=5, width=3, seed=0):
    rng = np.random.default_rng(seed)
    classes = rng.integers(count, size=rows)
    return rng.normal(size=(rows, width)) + 40 * rng.normal(size=(count, width))[classes], classes


def fit(matrix, k=None, min_gain=None, metric="cosine", **options):
    return finish(Bisector(matrix, metric=metric, **options).run(k, min_gain))


def naive(name, rows, labels):
    """A criterion from all pairs of rows, without composite vectors."""
    unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    cosines, sums = unit @ unit.T, dict.fromkeys(CRITERIA, 0.0)
    for label in set(labels):
        own = labels == label
        size, within, overall = own.sum(), cosines[own][:, own].sum(), cosines[own].sum()
        sums["i2"] += within**0.5
        sums["i1"] += within / size
        sums["e1"] += size * overall / within**0.5
        sums["g1"] += overall / within
        sums["g1p"] += size**2 * overall / within
    return (sums | {"h1": sums["i1"] / sums["e1"], "h2": sums["i2"] / sums["e1"]})[name]


def error(rows, labels):
    return sum(
        rows[labels == label].var(axis=0).sum() * (labels == label).sum() for label in set(labels)
    )


def steps_and_fit(run):
    steps = []
    while True:
        try:
            steps.append(next(run))
        except StopIteration as end:
            return steps, end.value


def test_the_worked_example_both_ways():
    rows = np.array([[1, 3, 2, 1, 0, 0], [2, 1, 1, 1, 1, 0], [0, 1, 1, 5, 0, 3]], float)
    found = fit(csr_array(rows), 1)
    assert found.criterion == pytest.approx(2.47915597812817, abs=1e-14)
    assert found.membership.sum() == pytest.approx(2.47915597812817, abs=1e-14)
    assert composite_criterion(rows, np.zeros(3, int)) == pytest.approx(2.47915597812817, abs=1e-14)


@pytest.mark.parametrize("name", CRITERIA)
@pytest.mark.parametrize(("width", "k"), [(300, 7), (12, 7), (300, 70)])
def test_each_running_criterion_equals_a_recomputation(name, width, k):
    rows = topics(width=width)[0] + (width == 12) * np.random.default_rng(0).random((240, width))
    steps, found = steps_and_fit(Bisector(rows, metric="cosine", criterion=name).run(k))
    assert {step.stage for step in steps} == {"pass", "split", "refine"}
    for step in steps[:: 1 + len(steps) // 30] + steps[-3:]:
        labels = step.labels()
        assert len(set(labels)) == step.clusters
        assert step.criterion == pytest.approx(naive(name, rows, labels), rel=1e-5)
    assert found.criterion == pytest.approx(naive(name, rows, found.labels), rel=1e-10)
    centroids = unit_rows(composites(rows, found.labels, k, unit=True))
    assert found.membership == pytest.approx(
        (unit_rows(rows) * centroids[found.labels]).sum(axis=1), abs=0.2 if k > 64 else 1e-10
    )


@pytest.mark.parametrize(("rows", "k"), [(600, 5), (600, 300), (20_000, 5)])
def test_the_running_euclidean_criterion_is_the_sum_of_squares_between_clusters(rows, k):
    points = blobs(rows)[0]
    steps, found = steps_and_fit(Bisector(points, metric="euclidean").run(k))
    whole = error(points, np.zeros(rows))
    for step in steps[:6] + steps[-3:]:
        assert step.criterion == pytest.approx(whole - error(points, step.labels()), rel=1e-9)
    assert found.criterion == pytest.approx(whole - error(points, found.labels), rel=1e-9)


@pytest.mark.parametrize("name", CRITERIA)
def test_no_single_move_improves_the_answer(name):
    rows = topics(40, 3, 100)[0] + np.eye(40, 100)
    labels = fit(rows, 3, criterion=name).labels
    sign = -1 if name in ("e1", "g1", "g1p") else 1
    reached = sign * naive(name, rows, labels)
    for row, other in itertools.product(range(40), range(3)):
        moved = np.where(np.arange(40) == row, other, labels)
        if len(set(moved)) == 3:
            assert sign * naive(name, rows, moved) <= reached + 1e-6 * abs(reached)


@pytest.mark.parametrize("seed", range(3))
def test_groups_are_found_and_their_number_suggested(seed):
    for metric, (rows, classes) in ("cosine", topics(seed=seed)), ("euclidean", blobs(seed=seed)):
        found = fit(rows, len(set(classes)), metric=metric, seed=seed)
        assert adjusted_rand_score(classes, found.labels) > 0.97
        assert (np.diff(np.bincount(found.labels)) <= 0).all()
        assert found.labels[found.centrals].tolist() == list(range(len(set(classes))))
    assert len(fit(topics(seed=seed)[0]).centrals) == 6
    grid = 12 * np.array(list(np.ndindex(3, 4)))[np.arange(600) % 12]
    noise = np.random.default_rng(seed).normal(size=grid.shape)
    assert len(fit(grid + noise, metric="euclidean").centrals) == 12


def test_many_sparse_rows_are_cut_from_a_sample():
    rows, classes = topics(10_000)
    assert adjusted_rand_score(classes, fit(csr_array(rows), 6).labels) > 0.97


@pytest.mark.parametrize("rows", [600, 30_000])
def test_far_groups_keep_their_digits(rows):
    points, classes = blobs(rows, 4)
    points[classes < 2] += 1e9
    points[-3:], classes[-3:] = -1e13, 4
    assert adjusted_rand_score(classes, fit(points, 5, metric="euclidean").labels) == 1


def test_a_timestamp_beside_sparse_columns_keeps_its_digits():
    rows, classes = topics()
    stamped = csr_array(np.column_stack([rows, np.full(len(rows), 1e9)]))
    found = fit(stamped, 6, metric="euclidean")
    assert adjusted_rand_score(classes, found.labels) > 0.9
    assert (found.model.assign(stamped)[0] == found.labels).all()
    whole = error(rows, np.zeros(len(rows)))
    assert found.criterion == pytest.approx(whole - error(rows, found.labels), rel=1e-6)


@given(
    st.integers(0, 10**6),
    st.integers(1, 40),
    st.sampled_from([1, 2, 5, 60]),
    st.integers(1, 45),
    st.sampled_from([("euclidean", None), *(("cosine", name) for name in CRITERIA)]),
)
def test_any_small_matrix(seed, count, width, k, how):
    rng, (metric, criterion) = np.random.default_rng(seed), how
    rows = rng.integers(-1, 3, (count, width)) * (rng.random((count, width)) < 3 / width) * 1.0
    rows[0, 0] = 1
    dense, sparse = (
        RepeatedBisection(k, metric=metric, criterion=criterion, effort=1 + seed % 2).fit(matrix)
        for matrix in (rows, csr_array(rows))
    )
    placed = rows.any(axis=1) | (metric == "euclidean")
    points = unit_rows(rows) if metric == "cosine" else rows
    distinct = len(np.unique(points[placed].round(9), axis=0))
    for model in (dense, sparse):
        assert ((model.labels_ >= 0) == placed).all()
        assert set(model.labels_[placed]) == set(range(min(k, distinct)))
        assert any("were asked for" in note for note in model.notes_) == (k > distinct)
        assert np.isfinite(model.criterion_) and np.isfinite(model.membership_).all()


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize(("width", "k"), [(20, 9), (300, 9), (300, 80)])
def test_dense_equals_sparse_and_fit_equals_predict(metric, width, k):
    rows = topics(width=width)[0] * np.random.default_rng(0).uniform(1, 2, (240, width))
    dense = RepeatedBisection(k, metric=metric).fit(rows)
    sparse = RepeatedBisection(k, metric=metric).fit(csr_array(rows))
    assert (dense.labels_ == sparse.labels_).all()
    assert dense.criterion_ == pytest.approx(sparse.criterion_)
    assert dense.cluster_centers_ == pytest.approx(sparse.cluster_centers_)
    for model, matrix in itertools.product((dense, sparse), (rows, csr_array(rows))):
        assert (model.predict(matrix) == model.labels_).all()


@pytest.mark.parametrize("k", [5, 80])
def test_ranked_clusters(k):
    rows = csr_array(topics()[0])
    model = fit(rows, k).model
    cosines = (unit_rows(rows) @ model.centroids.T).toarray()
    clusters, scores = model.ranked(rows, 3)
    assert scores == pytest.approx(-np.sort(-cosines)[:, :3])
    assert scores == pytest.approx(np.take_along_axis(cosines, clusters, axis=1))


def test_a_vast_job_finds_centroids_by_their_leading_terms(monkeypatch):
    rows = topics(2000, 70)[0]
    exact = fit(csr_array(rows), 70)
    monkeypatch.setattr(finishing, "_EXACT_WORK", 0)
    monkeypatch.setattr(finishing, "_LEADING", 30)
    found = fit(csr_array(rows), 70)
    assert found.criterion == pytest.approx(naive("i2", rows, found.labels))
    assert found.criterion == pytest.approx(exact.criterion, rel=0.01)
    centroids = found.model.centroids.toarray()[found.labels]
    assert found.membership == pytest.approx((unit_rows(rows) * centroids).sum(axis=1))


def test_cutting_stops_at_the_minimum_gain():
    bisector = Bisector(topics()[0], metric="cosine")
    finish(bisector.run(12))
    limit = bisector.gains[4:6].mean()
    assert len(finish(bisector.run(None, limit)).centrals) == 6
    assert len(finish(bisector.run(3, limit)).centrals) == 3
    assert RepeatedBisection(2, min_gain=limit).fit(topics()[0]).n_clusters_ == 6


@pytest.mark.parametrize(("k", "effort"), [(9, 1), (9, 2), (80, 2)])
def test_the_split_tree_has_a_leaf_for_each_cluster(k, effort):
    found = fit(topics()[0], k, effort=effort)
    assert sorted([*found.split_nodes, *found.cluster_nodes]) == list(range(2 * k - 1))
    assert (found.split_nodes <= 2 * np.arange(k - 1)).all()


def test_effort_buys_a_better_criterion():
    rows = topics(400, 30)[0]
    first, second, third = (fit(rows, 14, effort=effort).criterion for effort in (1, 2, 3))
    assert first < second <= third + 1e-3


@pytest.mark.parametrize("criterion", ["i2", "h2"])
def test_threads_earlier_runs_and_cancelling_do_not_change_the_answer(monkeypatch, criterion):
    rows = topics(400, 30)[0]
    bisector = Bisector(rows, metric="cosine", criterion=criterion, effort=2)
    for patience in (0, 3, 10, 30, 90):
        calls = itertools.count()

        def watcher(*_, calls=calls, patience=patience):
            if next(calls) >= patience:
                raise Cancelled

        with watched(watcher), pytest.raises(Cancelled):
            finish(bisector.run(14))
    finish(bisector.run(25))
    reused = finish(bisector.run(14))
    for module in (parallel, tree):
        monkeypatch.setattr(module, "THREADS", 1)
    assert (reused.labels == fit(rows, 14, criterion=criterion, effort=2).labels).all()


def test_descriptions_follow_their_definitions():
    rows, labels = topics()
    labels[:5] = -1
    unit = unit_rows(rows)
    own, rest = unit[labels == 2], unit[(labels != 2) & (labels >= 0)]
    u, v = unit_rows(np.array([own.sum(axis=0), rest.sum(axis=0)]))
    for matrix in (rows, csr_array(rows)):
        found = describe(matrix, labels, 4)[2]
        assert (found.isim, found.esim) == pytest.approx(
            ((own @ own.T).mean(), (own @ rest.T).mean())
        )
        assert dict(found.descriptive) == pytest.approx({j: u[j] ** 2 for j in np.argsort(-u)[:4]})
        shares = (u - v) ** 2 / ((u - v) ** 2).sum()
        assert dict(found.discriminating) == pytest.approx(
            {j: shares[j] for j in np.argsort(v - u)[:4]}
        )


def test_bad_settings_are_named():
    rows = blobs()[0]
    for options, cause in [
        ({"metric": "euclidean", "criterion": "i2"}, "compares directions"),
        ({"criterion": "i3"}, "no criterion 'i3'"),
        ({"effort": 4}, "no effort 4"),
        ({"k": 0}, "1 or more"),
    ]:
        with pytest.raises(InputError, match=cause):
            fit(rows, **options)
    with pytest.raises(InputError, match="all zeros"):
        fit(0 * rows, 2)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_scikit_learn_estimator_checks(metric):
    results = check_estimator(RepeatedBisection(metric=metric), on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
