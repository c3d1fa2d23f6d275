"""Projects that earlier releases saved, as they are and spoiled."""

import io
import json
import shlex
from functools import partial, reduce
from itertools import product
from operator import getitem
from pathlib import Path

import numpy as np
import pytest

from explorer.analysis.command import command_for
from explorer.analysis.explain.summary import headline
from explorer.analysis.explain.trust import stability
from explorer.analysis.methods.registry import Convex
from explorer.analysis.pipeline import analyse, assign_rows, refit
from explorer.cli import main
from explorer.cli.arguments import run_parser
from explorer.errors import InputError
from explorer.outputs.exports import EXPORTS
from explorer.outputs.project import load_project, save_project
from explorer.outputs.report import write_report
from explorer.outputs.report_charts import counts_section
from tests.made import read_rows
from tests.outputs.test_project import assert_same, rewritten, with_trees

HERE = Path(__file__).parent
KINDS = HERE / "version-1" / "every-kind"
# Beside each is what the release that saved it gave for each pinned run.
FIXTURES = [*sorted(KINDS.glob("*.clusters")), *sorted(HERE.glob("version-2/*.clusters"))]


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_saved_projects_open_whole_assign_as_they_did_and_save_again(tmp_path, path):
    project = load_project(path)
    expected = json.loads(path.with_suffix(".json").read_text("utf-8"))
    for (_, result), was in zip(project.pins, expected, strict=True):
        features, labels, membership = assign_rows(result, project.table)
        assert was == {
            "labels": result.row_labels.tolist(),
            "names": [result.given_name(cluster) for cluster in range(result.cluster_count)],
            "notes": list(result.notes),
            "rows": features.rows.tolist(),
            "assigned": labels.tolist(),
            "membership": pytest.approx(membership, abs=2e-4),
        }
    save_project(project, tmp_path / "again.clusters")
    assert_same(project, load_project(tmp_path / "again.clusters"))


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_the_command_with_no_options_gives_the_saved_labels(tmp_path, capsys, path):
    saved = load_project(path).current
    assert main(["run", str(path), "-o", str(tmp_path / "out.csv"), "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["structure"] in ("natural", "segments", "none")
    assert summary["notes"] == list(saved.notes)
    written = [int(row["cluster"] or 0) - 1 for row in read_rows(tmp_path / "out.csv")]
    assert written == saved.row_labels.tolist()


def test_a_version_1_convex_run_is_still_checked_reported_and_spelled(tmp_path):
    results = [pin for _, pin in load_project(KINDS / "mixed.clusters").pins if pin.fit.convex]
    assert len(results) > 2
    for result in results:
        stable = stability(result, partial(refit, result))
        assert 0 < stable.mean <= 1
        command = command_for(result, "t.csv")
        arguments = run_parser().parse_args(shlex.split(command)[2:])
        assert vars(arguments).get("s") == result.settings.spec().s
        write_report(result, tmp_path / "report.html", {}, command, stable)


def test_version_1_settings_say_what_they_meant():
    project = load_project(KINDS / "mixed.clusters")
    features = project.settings.features
    assert (features.scale, features.missing) == ("standard", "skip")
    assert features == project.current.settings.features
    assert project.pins[-3][1].settings.spec() == Convex(s=0.4, solver="em", max_iter=3, tol=0)
    again = analyse(project.table, project.settings.changed(method="bisection", k=3))
    assert np.array_equal(again.features.matrix, project.current.features.matrix)


def test_a_key_that_a_file_lacks_takes_its_default(tmp_path):
    def forget(manifest, _):
        manifest["settings"] = {"method": "convex", "methods": [{"method": "convex", "k": 4}]}
        manifest["unheard_of"] = manifest.pop("names")

    save_project(load_project(KINDS / "cp1252.clusters"), tmp_path / "p.clusters")
    project = load_project(rewritten(tmp_path / "p.clusters", forget))
    assert (project.settings.spec(), project.names) == (Convex(k=4), ())
    assert project.settings.changed(method="ward").spec().seed == 0


def test_documents_that_lost_their_terms_are_refused(tmp_path):
    def empty(manifest, members):
        name = manifest["features"][0]["matrix"]["starts"]
        np.save(content := io.BytesIO(), 0 * np.load(io.BytesIO(members[name])))
        members[name] = content.getvalue()

    save_project(load_project(KINDS / "sentences.clusters"), tmp_path / "p.clusters")
    with pytest.raises(InputError, match="damaged"):
        load_project(rewritten(tmp_path / "p.clusters", empty))


def places(value, path=()):
    keys = range(len(value)) if type(value) is list else value if type(value) is dict else ()
    return [path] + [found for key in keys for found in places(value[key], (*path, key))]


def spoiled_array(values, rng):
    changed = values.copy()
    if values.size:
        wrong = [np.nan, np.inf, -1, 0] if values.dtype.kind == "f" else [-2, -1, 0, 1, 99, 2**30]
        changed.flat[rng.integers(values.size)] = np.array(rng.choice(wrong)).astype(values.dtype)
    flat = np.atleast_1d(values)
    others = [flat[:-1], flat[..., 1:], flat[:0], flat[None], flat.T, np.zeros_like(values)]
    others += [np.ones_like(values, kind) for kind in (bool, np.int8, np.uint64, np.float16)]
    return changed if rng.random() < 0.5 else others[rng.integers(len(others))]


def spoil(manifest, members, rng):
    # One run is enough, and leaves more of the damage in what is then used.
    manifest["pins"] = [manifest["pins"][rng.integers(len(manifest["pins"]))]]
    for _ in range(1000):
        *parents, last = (paths := places(manifest)[1:])[rng.integers(len(paths))]
        holder = reduce(getitem, parents, manifest)
        if str(holder[last]).startswith("arrays/"):
            values = spoiled_array(np.load(io.BytesIO(members[holder[last]])), rng)
            np.save(content := io.BytesIO(), values)
            members[holder[last]] = content.getvalue()
            return
        if rng.random() < 0.2:
            wrong = [None, -1, 0, 1, 2**70, 1e308, 1e-320, "", "x", [], {}, "arrays/2.npy", True]
            holder[last] = wrong[rng.integers(len(wrong))]
            if rng.random() < 0.15:
                del holder[last]
            return


@pytest.mark.parametrize(
    ("name", "version"), [*product(["mixed", "bayon", "sentences"], [1, 2]), ("tree", 2)]
)
def test_an_edited_project_gives_a_result_or_a_message(tmp_path, name, version, cases=40):
    path, source = tmp_path / "p.clusters", KINDS / f"{name}.clusters"
    if name == "tree":
        save_project(with_trees(tmp_path), source := tmp_path / "whole.clusters")
    elif version == 2:
        save_project(load_project(source), source := tmp_path / "whole.clusters")
    opened = 0
    for seed in range(cases):
        rng = np.random.default_rng(seed)
        path.write_bytes(source.read_bytes())
        try:
            project = load_project(rewritten(path, lambda *parts, rng=rng: spoil(*parts, rng)))
            opened += 1
            for result in filter(None, [project.current, *(pin for _, pin in project.pins)]):
                labels = assign_rows(result, project.table)[1]
                assert ((labels >= -1) & (labels < result.cluster_count)).all()
                assert headline(result)
                counts_section(result, None)
                for key in ("rows", "summary", "history", "bayon-cosines"):
                    if EXPORTS[key].applies(result):
                        EXPORTS[key].write(result, tmp_path / "out")
        except InputError as error:
            assert "\n" not in str(error)
    assert 0 < opened < cases
