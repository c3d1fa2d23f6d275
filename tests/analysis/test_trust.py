import numpy as np
import pytest
from sklearn import metrics

from explorer.analysis.explain.trust import class_agreement, silhouettes, stability
from explorer.analysis.pipeline import refit
from explorer.core import silhouette
from tests.made import documents, labelled, segmented, shoppers, table_of


@pytest.mark.parametrize("make", [segmented, documents])
def test_silhouettes_are_in_the_runs_own_metric_and_ready_to_plot(tmp_path, make):
    result = make(tmp_path)
    found, space = silhouettes(result), result.space
    expected = metrics.silhouette_samples(space.points, result.fit.labels, metric=space.metric)
    assert found.values == pytest.approx(expected[found.points], abs=1e-5)
    assert found.mean == pytest.approx(expected.mean(), abs=1e-5) and not found.sampled
    plotted = list(zip(found.labels, -found.values, strict=True))
    assert plotted == sorted(plotted)


def test_a_sampled_silhouette_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(silhouette, "_PAIRS", 40_000)
    labels = np.repeat([0, 1], [900, 60])
    values = np.random.default_rng(0).normal(size=960) * (1 + 3 * labels) + 5 * labels
    result = labelled(table_of(tmp_path / "t.csv", {"a": values}), labels)
    found = silhouettes(result)
    assert found.sampled and "sample" in found.note
    assert found.mean == pytest.approx(metrics.silhouette_score(values[:, None], labels), abs=0.03)


def test_one_cluster_has_no_silhouette(tmp_path):
    found = silhouettes(labelled(shoppers(tmp_path), np.zeros(59)))
    assert np.isnan(found.mean) and "two or more" in found.note


def test_classes_line_up_with_rows_after_one_was_skipped(tmp_path):
    found = class_agreement(labelled(shoppers(tmp_path), np.repeat([0, 1], [29, 30])))
    by_class = dict(zip(found.cross.column_titles, found.cross.counts.T.tolist(), strict=True))
    assert by_class == {"a": [29, 0], "b": [0, 20], "c": [0, 10]}
    assert (found.column, found.rows, found.purity) == ("label", 59, pytest.approx(49 / 59))
    mixed = -(2 / 3 * np.log(2 / 3) + 1 / 3 * np.log(1 / 3)) / np.log(3)
    assert found.entropy == pytest.approx(30 / 59 * mixed)
    assert class_agreement(documents(tmp_path)) is None


def test_real_groups_are_stable_and_an_arbitrary_cut_is_not(tmp_path):
    result = segmented(tmp_path)
    assert stability(result, lambda points: refit(result, points)).cluster_means.tolist() == [1] * 3
    cut = labelled(result.table, np.r_[np.arange(29) % 2, np.repeat([2, 3], [20, 10])])
    found = stability(cut, lambda points: refit(result, points))
    assert found.verdicts == ("unstable", "unstable", "stable", "stable")
    assert stability(result, lambda points: np.full(len(points), -1)).mean == 0
