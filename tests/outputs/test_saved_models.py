"""A project whose model was edited is refused as it opens, before any kernel sees it."""

import io
import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from explorer.errors import InputError
from explorer.outputs.project import load_project, save_project
from tests.outputs.test_project import with_trees


def edits(values):
    for axis in range(values.ndim):
        yield np.delete(values, 0, axis)
    if values.dtype.kind != "b":
        yield np.full_like(values, np.nan if values.dtype.kind == "f" else 10**9)


@pytest.mark.parametrize("name", ["table", "text", "documents", "tree"])
def test_an_edited_model_is_refused(tmp_path, name):
    source = Path(__file__).parent / "version-1" / f"{name}.clusters"
    if name == "tree":
        save_project(replace(with_trees(tmp_path), pins=()), source := tmp_path / "tree.clusters")
    with zipfile.ZipFile(source) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    manifest = json.loads(members["project.json"])
    runs = [manifest["current"], *(pin["run"] for pin in manifest["pins"])]
    arrays = sorted({member for run in runs for member in run["model"].values()})
    assert arrays
    for edited in arrays:
        for values in edits(np.load(io.BytesIO(members[edited]))):
            np.save(content := io.BytesIO(), np.array(values, order="C"))
            with zipfile.ZipFile(tmp_path / "edited.clusters", "w") as archive:
                for member, data in (members | {edited: content.getvalue()}).items():
                    archive.writestr(member, data)
            with pytest.raises(InputError, match="damaged"):
                load_project(tmp_path / "edited.clusters")
