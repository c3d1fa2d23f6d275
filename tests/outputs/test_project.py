import io
import json
import zipfile
from dataclasses import fields, is_dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Struct, structs
from scipy import sparse

from explorer.analysis.naming import NamedRows
from explorer.analysis.pipeline import analyse, assign_rows
from explorer.analysis.settings import Settings, Subset
from explorer.core.convex.labels.model import TreeModel
from explorer.core.rivals import SCIKIT_LEARN
from explorer.data.features import words
from explorer.data.features.columns import number
from explorer.data.options import FeatureSettings, Role
from explorer.data.table import Column, Kind, Table
from explorer.errors import InputError
from explorer.monitor import Cancelled, watched
from explorer.outputs import archive
from explorer.outputs.exports import EXPORTS
from explorer.outputs.project import Project, is_project, load_project, save_project
from tests.made import TOPICS, documents, read_rows, segmented, shoppers, table_of, with_fit

VERSION_1 = Path(__file__).parent / "version-1"


def assert_same(saved, loaded):
    if is_dataclass(saved):
        for field in fields(saved):
            if field.name not in ("path", "embed", "sampled"):
                assert_same(getattr(saved, field.name), getattr(loaded, field.name))
    elif isinstance(saved, Struct):
        assert type(saved) is type(loaded)
        assert_same(structs.astuple(saved), structs.astuple(loaded))
    elif isinstance(saved, Subset):
        assert_same(vars(saved), vars(loaded))
    elif isinstance(saved, Settings):
        assert_same(saved.within, loaded.within)
        assert saved.changed(within=None) == loaded.changed(within=None)
    elif isinstance(saved, pl.DataFrame | pl.Series):
        assert saved.equals(loaded)
    elif sparse.issparse(saved):
        assert (saved != loaded).nnz == 0
    elif isinstance(saved, dict):
        assert_same(list(saved.items()), list(loaded.items()))
    elif isinstance(saved, tuple | list):
        for one, other in zip(saved, loaded, strict=True):
            assert_same(one, other)
    else:
        np.testing.assert_array_equal(saved, loaded)


def reopened(project, folder):
    save_project(project, folder / "p.clusters")
    return load_project(folder / "p.clusters")


def rewritten(path, change):
    with zipfile.ZipFile(path) as source:
        members = {name: source.read(name) for name in source.namelist()}
    manifest = json.loads(members["project.json"])
    change(manifest, members)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target:
        for name, content in (members | {"project.json": json.dumps(manifest)}).items():
            target.writestr(name, content)
    return path


def with_trees(folder):
    """A project with cuts of the convex tree: along valleys, by planes too, and on components."""
    table = shoppers(folder)
    cuts = [{}, {"k": 7}, {"between": (4, 5), "reduce": 1}, {"s": 0.4, "k": 2}]
    pins = tuple((str(cut), analyse(table, Settings.of(**cut))) for cut in cuts)
    assert all(isinstance(pin.fit.model, TreeModel) for _, pin in pins)
    return Project(table, pins[1][1].settings, pins[1][1], pins)


@pytest.fixture
def saved(tmp_path):
    result = segmented(tmp_path)
    save_project(Project(result.table, result.settings, result), tmp_path / "saved.clusters")
    return tmp_path / "saved.clusters"


def test_a_project_opens_the_same_without_its_source(tmp_path):
    current = replace(segmented(tmp_path), identities=(4, 0, 2), names={4: "若者"})
    part = Settings.of(
        features=FeatureSettings((("region", Role.FEATURE),), "robust", "impute"),
        within=Subset("Older", np.arange(30, 60)),
        method="bisection",
        k=2,
    )
    pins = (("Inside", analyse(current.table, part)), ("Early", with_fit(current, gap=np.inf)))
    project = Project(current.table, part, current, pins, (NamedRows("若者", np.arange(30)),))
    current.table.path.unlink()
    loaded = reopened(project, tmp_path)
    assert_same(project, loaded)
    assert loaded.settings == loaded.pins[0][1].settings
    assert np.array_equal(assign_rows(loaded.current, loaded.table)[1], current.fit.labels)
    with zipfile.ZipFile(tmp_path / "p.clusters") as file:
        assert not any(tmp_path.name.encode() in file.read(name) for name in file.namelist())


def test_cuts_of_the_tree_open_the_same_and_assign_their_own_rows(tmp_path):
    project = with_trees(tmp_path)
    assert_same(project, loaded := reopened(project, tmp_path))
    for _, result in loaded.pins:
        _, labels, membership = assign_rows(result, loaded.table)
        assert np.array_equal(labels, result.fit.labels)
        assert membership == pytest.approx(result.fit.membership)


@pytest.mark.parametrize("method", ["bisection", "convex"])
def test_documents_open_the_same(tmp_path, method):
    result = documents(tmp_path, method=method, features=FeatureSettings(idf=True, max_terms=4))
    project = Project(result.table, result.settings, result)
    assert_same(project, reopened(project, tmp_path))


