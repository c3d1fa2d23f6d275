"""Nothing that the user has is lost: inputs, another window's work, or work on a failing disk."""

import errno
import os
from pathlib import Path

import pytest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from explorer.outputs.project import load_project


def names_in(path):
    return sorted(load_project(path).current.names.values())


@pytest.fixture
def two_windows(launch, blobs, tmp_path):
    """Both have one project open, and the first has saved a name since."""
    first, second, path = launch(), launch(), tmp_path / "p.clusters"
    first.open(blobs)
    first.space.saver.write(path)
    first.settle()
    second.open(path)
    for cluster, window in enumerate((first, second)):
        window.session.rename(cluster, f"name {cluster}")
        window.do("Save project")
    return first, second, path


def test_saving_over_a_changed_project_asks_first(two_windows, tmp_path):
    _, second, path = two_windows
    assert "changed on disk" in second.dialog(QMessageBox).text()
    second.answer("Cancel")
    assert second.session.unsaved
    second.do("Save project")
    second.answer("Save as…")
    second.choose_file(tmp_path / "other.clusters")
    assert (names_in(path), names_in(tmp_path / "other.clusters")) == (["name 0"], ["name 1"])


def test_replacing_it_makes_the_other_window_ask_even_as_it_closes(two_windows):
    first, second, path = two_windows
    second.answer("Replace it")
    first.space.saver.save()
    first.window.close()
    first.answer("Cancel")
    assert first.window.isVisible() and names_in(path) == ["name 1"]


def test_a_windows_own_saves_and_a_deleted_project_raise_no_question(opened, tmp_path):
    for name in "abc":
        opened.session.rename(0, name)
        opened.space.saver.write(path := tmp_path / "p.clusters")
    opened.settle()
    assert names_in(path) == ["c"]
    path.unlink()
    opened.do("Save project")
    assert names_in(path) == ["c"]


def pick(app, path):
    """Choose a file as it is named, and say yes to replacing it."""
    dialog = app.dialog(QFileDialog)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    app.choose_file(path)


def test_no_route_replaces_an_input(app, blobs, tmp_path):
    app.open(blobs)
    app.wait(lambda: not app.window.workers.busy())
    app.session.selection.select_clusters([0])
    app.space.saver.write(project := tmp_path / "p.clusters")
    app.settle()
    (new := tmp_path / "new.csv").write_text("x,y\n0.1,0.1\n")
    before = {path: path.read_bytes() for path in (blobs, project, new)}

    def refused(action, *paths):
        app.window.banner.hide()
        action.trigger()
        for path in paths:
            pick(app, path)
        assert app.banner and not QApplication.activeModalWidget(), action.text()
        assert {path: path.read_bytes() for path in before} == before, action.text()

    exports = [a for a in app.action("Selected rows").parent().actions() if a.text()]
    assert len(exports) > 10
    for action in filter(lambda action: action.isEnabled(), exports):
        for target in (blobs, project):
            refused(action, target)
    refused(app.action("Save project as"), blobs)
    for target in before:
        refused(app.action("Assign another file's rows"), new, target)


def test_a_failing_disk_is_told_in_words(opened, tmp_path, monkeypatch):
    real = os.stat

    def stat(path, **options):
        if not isinstance(path, int) and Path(path).is_relative_to(tmp_path):
            raise OSError(errno.EIO, "Input/output error", str(path))
        return real(path, **options)

    exporter, result = opened.space.exporter, opened.result
    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", stat)
        for act in (
            lambda: opened.space.saver.write(tmp_path / "p.clusters"),
            lambda: exporter.write_report(result, tmp_path / "report.html"),
            lambda: exporter.write_plot(opened.space.map.plot, tmp_path / "plot.svg"),
            lambda: opened.window.open(tmp_path / "absent.csv"),
        ):
            opened.window.banner.hide()
            act()
            opened.settle()
            assert opened.banner and "Error" not in opened.banner
    assert opened.result.fit is result.fit


def test_the_user_hears_when_no_copy_can_be_kept_against_a_crash(opened, tmp_path):
    (tmp_path / "state").mkdir(exist_ok=True)
    (tmp_path / "state" / "unsaved").touch()
    opened.session.rename(0, "kept")
    opened.wait(lambda: "save it soon" in opened.banner)
