import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.analysis.pipeline import assign_rows
from explorer.analysis.settings import Subset
from explorer.data.options import FeatureSettings
from explorer.data.read.files import read_table
from explorer.errors import InputError
from explorer.monitor import Cancelled, watched
from explorer.outputs.exports import EXPORTS, write_assigned, write_rows
from explorer.outputs.guard import OverwritesInput
from explorer.outputs.project import Project, save_project
from tests.made import documents, labelled, read_rows, segmented, shoppers, table_of, with_fit


def exported(key, result, folder):
    path = folder / f"out{EXPORTS[key].suffix}"
    EXPORTS[key].write(result, path)
    return path


def fields(path):
    return [line.split("\t") for line in path.read_text("utf-8").splitlines()]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_every_row_keeps_its_place_and_cells(tmp_path):
    result = replace(segmented(tmp_path), names={1: "=高齢"})
    path = exported("rows", result, tmp_path)
    rows, source = read_rows(path), read_rows(result.table.path)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    added = ["cluster", "membership", "cluster_name", "outlier", "pi", "reason"]
    assert list(rows[0]) == [*source[0], *added]
    assert [{key: row[key] for key in source[0]} for row in rows] == source
    assert (
        "".join(row["cluster"] or "-" for row in rows) == "1111-" + "1" * 25 + "2" * 20 + "3" * 10
    )
    assert [place for place, row in enumerate(rows) if row["reason"]] == [4]
    assert rows[30]["cluster_name"] == "'=高齢" and not rows[0]["cluster_name"]
    weights = np.array([float(row["pi"] or 0) for row in rows])
    assert weights[result.features.rows[result.fit.convex.exemplars]] == pytest.approx(
        result.fit.convex.weights
    )
    assert weights.sum() == pytest.approx(1)


def test_noise_and_rows_outside_a_selection_get_their_reasons(tmp_path):
    table = table_of(tmp_path / "t.csv", {"a": [1.5, 2.5, 9.5], "cluster": "xyz"})
    result = labelled(table, [0, -1], within=Subset("part", np.array([1, 2])))
    rows = read_rows(exported("rows", result, tmp_path))
    assert [row["cluster"] for row in rows] == ["", "1", ""]
    assert rows[0]["reason"] and "noise" not in rows[0]["reason"] and "noise" in rows[2]["reason"]
    assert [list(row.values())[1] for row in rows] == list("xyz")


@given(
    st.integers(0, 99), st.sampled_from(["standard", "log"]), st.sampled_from(["skip", "impute"])
)
def test_summaries_equal_means_recomputed_from_the_export(tmp_path, seed, scale, missing):
    rng = np.random.default_rng(seed)
    columns = {name: (1e9 * (name == "b") + rng.lognormal(size=30)).tolist() for name in "ab"}
    columns["a"][rng.integers(30)] = ""
    labels = rng.permutation(np.arange(29 + (missing == "impute")) % 4 - 1)
    settings = FeatureSettings(scale=scale, missing=missing)
    result = labelled(table_of(tmp_path / "t.csv", columns), labels, features=settings)
    rows = read_rows(exported("rows", result, tmp_path))
    summary = read_rows(exported("summary", result, tmp_path))
    assert len(summary) == 3
    for line in summary:
        members = [row for row in rows if row["cluster"] == line["cluster"]]
        assert int(line["size"]) == len(members) and rows[int(line["central_row"]) - 1] in members
        for name in "ab":
            mean = np.mean([float(row[name]) for row in members if row[name]])
            assert float(line[f"mean {name}"]) == pytest.approx(mean, rel=1e-14)


@pytest.mark.parametrize(
    ("changes", "status"),
    [({}, "weights certified"), ({"preview": True}, "preview"), ({"gap": 0.1}, "not converged")],
)
def test_the_summary_tells_a_final_answer_from_others(tmp_path, changes, status):
    result = with_fit(segmented(tmp_path), **changes)
    assert read_rows(exported("summary", result, tmp_path))[0]["status"].startswith(status)


def test_workbook_history_and_selection(tmp_path):
    result = segmented(tmp_path)
    book = openpyxl.load_workbook(exported("xlsx", result, tmp_path))
    assert (book["Rows"].max_row, book["Summary"].max_row, book["Rows"]["F61"].value) == (61, 4, 3)
    history = read_rows(exported("history", result, tmp_path))
    assert [line["iteration"] for line in history] == list(map(str, range(len(history))))
    assert float(history[-1]["criterion"]) == pytest.approx(result.fit.criterion)
    write_rows(result, tmp_path / "some.csv", np.array([55, 4]))
    some = read_rows(tmp_path / "some.csv")
    assert [(row["name"], row["cluster"]) for row in some] == [("客4", ""), ("客55", "3")]


