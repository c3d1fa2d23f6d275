"""A model survives its saved form, and refuses arrays that do not fit together."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from explorer.core.bisection.bisector import Bisector
from explorer.core.convex.clusterer import ConvexClusterer
from explorer.core.rivals import RIVALS, fit_rival
from explorer.monitor import finish

POINTS = np.random.default_rng(0).normal(size=(150, 4)) + 9 * np.eye(4)[np.arange(150) % 3]


def fitted(kind):
    if kind in RIVALS:
        return fit_rival(kind, POINTS, 3)
    if kind in ("round", "refined"):
        clusterer = ConvexClusterer(POINTS, refine=kind == "refined")
        return clusterer.partition(finish(clusterer.problem.solve(2.0)))
    rows = csr_array(POINTS) if kind == "sparse" else POINTS
    return finish(Bisector(rows, metric="cosine" if kind == "sparse" else "euclidean").run(3))


@pytest.fixture(scope="module", params=[*RIVALS, "round", "refined", "dense", "sparse"])
def found(request):
    return fitted(request.param)


def test_a_saved_model_assigns_as_it_was_fitted(found):
    arrays = {name: np.array(values, order="F") for name, values in found.model.arrays().items()}
    for values in arrays.values():
        values.flags.writeable = False
    model = type(found.model).from_arrays(arrays)
    assert type(model) is type(found.model)
    assert model.shape == (3, 4)
    labels, membership = model.assign(np.asfortranarray(POINTS))
    assert (labels == found.labels).all()
    assert membership == pytest.approx(found.membership)


def test_rows_of_another_width_are_refused(found):
    for width in (1, 3, 5):
        with pytest.raises(ValueError, match=r"shape|columns"):
            found.model.assign(np.ones((7, width)))


def damaged(values):
    yield values[None]
    if not values.size:
        return
    for axis in range(values.ndim):
        yield np.delete(values, 0, axis)
    for wrong in (np.nan, np.inf) if values.dtype.kind == "f" else (-2, 2**32 + 1, 0.5):
        changed = values.astype(type(wrong))
        changed.flat[-1] = wrong
        yield changed


def test_damage_to_any_array_is_refused_or_shows_in_the_shape(found):
    arrays = found.model.arrays()
    for name, values in arrays.items():
        for changed in damaged(values):
            try:
                model = type(found.model).from_arrays({**arrays, name: changed})
            except ValueError:
                continue
            assert model.shape != found.model.shape, name