def test_later_rules_for_scales_and_terms_do_not_change_a_saved_run(tmp_path, monkeypatch):
    texts = [" ".join(terms[start:]) for terms in TOPICS.values() for start in range(3)]
    table = table_of(tmp_path / "t.csv", {"body": [*texts, ""], "size": np.sqrt(np.arange(7))})
    by_text = Settings.of(features=FeatureSettings((("body", Role.TEXT),)), k=2)
    by_size = Settings.of(features=FeatureSettings((("body", Role.IGNORED),), "standard"), s=0.5)
    project = Project(table, by_text, analyse(table, by_text), (("a", analyse(table, by_size)),))
    monkeypatch.setattr(words, "count_terms", None)
    monkeypatch.setattr(number, "fit_transforms", None)
    assert_same(project, reopened(project, tmp_path))


@given(st.lists(st.none() | st.text(), min_size=1, max_size=8))
def test_any_cells_come_back(tmp_path, monkeypatch, cells):
    monkeypatch.setattr(archive, "_CHUNK", 16)
    frame = pl.DataFrame({"^.*$": cells}, schema={"^.*$": pl.String})
    table = Table("t", frame, (Column("^.*$", Kind.TEXT, Role.TEXT),))
    assert reopened(Project(table, Settings()), tmp_path).table.cells.to_series().to_list() == cells


def test_a_cancelled_save_leaves_the_old_file(tmp_path, saved):
    before, project = saved.read_bytes(), load_project(saved)
    calls = iter(range(99))

    def watcher(activity, fraction):
        if next(calls) == 5:
            raise Cancelled

    with pytest.raises(Cancelled), watched(watcher):
        save_project(project, saved)
    assert saved.read_bytes() == before and len(list(tmp_path.iterdir())) == 2


def test_a_project_is_not_saved_over_its_data(tmp_path):
    result = segmented(tmp_path)
    with pytest.raises(InputError, match="came from"):
        save_project(Project(result.table, result.settings), result.table.path)
    assert not is_project(result.table.path)


def test_a_newer_or_missing_file_is_named(saved):
    with pytest.raises(InputError, match="newer Cluster Explorer"):
        load_project(rewritten(saved, lambda manifest, _: manifest.update(version=3, tables=0)))
    with pytest.raises(InputError, match="Cannot open gone"):
        load_project(saved.with_name("gone.clusters"))


def test_damage_anywhere_gets_a_message_or_does_no_harm(saved):
    whole, rng = saved.read_bytes(), np.random.default_rng(0)
    original, refused = load_project(saved), 0
    for place in rng.integers(len(whole), size=150):
        flipped = whole[:place] + bytes([whole[place] ^ 1 << place % 8]) + whole[place + 1 :]
        saved.write_bytes(flipped if place % 5 else whole[:place])
        try:
            assert_same(original, load_project(saved))
        except InputError:
            refused += 1
    assert refused > 75


@pytest.mark.parametrize(
    "labels", [np.full(59, 7), np.zeros(3, int), np.zeros(59), np.array([print] * 59)]
)
def test_impossible_labels_and_pickles_are_refused(saved, labels):
    def swap(manifest, members):
        np.save(content := io.BytesIO(), labels)
        members[manifest["current"]["fit"]["labels"]] = content.getvalue()

    with pytest.raises(InputError, match="damaged"):
        load_project(rewritten(saved, swap))


def test_a_project_that_would_not_open_is_not_saved(saved, monkeypatch):
    before, project = saved.read_bytes(), load_project(saved)
    monkeypatch.setattr(archive, "FREE_BYTES", 1000)
    with pytest.raises(InputError, match="too large to save"):
        save_project(project, saved)
    assert saved.read_bytes() == before


def test_a_bomb_is_refused_but_repetitive_data_is_not(tmp_path, saved, monkeypatch):
    monkeypatch.setattr(archive, "FREE_BYTES", 100_000)
    with pytest.raises(InputError, match="would unpack to"):
        load_project(rewritten(saved, lambda _, members: members.update(zeros=bytes(5_000_000))))
    frame = pl.DataFrame({"a": ["same"] * 700_000})
    table = Table("t", frame, (Column("a", Kind.CATEGORY, Role.IGNORED),))
    assert reopened(Project(table, Settings()), tmp_path).table.cells.equals(frame)


@pytest.mark.parametrize("name", ["table", "documents", "text"])
def test_version_1_files_still_open_export_and_assign_as_they_did(tmp_path, request, name):
    request.addfinalizer(SCIKIT_LEARN.close)
    project = load_project(VERSION_1 / f"{name}.clusters")
    expected = json.loads((VERSION_1 / "expected.json").read_text("utf-8"))[name]
    assert [named.name for named in project.names] == ["第一"]
    for (title, result), clusters in zip(project.pins, expected.values(), strict=True):
        assert title in expected
        EXPORTS["rows"].write(result, tmp_path / "rows.csv")
        assert (
            "".join(row["cluster"] or "-" for row in read_rows(tmp_path / "rows.csv")) == clusters
        )
        encoded, labels, membership = assign_rows(result, project.table)
        fitted = np.isin(encoded.rows, result.features.rows)
        assert np.array_equal(labels[fitted], result.fit.labels)
        assert membership[fitted] == pytest.approx(result.fit.membership, abs=1e-4)
