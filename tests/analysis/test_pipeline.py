import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.analysis import history
from explorer.analysis.command import parse_rows, spell_rows
from explorer.analysis.explain.summary import certainty
from explorer.analysis.history import History, Step
from explorer.analysis.methods.registry import METHODS
from explorer.analysis.pipeline import Analysis, analyse
from explorer.analysis.settings import Settings
from explorer.data.read.files import read_table
from explorer.gui.places import sample_path
from explorer.monitor import Cancelled, finish, watched
from tests.made import with_fit


@pytest.fixture(scope="module")
def table():
    return read_table(sample_path("Five blobs"))


def test_where_the_slider_came_from_does_not_change_the_answer(table):
    fresh = analyse(table, Settings.of(s=0.05))
    for earlier in (0.005, 0.04, 2.0):
        analysis = Analysis(table)
        finish(analysis.start(Settings.of(s=earlier)).steps(live=True))
        fit = finish(analysis.start(Settings.of(s=0.05)).steps(live=True))
        assert fit.criterion == pytest.approx(fresh.fit.criterion, abs=2e-6)
        assert np.array_equal(fit.labels, fresh.fit.labels)


def test_a_solved_width_is_not_solved_again(table):
    analysis = Analysis(table)
    for s in (0.05, 0.1):
        finish(analysis.start(Settings.of(s=s)).steps())
    assert list(analysis.start(Settings.of(s=0.05)).steps()) == []


@pytest.mark.parametrize("settings", [Settings(), Settings.of(method="bisection", k=9)])
@pytest.mark.parametrize("patience", [1, 4, 12])
def test_a_cancelled_run_leaves_the_next_one_right(table, settings, patience):
    analysis, calls = Analysis(table), iter(range(patience))

    def impatient(*_):
        if next(calls, None) is None:
            raise Cancelled

    with pytest.raises(Cancelled), watched(impatient):
        for _ in analysis.start(settings).steps(live=True):
            impatient()
    fit = finish(analysis.start(settings).steps())
    assert np.array_equal(fit.labels, analyse(table, settings).fit.labels)


def test_the_composite_criterion_is_the_sum_of_cosines_to_the_centroids(table):
    result = analyse(table, Settings.of(s=0.06), whole_history=True)
    units = result.space.points / np.linalg.norm(result.space.points, axis=1, keepdims=True)
    total = 0
    for cluster in range(result.cluster_count):
        members = units[result.fit.labels == cluster]
        total += (members @ members.mean(axis=0)).sum() / np.linalg.norm(members.mean(axis=0))
    assert result.history[history.COMPOSITE][-1] == pytest.approx(total)
    assert np.isfinite(result.history[history.COMPOSITE]).all()


@pytest.mark.parametrize("exemplars", [3, 50_000])
def test_the_history_is_bounded_and_keeps_its_ends(exemplars):
    record, points, weights = History(), np.arange(exemplars), np.ones(exemplars)
    for iteration in range(3001):
        record.add(Step({history.CRITERION: iteration}, None, points, weights))
    recording = record.recording()
    kept = [frame.iteration for frame in recording.frames]
    assert len(kept) <= history.MOST_FRAMES
    assert sum(frame.step.size for frame in recording.frames) <= history.MOST_BYTES
    assert (kept[0], kept[-1]) == (0, 3000) and max(np.diff(kept)) < 200
    assert recording.columns[history.CRITERION].tolist() == list(range(3001))


@given(st.sets(st.integers(0, 40), min_size=1))
def test_rows_survive_being_spelled(rows):
    assert parse_rows(spell_rows(np.array(sorted(rows))), 41).tolist() == sorted(rows)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_the_sliders_range_without_running(table, method):
    survey = next(Analysis(table).start(Settings.of(method=method)).solver.survey())
    assert 0 < survey.low < survey.high


@pytest.mark.parametrize(("gap", "bound"), [(1.4e-7, "2e-7"), (1e-6, "1e-6"), (0.0, "1e-12")])
def test_the_certified_bound_is_never_below_the_gap(table, gap, bound):
    result = with_fit(analyse(table, Settings.of(s=0.05)), gap=gap)
    assert certainty(result) == f"weights certified to {bound}"
