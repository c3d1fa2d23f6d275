"""Exact counts, bounded counts and the chart of quality against k, for every method."""

import numpy as np
import pytest

from explorer.analysis.pipeline import Analysis, analyse, assign_rows
from explorer.analysis.settings import Settings
from explorer.data.read.files import read_table
from explorer.gui.places import sample_path
from tests.made import table_from

COUNTED = ["convex", "bisection", "kmeans", "gmm", "ward"]
TABLES = {
    "noise": lambda rng: rng.normal(size=(40, 3)),
    "ratings": lambda rng: rng.integers(1, 4, size=(200, 2)) + 0.5,
    "mostly one row": lambda rng: rng.normal(size=(300, 2)) * (np.arange(300) < 11)[:, None],
    "long tails": lambda rng: rng.standard_cauchy(size=(60, 2)) ** 3,
    "one in another": lambda rng: rng.normal(size=(60, 1)) * rng.choice([1, 1.5], (60, 1)),
}


@pytest.fixture(scope="module")
def blobs():
    return read_table(sample_path("Five blobs"))


@pytest.mark.parametrize("method", COUNTED)
@pytest.mark.parametrize("kind", TABLES)
def test_k_gives_k_wherever_there_are_so_many_distinct_rows(tmp_path, method, kind):
    values = TABLES[kind](np.random.default_rng(0))
    analysis = Analysis(table := table_from(tmp_path, values))
    distinct = len(np.unique(values.round(5), axis=0))
    for k in (1, 2, 5, 8, distinct // 2, distinct - 1, distinct, distinct + 3):
        result = analysis.start(Settings.of(method=method, k=k)).finished()
        assert result.cluster_count == min(k, distinct) and result.sizes.all()
        assert np.array_equal(assign_rows(result, table)[1], result.fit.labels)


@pytest.mark.parametrize("method", COUNTED)
def test_bounds_keep_a_suggestion_within_them_and_move_one_outside(blobs, method):
    analysis = Analysis(blobs)

    def count(between):
        return analysis.start(Settings.of(method=method, between=between)).finished().cluster_count

    assert count(None) == count((3, 8)) == 5
    for least, most in [(1, 1), (2, 3), (7, 9), (40, 41)]:
        assert least <= count((least, most)) <= most


@pytest.mark.parametrize("method", COUNTED)
def test_bounds_past_the_rows_give_a_cluster_a_row(tmp_path, method):
    table = table_from(tmp_path, np.sqrt(np.arange(2.0, 14)).reshape(6, 2))
    assert analyse(table, Settings.of(method=method, between=(9, 12))).cluster_count == 6


def test_a_count_bounds_and_a_least_gain_give_way_to_each_other():
    values = {"k": 3, "between": (2, 4), "min_gain": 1.5}
    for first in values:
        for last in values:
            earlier = Settings.of(method="bisection", **{first: values[first]})
            spec = earlier.changed(**{last: values[last]}).spec()
            assert [name for name in values if getattr(spec, name)] == [last]


@pytest.mark.parametrize("method", COUNTED)
@pytest.mark.parametrize("k", [None, 2])
def test_the_survey_charts_quality_and_marks_the_suggested_count(blobs, method, k):
    run = Analysis(blobs).start(Settings.of(method=method, k=k))
    run.finished()
    survey = next(survey for survey in run.solver.survey() if survey.counts)
    assert survey.quality_name and survey.best[0][1] == 5
    assert survey.counts[np.argmax(survey.qualities)] == 5
