import os
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

from explorer.cli import main
from explorer.data.write.atomic import atomic_write

TABLE = "x,y\n1.5,2\n2.5,4\n9.5,1\n9.75,2\n"


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def run(line):
    return main(["run", *line.split(), "--method", "bisection", "-k", "2"])


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("saved").mkdir()
    Path("t.csv").write_text(TABLE)
    for name in "mn":
        Path(f"{name}.mat").write_text("3 2 3\n1 1\n2 1\n1 2\n")
        Path(f"{name}.mat.rclass").write_text("a\nb\na\n")
    assert run("t.csv --save saved/t.clusters --export per-cluster pc") == 0
    assert run("m.mat --save m.clusters") == 0
    assert run("pc/cluster-1.csv --columns x,y --save c.clusters") == 0


@pytest.mark.parametrize(
    "line",
    [
        "t.csv --export per-cluster pc --assign pc/cluster-1.csv o.csv",
        "t.csv --export per-cluster pc --export summary pc/cluster-2.csv",
        "t.csv --export per-cluster new --report new/no-cluster.csv",
        "t.csv --export summary pc/../first.csv",
        "t.csv --save t.csv",
        "t.csv --export summary t.csv --overwrite-input",
        "pc/cluster-1.csv --export per-cluster pc",
        "c.clusters --export per-cluster pc",
        "m.mat --export cluto m.mat.rclass",
        "m.mat --save m.mat.rclass",
        "m.mat -o m.mat.rclass --overwrite-input",
        "m.mat --assign n.mat n.mat.rclass",
        "m.clusters --export cluto m.mat.rclass",
        "saved/t.clusters --export summary t.csv",
        "saved/t.clusters --save t.csv",
        "saved/t.clusters --plot p.png --report saved/t.clusters",
    ],
)
def test_no_output_replaces_an_input_or_another_and_nothing_is_written(files, capsys, line):
    before = contents()
    assert run(f"-o first.csv {line}") == 2
    assert "nother name" in capsys.readouterr().err and contents() == before


def test_what_may_be_replaced_is(files):
    for _ in range(2):
        assert run("saved/t.clusters -o saved/t.csv --save saved/t.clusters") == 0
        assert run("t.csv --export per-cluster pc --export summary pc/summary.csv") == 0
    assert run("saved/t.clusters -o t.csv --overwrite-input") == 0
    assert "cluster" in Path("t.csv").read_text("utf-8")


def test_a_killed_write_is_cleared_away_but_not_one_in_progress(tmp_path):
    code = (
        "import os, pathlib; from explorer.data.write.scratch import scratch_path\n"
        f"here = pathlib.Path({str(tmp_path)!r})\n"
        "with scratch_path(here, '.csv') as file, scratch_path(here) as folder:\n"
        "    file.touch(); (folder / 'new').mkdir(parents=True); os._exit(9)"
    )
    subprocess.run([sys.executable, "-c", code])
    assert len(list(tmp_path.iterdir())) == 4
    (tmp_path / ".mine.part").touch()
    with atomic_write(tmp_path / "slow") as slow:
        slow.write_text("whole")
        with atomic_write(tmp_path / "quick"):
            pass
    assert {path.name for path in tmp_path.iterdir()} == {".mine.part", "slow", "quick"}
    assert (tmp_path / "slow").read_text() == "whole"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(("redirection", "status"), [(">&-", 0), (">/dev/full", 1)])
def test_standard_output_may_be_closed_or_full(tmp_path, redirection, status):
    (tmp_path / "t.csv").write_text(TABLE)
    words = [sys.executable, "-m", "explorer", "run", tmp_path / "t.csv", "--method", "bisection"]
    done = subprocess.run(["sh", "-c", f'"$@" {redirection}', "sh", *words], capture_output=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (status, status)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' names are Unicode")
def test_names_need_not_be_utf_8(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = os.fsdecode(b"caf\xe9")
    Path(name).mkdir()
    Path(f"{name}.csv").write_text(TABLE)
    assert run(f"{name}.csv -o {name}/o.xlsx --export cluto {name}/c --save p.clusters") == 0
    assert openpyxl.load_workbook(f"{name}/o.xlsx")["Notes"]["A2"].value.startswith("caf\ufffd.csv")
    assert run(f"p.clusters -o {name}.csv") == 2


def test_a_workbook_does_not_turn_thousands_into_decimals(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("t.csv").write_text("a;b;c\n4.987;1,5;7\n613;2,5;19\n5.120;3,5;8\n")
    assert run("t.csv -o o.xlsx") == 0
    assert [cell.value for cell in openpyxl.load_workbook("o.xlsx")["Rows"][2][:3]] == [
        "4.987",
        "1,5",
        7,
    ]
