from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from explorer.analysis.explain import compare as module
from explorer.analysis.explain.compare import compare, inherit_identities
from explorer.analysis.settings import Subset
from tests.made import labelled, table_of


@pytest.fixture
def run(tmp_path):
    def make(labels, rows=None, count=8):
        table = table_of(tmp_path / "t.csv", {"a": np.sqrt(np.arange(count))})
        return labelled(table, labels, within=rows and Subset("part", np.array(rows)))

    return make


def test_renumbering_moves_no_row(run):
    first, second = [0, 0, 0, 0, 1, 1, 1, -1], [1, 1, 1, 0, 0, 0, 0, 0]
    found = compare(run(first), run(second))
    assert found.matching.tolist() == [1, 0] and found.moved.tolist() == [3]
    assert (found.shared, found.only_first.tolist(), found.only_second.tolist()) == (7, [], [7])
    assert found.cross.counts.tolist() == [[1, 3], [3, 0]]
    assert found.ari == pytest.approx(adjusted_rand_score(first[:7], second[:7]))


def test_runs_on_different_rows_share_nothing(run):
    found = compare(run([0, 0], [0, 1]), run([0, 1], [5, 6]))
    assert found.shared == len(found.moved) == 0 and np.isnan(found.ari)


def test_a_huge_cross_table_sums_its_tail(run):
    found = compare(run(np.arange(300), count=300), run(np.arange(300) // 100, count=300))
    assert found.cross.row_titles[-1] == "100 others"
    assert found.cross.counts[-1].tolist() == [0, 0, 100]


def test_identities_follow_rows_and_new_clusters_take_the_lowest_free(run):
    before = replace(run([0, 0, 0, 0, 0, 1, 1, 1]), identities=(5, 0))
    after = run([1, 1, 1, 2, 2, 0, 0, 0])
    assert inherit_identities(before, after) == (0, 5, 1)
    assert inherit_identities(before, after, reserved={0, 1, 2}) == (0, 5, 3)
    assert inherit_identities(None, after, reserved={1}) == (0, 2, 3)
    assert inherit_identities(before, run([0, 0, 1], [1, 2, 6])) == (5, 0)


def test_a_sample_finds_small_clusters_in_a_file_that_repeats_a_pattern(run, monkeypatch):
    monkeypatch.setattr(module, "_IDENTITY_SAMPLE", 100)
    labels = np.arange(2_000) % 4
    labels[777] = 4
    assert inherit_identities(run(labels, count=2_000), run(4 - labels, count=2_000)) == (
        4,
        3,
        2,
        1,
        0,
    )
