"""What must not change the clusters, through the whole pipeline with its defaults."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from explorer.analysis.pipeline import analyse, assign_rows
from explorer.analysis.settings import Settings
from explorer.data.read.files import read_like
from tests.made import table_from, table_of


def named(values):
    return {f"v{j}": each for j, each in enumerate(values.round(4).T)}


def lognormal(rng):
    return named(np.exp(rng.normal(size=(5000, 1)) + rng.normal(size=(5000, 4))))


def mixed(rng):
    group = rng.integers(3, size=700)

    def mostly(*values):
        return np.array(values)[np.where(rng.random(700) < 0.8, group, rng.integers(3, size=700))]

    columns = {
        "age": (30 + 12 * group + 6 * rng.normal(size=700)).round().astype(int),
        "spend": np.exp(5 + group + rng.normal(size=700)).round(2),
        "rating": mostly(1, 3, 5),
        "member": mostly(0, 1, 1),
        "plan": mostly("basic", "plus", "team"),
        "region": mostly("north", "south", "south"),
        "paper": mostly("yes", "yes", "no"),
    }
    return {
        name: np.where(rng.random(700) < 0.04, "", v.astype(str)) for name, v in columns.items()
    }


def wide(rng):
    return named(rng.normal(size=(900, 4)) @ rng.normal(size=(4, 30)) + rng.normal(size=(900, 30)))


@pytest.mark.parametrize("k", [None, 5])
@pytest.mark.parametrize("make", [lognormal, mixed, wide])
def test_the_order_of_rows_and_columns_changes_nothing(tmp_path, make, k):
    columns = make(rng := np.random.default_rng(0))
    result = analyse(table_of(tmp_path / "a.csv", columns), Settings.of(k=k))
    assert result.cluster_count > 1
    for _ in range(2):
        order = rng.permutation(result.table.row_count)
        shuffled = {name: columns[name][order] for name in rng.permutation(list(columns))}
        again = analyse(table_of(tmp_path / "b.csv", shuffled), Settings.of(k=k))
        assert adjusted_rand_score(result.row_labels[order], again.row_labels) == 1
        assert again.fit.structure == result.fit.structure


@pytest.mark.parametrize("k", [None, 5])
@pytest.mark.parametrize("make", [lognormal, mixed, wide])
def test_any_subset_of_the_rows_is_assigned_its_own_labels(tmp_path, make, k):
    columns = make(rng := np.random.default_rng(1))
    result = analyse(table_of(tmp_path / "a.csv", columns), Settings.of(k=k))
    assert (result.row_labels >= 0).all()
    subsets = [rng.choice(result.table.row_count, size) for size in (1, 1, 2, 3, 10, 200)]
    # Rows with a gap in one column make a file in which that column is empty.
    subsets += [np.flatnonzero(each == "") for each in columns.values() if each.dtype.kind == "U"]
    for rows in subsets:
        table_of(tmp_path / "b.csv", {name: each[rows] for name, each in columns.items()})
        labels = assign_rows(result, read_like(tmp_path / "b.csv", result.table))[1]
        assert np.array_equal(labels, result.row_labels[rows])


def test_one_far_cell_harms_nothing(tmp_path):
    rng, group = np.random.default_rng(0), np.arange(600) % 5
    values = 1.5 * rng.normal(size=(5, 50))[group] + rng.normal(size=(600, 50))
    values[17, 3] = 9999999999
    result = analyse(table_from(tmp_path, values), Settings())
    assert adjusted_rand_score(group, result.row_labels) == 1
    assert result.fit.structure == "natural"
