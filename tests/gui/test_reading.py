"""Choices about reading, through the window."""

from explorer.data.read.files import read_table
from explorer.gui.files.import_view import ImportView


def test_the_import_view_chooses_the_format(launch, tmp_path):
    app, path = launch(), tmp_path / "a.tsv"
    path.write_text("a\t3\t1\t7\t2\nb\t4\t1\t7\t5\nc\t5\t2\t8\t1\n")
    app.open(path)
    assert app.session.table.terms is None
    app.do("Import options")
    view = app.dialog(ImportView)
    view.choices["format"].choose("bayon")
    view.accept()
    app.settle()
    assert app.session.table.terms.names == ["3", "7", "4", "5", "8"]


def test_assigned_rows_keep_the_clustered_decimal_mark(launch, tmp_path):
    app, path, new = launch(), tmp_path / "a.csv", tmp_path / "new.csv"
    lines = [f"{600 + i * 7 % 31};{i % 3}\n5.{100 + i * 7 % 31};{i % 3}\n" for i in range(30)]
    path.write_text("amount;size\n" + "".join(lines))
    app.open(path)
    app.session.change(method="bisection", k=2, scale="none")
    app.settle()
    new.write_text("amount;size\n4.987;1\n")
    app.do("Assign another file's rows")
    app.choose_file(new)
    app.choose_file(tmp_path / "out.csv")
    small, large = app.result.row_labels[:2] + 1
    assert small != large == int(read_table(tmp_path / "out.csv").cells[0, "cluster"])
