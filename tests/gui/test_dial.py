"""The count, its bounds and badges, and the slider's track."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from explorer.analysis import history
from explorer.analysis.methods.base import Survey
from explorer.gui.plots.track import Track

COUNTED = ["convex", "bisection", "kmeans", "gmm", "ward"]


def surveyed(app):
    app.settle()
    app.wait(lambda: not app.window.workers.busy())
    return app.space.dial


def click(app, plot, scene_place):
    place = plot.mapFromScene(scene_place)
    app.qtbot.mouseClick(plot.viewport(), Qt.MouseButton.LeftButton, pos=place)
    surveyed(app)


def click_value(app, plot, value):
    place = QPointF(plot.track.share(value), plot.view.viewRect().center().y())
    click(app, plot, plot.view.mapViewToScene(place))


def enter(app, box, text):
    box.selectAll()
    app.qtbot.keyClick(box, Qt.Key.Key_Delete)
    app.qtbot.keyClicks(box, text)
    app.qtbot.keyClick(box, Qt.Key.Key_Return)
    surveyed(app)


def asked(app):
    return tuple(map(app.session.value, ("s", "k", "between")))


@pytest.mark.parametrize("method", COUNTED)
def test_a_badge_gives_its_count_and_the_first_is_automatic(opened, method):
    opened.session.change(method=method, k=9)
    plot = surveyed(opened).counts
    suggested = list(plot.suggested)
    assert len(suggested) > 1 and len(plot.curve) > 5
    for rank, count in reversed(list(enumerate(suggested))):
        click(opened, plot, plot.view.mapToScene(plot.badges()[rank].center()))
        assert opened.result.cluster_count == plot.value == count
        assert opened.session.automatic == (rank == 0)
        assert plot.suggested == suggested
    opened.do("Next suggested count")
    assert opened.result.cluster_count == suggested[1]
    click_value(opened, plot, 9)
    assert opened.result.cluster_count == plot.value == 9


def test_a_count_keeps_the_width_and_a_drag_releases_the_count(opened):
    dial = surveyed(opened)
    enter(opened, dial.width_box, "0.1")
    enter(opened, dial.count_box, "7")
    assert asked(opened) == (0.1, 7, None)
    assert (opened.result.fit.convex.s, opened.result.cluster_count) == (0.1, 7)
    opened.do("Fewer clusters")
    assert asked(opened) == (0.1, 6, None)
    dial.auto.click()
    assert asked(opened) == (None, None, None)
    enter(opened, dial.count_box, "7")
    dial.slider.setValue(1000)
    opened.settle()
    assert opened.session.value("k") is None
    assert opened.result.cluster_count == dial.count_box.value() == 1


def test_leaving_auto_changes_no_label(opened):
    labels = opened.result.fit.labels
    opened.space.dial.auto.click()
    opened.settle()
    assert asked(opened) == (None, 5, None)
    assert (opened.result.fit.labels == labels).all()


def test_another_count_keeps_the_convergence(opened):
    surveyed(opened)
    before = opened.result.history
    enter(opened, opened.space.dial.count_box, "8")
    after = opened.result.history
    assert len(before[history.CRITERION]) > 1
    assert (after[history.CRITERION] == before[history.CRITERION]).all()
    assert after[history.COMPOSITE][-1] > before[history.COMPOSITE][-1]


@pytest.mark.parametrize("method", COUNTED)
def test_the_count_can_be_bounded(opened, method):
    opened.session.change(method=method, k=2)
    dial = surveyed(opened)
    enter(opened, dial.bounds_box, "7 to 9")
    assert 7 <= opened.result.cluster_count <= 9 and dial.auto.isChecked()
    opened.do("Choose automatically")
    assert asked(opened) == (None, None, (7, 9))
    enter(opened, dial.bounds_box, "")
    assert opened.result.cluster_count == dial.counts.suggested[0]


def test_bounds_are_read_in_either_order_and_others_are_refused(opened):
    box = opened.space.dial.bounds_box
    for text in ("4-3", "many", "38", "0-4", "2.5", "1-2-3", "1-" + "9" * 30):
        enter(opened, box, text)
        assert (opened.session.value("between"), box.text()) == ((3, 4), "3-4")


def test_the_chart_and_the_slider_agree_on_a_width(opened):
    dial = surveyed(opened)
    click_value(opened, dial.widths, dial.track.value(0.3))
    assert abs(dial.slider.value() - 300) < 12
    axis = dial.widths.axes["bottom"]
    ((_, shares),) = axis.tickValues(0, 1, 370)
    labels = [float(text) for text in axis.tickStrings(shares, 1, 1)]
    assert len(labels) > 3
    assert [dial.track.share(label) for label in labels] == pytest.approx(shares)


def test_the_track_holds_still_under_the_hand(opened):
    dial, survey = surveyed(opened), opened.clustering.survey
    dial.slider.setSliderDown(True)
    track = dial.track
    opened.clustering.survey = replace(survey, high=100 * survey.high)
    opened.clustering.survey_changed.emit()
    assert dial.track is dial.widths.track is track
    dial.slider.setSliderDown(False)
    assert dial.track.value(1) == pytest.approx(100 * survey.high)


@pytest.mark.parametrize("method", ["convex", "kmeans"])
def test_every_key_press_moves_the_slider(opened, method):
    opened.session.change(method=method)
    dial = surveyed(opened)
    values = [dial.value]
    for _ in range(4):
        opened.qtbot.keyClick(dial.slider, Qt.Key.Key_Left)
        values.append(dial.value)
    assert (np.diff(values) < 0).all()


def test_the_slider_outlives_a_change_of_method_that_is_undone_at_once(opened):
    dial = surveyed(opened)
    opened.session.change(method="kmeans")
    assert not dial.slider.isEnabled() and not dial.counts.suggested
    opened.session.undo()
    assert surveyed(opened).slider.isEnabled() and dial.counts.suggested[0] == 5


def test_the_track_is_spent_where_the_count_changes():
    widths, counts = (0.001, 0.01, 0.1, 0.2, 0.4, 1, 100), (2000, 900, 30, 8, 3, 1, 1)
    track = Track.of_widths(Survey(0.001, 100, widths, counts))
    assert track.share(1) - track.share(0.1) > 0.7  # a fifth of a plain logarithmic track
    shares = np.linspace(0, 1, 50)
    assert [track.share(track.value(share)) for share in shares] == pytest.approx(shares)
    leap = Track.of_widths(Survey(0.1, 50, (0.1, 0.7, 0.72, 50), (2000, 520, 1, 1)))
    assert leap.share(0.7) < 0.15 and leap.share(0.72) > 0.85
    assert Track.of_widths(Survey(0.1, 10)).value(0.5) == pytest.approx(1)


def test_weights_of_a_sample_say_so_and_can_be_certified(app, tmp_path):
    random = np.random.default_rng(0)
    rows = 9 * random.normal(size=(3, 8))[np.arange(6000) % 3] + random.normal(size=(6000, 8))
    np.savetxt(path := tmp_path / "large.tsv", rows)
    app.open(path)
    app.session.change(reduce=0)
    app.settle()
    status, labels = app.space.status, app.result.fit.labels
    assert "on a sample" in status.headline.text() and "preview" not in status.headline.text()
    assert status.certify.isVisible()
    status.certify.click()
    app.settle()
    assert "certified" in status.headline.text() and not status.certify.isVisible()
    assert (app.result.fit.labels == labels).all()
