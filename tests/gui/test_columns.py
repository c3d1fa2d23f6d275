"""The columns panel shows what is done with each column, and changes it."""

import json
import shlex

import numpy as np
import polars as pl
import pytest

from explorer.analysis.command import command_for
from explorer.cli import main


@pytest.fixture
def shop(tmp_path):
    rng, groups = np.random.default_rng(0), np.arange(120) % 3
    columns = {
        "spend": rng.lognormal(3, 1.5, 120),
        "age": np.append(np.nan, rng.normal(40, 9, 119)),
        "plan": np.array(["basic", "plus", "max"])[groups],
        "pay": np.array(["card", "bank", "cash"])[groups],
        "owner": 1 * (groups == 1),
        "label": np.array(["a", "b", "c"])[groups],
    }
    pl.DataFrame(columns, nan_to_null=True).write_csv(tmp_path / "shop.csv")
    return tmp_path / "shop.csv"


def cells(listing, place):
    model = listing.model()
    return [model.index(row, place).data().strip() for row in range(model.rowCount())]


def test_a_columns_scaling_is_shown_changed_copied_and_undone(app, shop, capsys, monkeypatch):
    app.open(shop)
    panel = app.space.columns
    automatic = ["log", "standard", "categories", "categories", "yes or no", "known class"]
    assert cells(panel.list, 1) == automatic and not panel.scale.isEnabled()
    panel.list.selectRow(0)
    panel.scale.choose("robust")
    app.settle()
    assert cells(panel.list, 1) == ["robust", *automatic[1:]] and "Robust" in panel.reason.text()

    monkeypatch.chdir(shop.parent)
    assert main([*shlex.split(command_for(app.result, shop.name))[1:], "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["transforms"] == app.result.features.treatments
    assert summary["sizes"] == app.result.sizes.tolist()

    panel.scale.choose("")
    app.settle()
    assert cells(panel.list, 1) == automatic and not app.session.value("transforms")
    app.do("undo")
    assert cells(panel.list, 1)[0] == "robust"


def test_the_rows_view_counts_estimated_cells_when_there_are_any(app, shop):
    app.open(shop)
    rows = app.view(app.space.rows).list
    assert cells(rows, 3) == ["1", *[""] * 119] and not rows.isColumnHidden(3)
    app.space.options.choices["missing"].choose("skip")
    app.settle()
    app.wait(lambda: rows.isColumnHidden(3))
