"""Awkward tables: the count stays exact, and nothing warns or runs for ever."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

from explorer import ConvexClustering
from explorer.core.convex.clusterer import ConvexClusterer
from explorer.core.convex.labels import parts
from explorer.core.convex.labels.segments import Divider

pytestmark = pytest.mark.filterwarnings("error")


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


HALVES = (np.arange(200) % 2)[:, None]
PAIR = noise(200, 2) + 8 * HALVES


def three_rare_rows():
    points = np.zeros((50_000, 4))
    points[::2, 0], points[:3, 1:] = 1, np.eye(3)
    return points


EXACT = {
    "a faint column": (np.c_[HALVES, 1e-12 * noise(200)], 30),
    "rare rows in columns of their own": (three_rare_rows(), 5),
    "groups very far apart": (noise(200, 8) + 1e9 * HALVES, 200),
    "a very far row": (np.r_[PAIR, [[1e140, 0]]], 201),
    "a very far row below": (np.r_[PAIR, [[-1e100, 0]]], 30),
    "the largest values": (4e149 * np.sign(noise(100, 8)), 3),
    "values whose squares are 0": (1e-200 * PAIR, 3),
}


@pytest.mark.parametrize("name", EXACT)
def test_the_count_is_exact(name):
    points, k = EXACT[name]
    model = ConvexClustering(n_clusters=k).fit(points)
    assert len(np.unique(model.labels_)) == model.n_clusters_ == k
    assert (model.predict(points) == model.labels_).all()


def test_equal_rows_of_a_reduced_table_stay_together():
    points = np.tile(noise(7, 30), (33, 1))
    labels = ConvexClustering(n_clusters=20).fit_predict(points)
    assert labels.tolist() == np.tile(labels[:7], 33).tolist()
    assert labels.max() == 6


def test_the_search_ends_where_no_width_spans_the_rows():
    points = np.repeat([[-9e149] * 3, [0] * 3, [9e149] * 3], 20, axis=0)
    for refine in (True, False):
        assert ConvexClustering(refine=refine).fit(points).n_clusters_ == 3


def test_sets_of_rows_with_the_same_sums_get_their_own_planes():
    # Rows 0, 4 and 5 have the sum, and the sum of squares, of rows 1, 2 and 6.
    points = np.array([[0.0], [10], [11], [30], [1], [5], [15]])
    planes = Divider(points).planes(np.array([0, 1, 1, 2, 0, 0, 1]), 5, 0)
    assert sorted(planes[:, 1] / planes[:, 2]) == pytest.approx([3, 13])


def test_small_and_large_tables_share_a_kernel():
    for rows in (40, 200):
        ConvexClustering().fit(PAIR[:rows])
    assert len(parts._merge.signatures) == 1


def categories(levels, seed=0):
    rng = np.random.default_rng(seed)
    columns = [np.eye(count)[rng.integers(count, size=1000)] for count in levels]
    return np.hstack([block[:, 1:] if block.shape[1] == 2 else block for block in columns])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("levels", [(2, 2), (2, 2, 2), (3, 2), (3, 3), (3, 4, 3, 2), (5, 5, 5)])
def test_unrelated_categories_are_noise(levels, seed):
    model = ConvexClustering().fit(categories(levels, seed))
    assert (model.n_clusters_, model.structure_) == (1, "none")


def test_one_category_or_two_that_agree_are_kinds():
    one = categories([4])
    for points in (one, np.c_[one, one]):
        model = ConvexClustering().fit(points)
        assert (model.n_clusters_, model.structure_) == (4, "natural")


@pytest.mark.parametrize(("cells", "value"), [(1, 1e12), (1, 1e100), (10, 1e4)])
def test_far_cells_do_not_take_the_components(cells, value):
    truth = np.arange(600) % 4
    points = noise(600, 30) + 1.5 * noise(604, 30)[600 + truth]
    points[range(cells), range(cells)] = value
    labels = ConvexClustering().fit_predict(points)
    assert adjusted_rand_score(truth[cells:], labels[cells:]) > 0.99


def test_widths_are_sought_in_no_more_columns_than_rows():
    points = noise(40, 500)
    clusterer = ConvexClusterer(points)
    sought = clusterer.search.problem.points
    assert sought.shape == (40, 40)
    np.testing.assert_allclose(pdist(sought), pdist(points[clusterer.sample.drawn]))


def test_bounds_that_cannot_be_met_are_reported(caplog):
    assert ConvexClustering(between=np.array([5, 8])).fit(PAIR[:3]).n_clusters_ == 3
    assert "only 3 rows are distinct" in caplog.text


@pytest.mark.parametrize("bounds", [3, (3,), (2, 3, 4), "38"])
def test_bounds_are_a_pair(bounds):
    with pytest.raises(ValueError, match="least, most"):
        ConvexClustering(between=bounds).fit(PAIR)
