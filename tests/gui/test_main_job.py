"""Open, watch, drag, export."""

import csv

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QColor, QDropEvent, QGuiApplication, QImage

from explorer.gui.files.recent import recent_files
from explorer.gui.places import SAMPLES
from explorer.palette import colour


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def pixels_near(widget, shade):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBX8888)
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(-1, 4)[:, :3].astype(int)
    return int((np.abs(pixels - QColor(shade).getRgb()[:3]).max(axis=1) < 16).sum())


def test_opening_a_file_shows_its_clusters(opened, blobs):
    assert opened.result.sizes.tolist() == [120, 100, 80, 60, 40]
    status = opened.space.status.headline.text()
    assert "5 clusters" in status and "certified" in status and "1 row skipped" in status
    assert opened.space.clusters.model().rowCount() == 5
    for identity in opened.result.identities:
        assert pixels_near(opened.space.map.plot, colour(identity)) > 60
    assert recent_files() == [blobs.resolve()]


@pytest.mark.parametrize("title", SAMPLES)
def test_each_sample_shows_the_groups_it_was_made_with(app, title):
    app.do(title)
    assert app.result.cluster_count == (5 if title == "Five blobs" else 4)


def test_a_drop_and_a_paste_open_tables(app, blobs):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(blobs))])
    keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    app.window.dropEvent(QDropEvent(QPointF(9, 9), Qt.DropAction.CopyAction, data, *keys))
    app.settle()
    assert app.result.cluster_count == 5
    QGuiApplication.clipboard().setText("身長\t体重\n170.5\t60\n165.1\t55\n180.2\t76\n")
    app.do("Paste cells")
    assert list(app.result.features.names) == ["身長", "体重"]


def test_a_drag_ends_on_the_last_width_and_undoes_as_one(opened):
    slider, first = opened.space.dial.slider, opened.result
    slider.setSliderDown(True)
    held = opened.space.dial.track  # the survey may redraw the track once the hand lets go
    for position in range(slider.value(), 200, -25):
        slider.setSliderPosition(position)
        opened.qtbot.wait(2)
    slider.setSliderDown(False)
    opened.settle()
    assert opened.result.fit.convex.s == opened.session.value("s") < first.fit.convex.s
    s, steps = opened.session.value("s"), slider.maximum()
    assert abs(round(steps * held.share(s)) - position) <= 1
    assert abs(round(steps * opened.space.dial.track.share(s)) - slider.value()) <= 1
    assert opened.result.cluster_count > 5
    opened.do("Undo")
    assert opened.session.value("s") is None
    assert opened.result.identities == first.identities
    assert not opened.session.can_undo


def test_a_stale_result_never_shows(opened):
    seen = []
    for s in (0.01, 0.02, 0.3, 0.015, 0.2):
        opened.session.set_width(s)
    opened.clustering.changed.connect(lambda: seen.append(opened.result.fit.convex.s))
    opened.settle()
    assert set(seen) == {0.2}


def test_clusters_keep_their_colours_after_a_trip_to_both_ends(opened):
    first = opened.result
    for s in (0.005, 5.0, first.fit.convex.s * 1.05):
        opened.session.set_width(s)
        opened.settle()
    assert opened.result.identities == first.identities


@pytest.mark.parametrize(
    ("typed", "s"), [("0.2", 0.2), ("０．１５", 0.15), ("0,125", 0.125), ("-1", None)]
)
def test_a_typed_width(opened, typed, s):
    box = opened.space.dial.width_box
    box.selectAll()
    box.insert(typed)
    opened.qtbot.keyClick(box, Qt.Key.Key_Return)
    opened.settle()
    assert opened.session.value("s") == s


def test_playback_moves_the_scatter_through_em(opened):
    opened.session.change(solver="em", s=0.1, max_iter=40)
    opened.settle()
    opened.do("First iteration")
    shown = opened.space.map.plot.content.result
    assert shown.fit.convex.weights == pytest.approx(np.full(400, 1 / 400))
    opened.do("Step forward")
    assert opened.space.map.plot.content.result.fit.criterion > shown.fit.criterion
    assert opened.space.transport.position.text() == "iteration 1 of 40"
    opened.space.transport.scrubber.setValue(38)
    opened.do("Play or pause")
    opened.wait(lambda: opened.clustering.settled)
    assert opened.space.map.plot.content.result.fit is opened.result.fit


def test_cancel_leaves_controls_that_match_the_picture(opened):
    first = opened.result
    opened.session.change(solver="em", s=0.01, tol=0, max_iter=10**6)
    opened.do("Cancel")
    assert opened.result.fit is first.fit
    assert opened.session.value("solver") == "newton"
    opened.session.change(solver="em", s=0.01, tol=0, max_iter=10**6)
    opened.wait(lambda: opened.result.fit.convex.s == 0.01)
    opened.do("Cancel")
    assert opened.space.status.headline.text().startswith("Stopped")


def test_the_export_holds_every_row_in_place(opened, blobs, tmp_path):
    opened.do("Rows with their clusters (CSV)")
    opened.choose_file(tmp_path / "out")
    rows = rows_of(tmp_path / "out.csv")
    assert [{key: row[key] for key in ("name", "x", "y", "label")} for row in rows] == rows_of(
        blobs
    )
    assert [row["cluster"] for row in rows] == [str(int(r["label"][-1]) + 1) for r in rows[:-1]] + [
        ""
    ]


def test_the_history_has_both_criteria_at_every_iteration(opened, tmp_path):
    opened.wait(lambda: not opened.window.workers.busy())
    opened.do("Iteration history (CSV)")
    opened.choose_file(tmp_path / "history.csv")
    rows = rows_of(tmp_path / "history.csv")
    assert all(float(row["composite_criterion"]) > 0 for row in rows)
    assert float(rows[-1]["criterion"]) == pytest.approx(opened.result.fit.criterion)


@pytest.mark.parametrize("content", [b"", bytes(range(256)) * 9, b"a,b\nx,y\nx,z\nw,y\n"])
def test_a_bad_file_is_explained_and_the_open_data_stays(opened, tmp_path, content):
    before, bad = opened.result, tmp_path / "bad.csv"
    bad.write_bytes(content)
    opened.open(bad)
    assert "bad.csv" in opened.banner
    assert opened.result.fit is before.fit


def test_a_failure_in_the_worker_names_the_log_and_the_work_goes_on(opened, monkeypatch, caplog):
    def exhausted(*_arguments, **_options):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr("explorer.core.convex.clusterer.by_tree", exhausted)
        opened.session.set_width(0.3)
        opened.settle()
    message = opened.space.scope.message.text()
    assert "memory" in message and "explorer.log" in message
    assert len(caplog.records) == 1
    caplog.clear()
    opened.do("Undo")
    assert opened.result.cluster_count == 5


def test_more_clusters_goes_to_the_next_count(opened):
    opened.wait(lambda: not opened.window.workers.busy())
    opened.do("More clusters")
    assert opened.result.cluster_count == 6
