import polars as pl

from explorer.data.read.files import read_table
from explorer.data.write.tables import write_xlsx


def test_a_workbook_reads_the_same_in_a_child_process(tmp_path, monkeypatch):
    path = tmp_path / "book.xlsx"
    write_xlsx(path, {"店": pl.DataFrame({"名前": ["甲", "乙", "丙"], "x": [1.5, 2.25, 9.0]})})
    here = read_table(path)
    monkeypatch.setattr("explorer.data.read.excel._APART_BYTES", 0)
    apart = read_table(path)
    assert apart.cells.equals(here.cells) and apart.sheets == ("店",)
    assert apart.columns[1].numbers.tolist() == [1.5, 2.25, 9.0]
