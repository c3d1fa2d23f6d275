import csv
import json
import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from explorer.cli import main
from explorer.gui.places import sample_path

BLOBS, REVIEWS = str(sample_path("Five blobs")), str(sample_path("Short reviews"))


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def summary(*words):
        assert main(["run", *words, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return summary


def column(path, name):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [row[name] for row in csv.DictReader(file)]


def test_the_summary_matches_a_naive_computation(run, tmp_path):
    summary = run(BLOBS, "-s", "0.05", "--solver", "em", "--max-iter", "25", "--tol", "0")
    points = np.loadtxt(BLOBS, delimiter=",", skiprows=1)
    kernel = np.exp(-((points[:, None] - points) ** 2).sum(axis=2) / (2 * 0.05**2))
    weights = np.full(len(points), 1 / len(points))
    for _ in range(25):
        weights *= (kernel / (kernel @ weights)[:, None]).mean(axis=0)
    expected = np.log(kernel @ weights).mean() - np.log(2 * np.pi * 0.05**2)
    assert summary["criterion"] == pytest.approx(expected, abs=1e-10)
    assert {key: summary[key] for key in ("method", "rows", "features", "scale", "iterations")} == {
        "method": "convex",
        "rows": 800,
        "features": ["x", "y"],
        "scale": "none",
        "iterations": 25,
    }


@pytest.mark.parametrize("method", ["convex", "bisection", "gmm"])
def test_k_gives_k_and_bounds_are_kept(run, method):
    assert run(BLOBS, "--method", method, "-k", "3")["clusters"] == 3
    assert run(BLOBS, "--method", method, "--between", "7-9")["clusters"] in (7, 8, 9)


def test_a_width_and_a_count_work_together(run):
    summary = run(BLOBS, "-s", "0.05", "-k", "7")
    assert (summary["s"], summary["clusters"], summary["certified"]) == (0.05, 7, True)


def test_documents_are_bisected_scored_and_assigned(run, tmp_path):
    summary = run(
        REVIEWS, "-k", "4", "--label", "product", "-o", "a.csv", "--assign", REVIEWS, "b.csv"
    )
    assert (summary["method"], summary["scores"]["nmi"]) == ("bisection", pytest.approx(1))
    assert column(tmp_path / "a.csv", "cluster") == column(tmp_path / "b.csv", "cluster")


def test_a_project_gives_its_run_again_and_takes_changes(run):
    saved = run(BLOBS, "-s", "0.03", "--save", "p.clusters")
    assert run("p.clusters") == saved
    assert run("p.clusters", "-k", "2")["clusters"] == 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["absent.csv"], "absent.csv"),
        ([BLOBS, "-s", "0"], "above 0"),
        ([BLOBS, "-s", "nan"], "above 0"),
        ([BLOBS, "-k", "2.5"], "whole number"),
        ([BLOBS, "--between", "3-8", "-k", "2"], "not both"),
        ([BLOBS, "--between", "8-3"], "least"),
        ([BLOBS, "--columns", "x,nope"], "nope"),
        ([BLOBS, "--role", "x=boss"], "x=boss"),
        ([BLOBS, "--rows", "5-9000"], "1-800"),
        ([BLOBS, "--effort", "2"], "--effort"),
        ([BLOBS, "--encoding", "klingon"], "klingon"),
        ([BLOBS, "--export", "poem", "p"], "poem"),
        ([BLOBS, "-o", "no/such/folder.csv"], "folder.csv"),
        ([BLOBS, "-o", "same.csv", "--export", "summary", "same.csv"], "named twice"),
        ([BLOBS, "--plot", "p.bmp"], ".bmp"),
    ],
)
def test_bad_input_gets_one_line(capsys, tmp_path, monkeypatch, qapp, words, cause):
    monkeypatch.chdir(tmp_path)
    assert main(["run", *words]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_the_input_is_not_overwritten_unasked(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("x,y\n1.5,2\n2.5,4\n9.5,1\n")
    assert main(["run", str(path), "-o", str(path)]) == 2
    assert path.read_text() == "x,y\n1.5,2\n2.5,4\n9.5,1\n"
    assert main(["run", str(path), "-o", str(path), "--overwrite-input"]) == 0
    assert len(column(path, "cluster")) == 3


def python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True
    )


def test_a_plain_run_loads_neither_qt_nor_scikit_learn_in_any_locale(tmp_path):
    words = ["run", str(sample_path("店舗の売上")), "-o", str(tmp_path / "out.csv")]
    done = python(
        f"import sys; from explorer.cli import main; assert main({words!a}) == 0\n"
        "assert not {'PySide6', 'sklearn', 'pandas'} & sys.modules.keys()",
        LC_ALL="C",
        PYTHONUTF8="0",
        PYTHONCOERCECLOCALE="0",
    )
    assert done.returncode == 0, done.stderr
    assert column(tmp_path / "out.csv", "店舗名")[0] == "第1号店"


@pytest.mark.parametrize("method", ["convex", "bisection"])
def test_kept_kernels_run_without_what_compiling_imports(method):
    words = ["run", BLOBS, "--method", method]
    code = f"import sys; from explorer.cli import main; assert main({words!a}) == 0\n"
    first = python(code)
    again = python(code + "assert not {'scipy.linalg', 'scipy.sparse'} & sys.modules.keys()")
    assert (again.returncode, again.stdout) == (0, first.stdout), again.stderr


def test_it_draws_without_a_screen(tmp_path):
    plot, report = tmp_path / "map.png", tmp_path / "report.html"
    words = ["run", BLOBS, "--plot", str(plot), "--report", str(report)]
    done = python(
        f"import sys; from explorer.cli import main; sys.exit(main({words!a}))", DISPLAY=""
    )
    assert (done.returncode, done.stderr) == (0, b"")
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert "data:image/png" in report.read_text("utf-8")


def test_a_missing_x11_library_is_named(monkeypatch, capsys):
    monkeypatch.setattr("explorer.gui.launch.sys", SimpleNamespace(platform="linux"))
    monkeypatch.setattr("explorer.gui.launch._X11_LIBRARIES", ("libxcb-absent.so.0",))
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setenv("DISPLAY", "unused")
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    assert main([]) == 2
    assert "libxcb-absent.so.0" in capsys.readouterr().err