@pytest.mark.parametrize("key", EXPORTS)
def test_no_export_overwrites_the_input_or_a_project_unasked(tmp_path, key):
    result = documents(tmp_path)
    os.link(result.table.path, tmp_path / "alias.csv")
    save_project(Project(result.table, result.settings), tmp_path / "saved.bin")
    before = contents(tmp_path)
    for name in before:
        with pytest.raises(OverwritesInput):
            EXPORTS[key].write(result, tmp_path / name)
    assert contents(tmp_path) == before


def test_the_input_is_overwritten_when_asked(tmp_path):
    result = segmented(tmp_path)
    with pytest.raises(OverwritesInput):
        write_rows(result, result.table.path)
    write_rows(result, result.table.path, overwrite_input=True)
    assert read_rows(result.table.path)[0]["cluster"] == "1"


def test_a_folder_loses_its_stale_files_and_keeps_all_others(tmp_path):
    result = replace(segmented(tmp_path), names={0: "../young"})
    folder = exported("per-cluster", result, tmp_path)
    sizes = [len(read_rows(path)) for path in sorted(folder.glob("*.csv"))]
    assert sizes == [29, 20, 10, 1]
    (folder / "cluster-9.csv").write_text("mine")
    exported("per-cluster", labelled(result.table, np.zeros(59)), tmp_path)
    names = [path.name for path in sorted(folder.glob("*.csv"))]
    assert names == ["cluster-1.csv", "cluster-9.csv", "no-cluster.csv"]
    assert len(read_rows(folder / "cluster-1.csv")) == 59


@pytest.mark.parametrize("obstacle", ["edited", "foreign", "input", "locked", "cancel"])
def test_a_folder_export_that_cannot_finish_changes_nothing(tmp_path, monkeypatch, obstacle):
    result = segmented(tmp_path)
    folder = exported("per-cluster", labelled(result.table, np.arange(59) % 2), tmp_path)
    if obstacle in ("edited", "foreign"):
        (folder / f"cluster-{2 + (obstacle == 'foreign')}.csv").write_text("mine")
    if obstacle == "input":
        result = replace(result, table=replace(result.table, path=folder / "cluster-2.csv"))
    rename = Path.rename

    def locked(source, target):
        if obstacle == "locked" and source == folder / "no-cluster.csv":
            raise PermissionError(13, "Permission denied")
        return rename(source, target)

    def watcher(activity, fraction):
        if obstacle == "cancel" and activity == "Writing a file per cluster" and fraction > 0.5:
            raise Cancelled

    monkeypatch.setattr(Path, "rename", locked)
    before = contents(folder)
    with pytest.raises((InputError, Cancelled)), watched(watcher):
        exported("per-cluster", result, tmp_path)
    assert contents(folder) == before


@pytest.mark.parametrize("method", ["bisection", "convex"])
def test_bayons_and_clutos_files(tmp_path, method):
    result = documents(tmp_path, method=method)
    rows = result.features.matrix.toarray()[12:]
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    centroid = rows.sum(axis=0) / np.linalg.norm(rows.sum(axis=0))
    food = fields(exported("bayon-cosines", result, tmp_path))[1]
    expected = sorted(rows @ centroid, reverse=True)
    assert list(map(float, food[2::2])) == pytest.approx(expected, abs=1e-5)
    assert fields(exported("bayon-clusters", result, tmp_path))[1] == ["2", *food[1::2]]
    top = fields(exported("bayon-centroids", result, tmp_path))[1]
    assert float(top[2]) == pytest.approx(centroid.max(), abs=1e-5)
    assert exported("cluto", result, tmp_path).read_text().split() == ["0"] * 12 + ["1"] * 8
    assert "味噌" in read_rows(exported("summary", result, tmp_path))[1]["descriptive_terms"]


def test_new_rows_are_written_with_their_clusters(tmp_path):
    result = segmented(tmp_path)
    table = table_of(tmp_path / "new.csv", {"spend": [9100.5, 900.5, 950.5], "年齢": [41, "", 61]})
    write_assigned(result, table, *assign_rows(result, table), tmp_path / "out.csv")
    assert [row["cluster"] for row in read_rows(tmp_path / "out.csv")] == ["3", "", "2"]
    with pytest.raises(OverwritesInput):
        write_assigned(result, table, *assign_rows(result, table), table.path)
    assert not EXPORTS["bayon-clusters"].applies(labelled(shoppers(tmp_path), np.zeros(59)))


def test_new_documents_are_ranked_in_bayons_format(tmp_path):
    result = documents(tmp_path)
    (tmp_path / "new.tsv").write_text(
        "a\trice\t1\tsoup\t2\nb\tunseen\t1\nc\tgoal\t3\tthe\t1\tteam\t1\n"
    )
    table = read_table(tmp_path / "new.tsv")
    write_assigned(result, table, *assign_rows(result, table), tmp_path / "out.tsv")
    assert [line[:2] for line in fields(tmp_path / "out.tsv")] == [["a", "2"], ["b"], ["c", "1"]]
