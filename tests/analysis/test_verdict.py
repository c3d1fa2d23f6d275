"""A result says what it is."""

from dataclasses import replace

import numpy as np
import pytest

from explorer.analysis.explain.summary import as_json, headline, is_settled
from explorer.analysis.methods.registry import METHODS
from explorer.analysis.pipeline import analyse
from explorer.analysis.settings import Settings
from explorer.outputs.frames import cluster_summary
from tests.made import documents, labelled, table_from


def groups(rows=300):
    centres = np.array([[0, 0], [14, 0], [0, 14]])
    return centres[np.arange(rows) % 3] + np.random.default_rng(0).normal(size=(rows, 2))


def related(rows=600, columns=6):
    rng = np.random.default_rng(0)
    return 2 * rng.normal(size=(rows, 1)) + rng.normal(size=(rows, columns))


@pytest.mark.parametrize("method", METHODS)
def test_groups_far_apart_are_natural_by_any_method(tmp_path, method):
    result = analyse(table_from(tmp_path, groups()), Settings.of(method=method))
    assert headline(result).startswith("3 clusters: natural groups, well separated")
    assert as_json(result)["structure"] == "natural"
    assert cluster_summary(result)["structure"].to_list() == ["natural"] * 3


@pytest.mark.parametrize("method", ["bisection", "kmeans"])
@pytest.mark.parametrize("shape", ["uniform", "normal", "exponential"])
@pytest.mark.parametrize("k", [2, 3, 7])
def test_slices_of_one_column_are_not_natural_though_they_score_well(tmp_path, method, shape, k):
    values = getattr(np.random.default_rng(1), shape)(size=(2000, 1))
    settings = Settings.of(method=method, k=k, scale="none")
    summary = as_json(analyse(table_from(tmp_path, values), settings))
    assert summary["silhouette"] > 0.45 and summary["verdict"] == "segments, touching"


def test_related_columns_without_gaps_give_segments_with_a_stability(tmp_path):
    result = analyse(table_from(tmp_path, related()), Settings())
    assert as_json(result)["structure"] == "segments" and "weights certified" in headline(result)
    for share, word in [(0.9, "stable"), (0.8, "fairly stable"), (0.5, "unstable")]:
        changed = replace(result, fit=replace(result.fit, stability=share, silhouette=0.1))
        assert as_json(changed)["verdict"] == f"segments, overlapping, {word}"


def test_noise_is_said_to_have_no_structure_but_one_cluster_asked_for_is_not(tmp_path):
    noise = table_from(tmp_path, np.random.default_rng(0).normal(size=(600, 6)))
    assert headline(analyse(noise, Settings())).startswith("1 cluster: no structure found · ")
    assert headline(analyse(noise, Settings.of(k=4))).startswith("4 clusters: an arbitrary")
    one = analyse(table_from(tmp_path, groups()), Settings.of(method="bisection", k=1))
    assert headline(one).startswith("1 cluster · ") and as_json(one)["structure"] == "none"


def test_weights_from_a_sample_are_final_but_not_certified(tmp_path):
    result = analyse(table_from(tmp_path, related(6000, 10)), Settings())
    assert "weights fitted on a sample" in headline(result) and "certified" not in headline(result)
    assert is_settled(result) and not as_json(result)["certified"]


def test_topics_are_not_called_overlapping(tmp_path):
    result = documents(tmp_path)
    result = replace(result, fit=replace(result.fit, silhouette=0.05))
    assert "overlapping" not in headline(result)


def test_a_glimpse_claims_nothing(tmp_path):
    result = labelled(table_from(tmp_path, groups()), np.arange(300) % 3)
    assert headline(result).startswith("3 clusters") and ":" not in headline(result)
