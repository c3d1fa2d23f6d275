"""Projects, recovery, plots, the report and the command line."""

import csv
import os
import shlex
import shutil
from xml.etree import ElementTree

import pytest
from PySide6.QtGui import QGuiApplication, QImage

from explorer.cli import main
from explorer.data.options import Role


def clusters_in(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [int(row["cluster"] or 0) - 1 for row in csv.DictReader(file)]


def copied_words():
    """Split as the shell would. To PowerShell, a backslash is a letter like any other."""
    words = shlex.shlex(QGuiApplication.clipboard().text(), posix=True)
    words.whitespace_split, words.commenters = True, ""
    words.escape = "" if os.name == "nt" else "\\"
    return list(words)[1:]


def test_closing_asks_and_the_project_opens_without_its_source(launch, blobs, tmp_path):
    first = launch()
    first.open(blobs)
    first.session.rename(0, "常連")
    first.do("Pin this run")
    first.window.close()
    first.answer("Cancel")
    assert first.window.isVisible()
    first.window.close()
    first.answer("Save")
    first.choose_file(tmp_path / "work")
    assert not first.window.isVisible()
    blobs.unlink()

    second = launch()
    second.open(tmp_path / "work.clusters")
    assert second.result.row_labels.tolist() == first.result.row_labels.tolist()
    assert (second.result.title(0), len(second.session.pins)) == ("常連", 1)
    second.session.set_width(0.12)
    second.settle()
    assert second.result.title(0) == "常連"
    assert not second.session.unsaved


def test_names_survive_a_crash(launch, blobs, tmp_path):
    first, folder = launch(), tmp_path / "state" / "unsaved"
    first.open(blobs)
    first.session.rename(1, "kept")
    first.wait(lambda: list(folder.glob("[!.]*.clusters")))
    assert not launch().banner  # that copy's window is alive
    shutil.copy(next(folder.glob("[!.]*.clusters")), folder / "left.clusters")

    (folder / ".cut-short.part.clusters").write_bytes(b"PK")
    second = launch()
    second.open(blobs)
    assert "not saved" in second.banner
    second.window.banner.remedy_button.click()
    second.settle()
    assert second.result.title(1) == "kept"
    assert second.session.unsaved and not second.space.recovery.orphans()


def test_plots_are_written_on_white_in_each_format(opened, tmp_path):
    opened.do("Dark")
    for kind in ("PNG", "SVG", "PDF"):
        opened.do(f"Plot as {kind}")
        opened.choose_file(tmp_path / "plot")
    assert QImage(str(tmp_path / "plot.png")).pixelColor(1, 1).name() == "#ffffff"
    assert len(ElementTree.parse(tmp_path / "plot.svg").findall(".//{*}circle")) >= 400
    assert (tmp_path / "plot.pdf").read_bytes().startswith(b"%PDF")
    assert opened.space.map.plot.paper.lightness() < 60
    opened.do("Copy plot")
    assert QGuiApplication.clipboard().image().width() > 1000


def test_the_report_has_names_and_pictures(opened, tmp_path):
    opened.session.rename(0, "Big spenders")
    opened.do("Report (HTML)")
    opened.choose_file(tmp_path / "report.html")
    opened.wait((tmp_path / "report.html").exists)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Big spenders" in page and page.count("data:image/png") >= 2


@pytest.mark.parametrize(
    "changes", [{"s": 0.04, "refine": False}, {"method": "bisection", "k": 7, "seed": 3}]
)
def test_the_copied_command_gives_the_same_labels(opened, tmp_path, monkeypatch, changes):
    opened.space.columns.set_role([3], Role.IGNORED)
    opened.session.change(scale="robust", missing="impute")
    opened.settle()
    opened.session.selection.select_clusters([0, 2])
    opened.do("Cluster inside the selection")
    opened.session.change(**changes)
    opened.settle()
    opened.do("Copy as command")
    monkeypatch.chdir(tmp_path)
    assert main(copied_words()) == 0
    assert clusters_in(tmp_path / "clusters.csv") == opened.result.row_labels.tolist()


def test_new_rows_are_assigned_with_the_runs_scaling(opened, tmp_path):
    opened.session.change(scale="standard")
    opened.settle()
    (tmp_path / "new.csv").write_text("y,x\n2.01,0.5\n0.02,1.01\n")
    opened.do("Assign another file's rows")
    opened.choose_file(tmp_path / "new.csv")
    opened.choose_file(tmp_path / "assigned.csv")
    assert clusters_in(tmp_path / "assigned.csv") == [4, 1]


def test_what_was_assumed_about_new_rows_is_told(opened, tmp_path):
    (tmp_path / "new.csv").write_text("name,x,y\n東京,0.5,2\n大阪,1,0\n", "cp932")
    opened.do("assign")
    opened.choose_file(tmp_path / "new.csv")
    opened.choose_file(tmp_path / "assigned.csv")
    assert "東京" in opened.banner


def test_a_command_copied_from_a_project_ignores_its_saved_width(opened, tmp_path, monkeypatch):
    opened.session.set_width(3.0)
    opened.settle()
    opened.space.saver.write(tmp_path / "p.clusters")
    opened.settle()
    opened.open(tmp_path / "p.clusters")
    opened.do("Choose automatically")
    opened.do("Copy as command")
    monkeypatch.chdir(tmp_path)
    assert main(copied_words()) == 0
    assert max(clusters_in(tmp_path / "clusters.csv")) == 4


def test_cancelling_a_run_and_closing_both_let_an_export_finish(opened, tmp_path):
    opened.space.exporter.write_report(opened.result, tmp_path / "report.html")
    opened.session.set_width(0.02)
    opened.window.workers.cancel_shown()
    opened.window.close()
    opened.wait(lambda: not opened.window.isVisible())
    assert (tmp_path / "report.html").exists()


def test_the_window_stays_open_to_tell_of_a_failed_write(opened, tmp_path):
    opened.space.saver.write(tmp_path / "absent" / "p.clusters")
    opened.window.close()
    opened.settle()
    assert opened.window.isVisible() and "p.clusters" in opened.banner
