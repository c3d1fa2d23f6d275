"""However an array is laid out it gives one answer, and no index reaches a kernel unchecked."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from numba.core.errors import TypingError
from scipy.sparse import csr_array

from explorer import ConvexClustering, RepeatedBisection
from explorer.core import simd
from explorer.core.bisection.bisector import Bisector
from explorer.core.composites import composite_criterion, composites
from explorer.core.convex.clusterer import ConvexClusterer
from explorer.core.convex.problem import ConvexProblem
from explorer.core.silhouette import silhouette_values
from explorer.errors import InputError
from explorer.monitor import finish


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


def unaligned(values):
    return np.ndarray(values.shape, values.dtype, bytearray(b"\0" + values.tobytes()), 1)


LAYOUTS = st.sampled_from(
    [
        read_only,
        unaligned,
        np.asfortranarray,
        lambda values: np.stack([values, -values], axis=-1)[..., 0],
        lambda values: values[::-1].copy()[::-1],
        lambda values: values.astype(values.dtype.newbyteorder()),
        lambda values: values.astype(np.float32 if values.dtype.kind == "f" else np.int64),
    ]
)
METRICS = st.sampled_from(["cosine", "euclidean"])
TRUTH = np.arange(90) % 3


def counts(seed, columns=60):
    rates = np.where(np.arange(columns) % 3 == TRUTH[:, None], 0.9, 0.02)
    return np.random.default_rng(seed).poisson(rates).astype(float)


def answers(rows, labels, metric):
    found = finish(Bisector(rows, metric=metric).run(3))
    return [
        *(found.labels, found.membership, *found.model.assign(rows)),
        RepeatedBisection(3, metric=metric).fit(rows).predict(rows),
        composite_criterion(rows, labels),
    ]


@given(st.integers(0, 99), LAYOUTS, METRICS)
def test_dense_rows(seed, layout, metric):
    rows = counts(seed)
    np.testing.assert_equal(
        answers(layout(rows), layout(TRUTH), metric), answers(rows, TRUTH, metric)
    )
    np.testing.assert_allclose(
        silhouette_values(layout(rows), layout(TRUTH), metric),
        silhouette_values(rows, TRUTH, metric),
        atol=1e-5,
    )


@given(st.integers(0, 99), LAYOUTS, LAYOUTS, LAYOUTS, METRICS)
def test_sparse_rows(seed, values, columns, bounds, metric):
    plain, odd = csr_array(counts(seed)), csr_array(counts(seed))
    odd.data, odd.indices, odd.indptr = values(odd.data), columns(odd.indices), bounds(odd.indptr)
    np.testing.assert_equal(answers(odd, TRUTH, metric), answers(plain, TRUTH, metric))


@given(st.integers(0, 99), st.integers(1, 6), LAYOUTS)
def test_convex_clustering(seed, columns, layout):
    def convex(rows, weights):
        problem = ConvexProblem(rows, weights)
        step = finish(problem.solve(1.5))
        found = ConvexClusterer(rows).partition(step)
        estimator = ConvexClustering(1.5).fit(rows)
        return found.labels, found.membership, *found.model.assign(rows), estimator.predict(rows)

    rows, weights = counts(seed, columns) + 9 * TRUTH[:, None], TRUTH + 1.0
    np.testing.assert_equal(convex(layout(rows), layout(weights)), convex(rows, weights))


@pytest.mark.parametrize("part", ["indices", "indptr"])
@pytest.mark.parametrize("wrong", [-1, 10**6, 2**32 + 1])
@pytest.mark.parametrize("dtype", [float, int])
def test_a_sparse_index_out_of_range_is_refused(part, wrong, dtype):
    rows = csr_array(counts(0), dtype=dtype)
    fitted = RepeatedBisection(3).fit(rows)
    setattr(rows, part, getattr(rows, part).astype(np.int64))
    getattr(rows, part)[5] = wrong
    for use in fitted.predict, fitted.fit, lambda rows: composite_criterion(rows, TRUTH):
        with pytest.raises(ValueError, match="not between"):
            use(rows)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("labels", [TRUTH[1:], TRUTH + 1, TRUTH - 2, TRUTH / 2])
def test_labels_that_do_not_fit_are_refused(form, labels):
    with pytest.raises(ValueError, match=r"in place of|not between"):
        composites(form(counts(0)), labels, 3)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("size", [2.0**-300, 2.0**-40, 2.0**50])
def test_the_unit_does_not_change_the_clusters(form, metric, size):
    usual, found = (
        finish(Bisector(form(counts(0) * unit), metric=metric).run(3)) for unit in (1, size)
    )
    assert (found.labels == usual.labels).all()
    assert (found.model.assign(form(counts(0) * size))[0] == usual.labels).all()
    square = size**2 if metric == "euclidean" else 1
    assert found.criterion / square == pytest.approx(usual.criterion)
    assert found.split_gains / square == pytest.approx(usual.split_gains)


def test_values_beyond_single_precision():
    estimator = RepeatedBisection(3, metric="euclidean")
    assert (estimator.fit_predict(counts(0) * 1e100) == estimator.fit_predict(counts(0))).all()
    with pytest.raises(InputError, match="too large"):
        estimator.fit(csr_array(counts(0) * 1e100))


@pytest.mark.parametrize("form", [np.asarray, csr_array])
@pytest.mark.parametrize("value", [np.nan, np.inf, 1e200])
def test_values_without_a_distance_are_refused(form, value):
    rows = counts(0)
    model = finish(Bisector(form(rows), metric="euclidean").run(3)).model
    rows[4, 4] = value
    for use in model.assign, lambda rows: Bisector(rows, metric="euclidean"):
        with pytest.raises(InputError, match="missing or too large"):
            use(form(rows))


def test_a_row_of_stored_zeros_has_no_cluster():
    rows = csr_array(counts(0))
    rows.data[: rows.indptr[1]] = 0
    stored = rows.nnz
    fitted = RepeatedBisection(3).fit(rows)
    assert fitted.labels_[0] == fitted.predict(rows)[0] == -1
    assert rows.nnz == stored


@pytest.mark.parametrize(
    "read", [lambda x: simd.at(x, 1)[0], lambda x: simd.total(simd.load(x, 0, 4))]
)
def test_a_kernel_that_takes_pointers_does_not_compile_for_strides(read):
    assert njit(read)(np.arange(8.0)) in (1, 6)
    with pytest.raises(TypingError, match="not C-ordered"):
        njit(read)(np.arange(8.0)[::2])
