"""Workbooks, Parquet, limits, and writing."""

import csv
import datetime
import errno
import gzip

import openpyxl
import polars as pl
import pytest

from explorer.data import limits
from explorer.data.features.build import build_features
from explorer.data.options import FeatureSettings, ReadOptions
from explorer.data.read import parquet
from explorer.data.read.files import preview_table, read_pasted, read_table
from explorer.data.write.atomic import atomic_write
from explorer.data.write.tables import safe_file_name, with_results, write_csv, write_xlsx
from explorer.errors import InputError
from explorer.isolated import Isolated
from explorer.monitor import Cancelled, watched


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_as_people_lay_it_out(tmp_path):
    day = datetime.datetime(2024, 1, 5)
    rows = [[], [None, "売上表"], [], [None, "コード", "日付", "量", "率"]]
    rows += [[None, f"00{i}", day, i + 1 / 3, 1.5e-12 * i] for i in range(1, 6)]
    rows += [[None, "006", day, "#N/A", "１２"], [None, "合計", None, 16.67]]
    path = workbook(tmp_path / "book.xlsx", 表紙=[["About"], ["2024"]], データ=rows)
    table = read_table(path)
    assert (table.options.sheet, table.sheets) == ("データ", ("表紙", "データ"))
    assert table.options.header_row == 4
    assert table.cells.row(0)[:2] == ("001", "2024-01-05")
    assert table.columns[2].numbers[0] == pytest.approx(4 / 3, rel=1e-15)
    assert table.columns[3].numbers[[0, 5]].tolist() == [1.5e-12, 12]
    assert (table.row_count, table.skipped[-1].number) == (6, 11)
    assert preview_table(path, ReadOptions(), 2).row_count == 2
    assert read_table(path, ReadOptions(sheet="表紙")).cells.columns == ["About"]
    with pytest.raises(InputError, match='no sheet "x"'):
        read_table(path, ReadOptions(sheet="x"))


def test_a_far_cell_is_refused_before_it_exhausts_memory(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="limit"):
        read_table(tmp_path / "far.xlsx")


def test_times_durations_and_truth_values_read_as_excel_shows_them(tmp_path):
    rows = [
        [1, datetime.time(9, 5), datetime.timedelta(hours=30, minutes=1), True],
        [5, datetime.time(0, 0), datetime.timedelta(hours=2), "true"],
    ]
    workbook(tmp_path / "a.xlsx", data=[["x", "at", "took", "ok"], *rows])
    assert read_table(tmp_path / "a.xlsx").cells.rows() == [
        ("1", "09:05:00", "30:01:00", "TRUE"),
        ("5", "00:00:00", "02:00:00", "true"),
    ]


def test_numbers_among_words_stay_text_in_a_workbook(tmp_path):
    frame = pl.DataFrame({"version": ["1.10", "beta", "rc"], "x": ["1.10", "NA", "NA"]})
    write_xlsx(tmp_path / "a.xlsx", {"rows": frame})
    assert list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values)[1] == ("1.10", 1.1)


def test_parquet_keeps_every_row_and_value(tmp_path):
    frame = pl.DataFrame(
        {
            "name": ["a", None, "b", "Total"],
            "2020": [0.1 + 0.2, None, 1.234, 1e-300],
            "n": [1, None, 2, 3],
            "tags": [[1], None, [], [2, 3]],
            "day": [datetime.date(2024, 1, 5), None, None, None],
        }
    )
    frame.write_parquet(tmp_path / "data [1].parquet")
    table = read_table(tmp_path / "data [1].parquet")
    features = build_features(table, FeatureSettings(scale="none"))
    assert (table.row_count, features.names) == (4, ("2020", "n"))
    assert features.matrix.tolist() == [[0.1 + 0.2, 1], [1.234, 2], [1e-300, 3]]


def test_a_crash_of_the_parquet_reader_is_an_error_and_the_next_file_opens(tmp_path, monkeypatch):
    path = tmp_path / "data.parquet"
    pl.DataFrame({"x": [1, 5], "y": [2, 7]}).write_parquet(path)
    (tmp_path / "aborting.py").write_text("import os\ndef outline(path): os._exit(134)")
    monkeypatch.syspath_prepend(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(parquet, "_READER", Isolated("aborting"))
        with pytest.raises(InputError, match=r"data\.parquet is a damaged"):
            read_table(path)
    assert read_table(path).cells.rows() == [("1", "2"), ("5", "7")]


@pytest.mark.parametrize(
    "limit", ["MAX_FILE_BYTES", "MAX_UNPACKED_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"]
)
def test_limits(tmp_path, monkeypatch, limit):
    path = tmp_path / "table.csv.gz"
    path.write_bytes(gzip.compress(b"1,2,3,4,5,6,7\n" * 9))
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(InputError, match="limit"):
        read_table(path)


RISKY = ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", " =1", "\t=1", "＝1+1", "-A1"]
HARMLESS = ["-5", "-1.5e-3", "-1,234.50", "+3", "-12.5%", "-$5", "-", "a=b", "007", "", 'a"b,\nc']


def test_csv_keeps_cells_and_defuses_formulas(tmp_path):
    texts = RISKY + HARMLESS
    frame = pl.DataFrame({"=名前": texts, "n": [-1.5] * (len(texts) - 1) + [float("nan")]})
    write_csv(tmp_path / "out.csv", frame)
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=名前", "n"]
    assert [row[0] for row in rows] == [f"'{text}" for text in RISKY] + HARMLESS
    assert (rows[0][1], rows[-1][1]) == ("-1.5", "")


def test_xlsx_holds_numbers_and_text_but_no_formulas(tmp_path):
    frame = pl.DataFrame(
        {"=t": ["=1+1", "{=A1}"], "code": ["007", "120"], "x": ["-1.5", "NA"], "n": [1, None]}
    )
    write_xlsx(tmp_path / "out.xlsx", {"rows": frame, "a/b": frame.head(0)})
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert book.sheetnames == ["rows", "a_b"]
    assert list(book["rows"].values)[1:] == [("=1+1", "007", -1.5, 1), ("{=A1}", "120", "NA", None)]
    assert all(cell.data_type != "f" for row in book["rows"] for cell in row)
    with pytest.raises(InputError, match="as CSV"):
        write_xlsx(tmp_path / "out.xlsx", {"rows": pl.DataFrame({"t": ["a" * 40_000]})})


def test_an_export_opened_and_exported_again(tmp_path):
    table = read_pasted(",x,y\n3,1.5,-2 kg\n7,2.5,4 kg\n8,,5 kg\n12,7,1 kg\n15,1,234,5 kg\n")
    expected = build_features(table, FeatureSettings())
    results = pl.DataFrame(
        {"cluster": [1, 2, None, 1, None], "membership": [1, 0.5, None, 0.7, None]}, strict=False
    )
    for _ in range(3):
        write_csv(tmp_path / "out.csv", with_results(table, results))
        table = read_table(tmp_path / "out.csv")
        features = build_features(table, FeatureSettings())
        assert (features.names, table.row_count) == (("x", "y"), 5)
        assert features.matrix.tolist() == expected.matrix.tolist()
    assert table.cells.columns[4::2] == ["cluster (input)", "cluster (input) (2)", "cluster"]


def cancel(*_):
    raise Cancelled


@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_a_cancelled_write_leaves_the_old_file(tmp_path, name):
    path, frame = tmp_path / name, pl.DataFrame({"x": [1]})
    path.write_bytes(b"old")
    with pytest.raises(Cancelled), watched(cancel):
        write_csv(path, frame) if name.endswith("csv") else write_xlsx(path, {"rows": frame})
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


def test_a_failed_write_leaves_the_old_file_and_says_why(tmp_path):
    path, frame = tmp_path / "out.csv", pl.DataFrame({"x": [1]})
    path.write_bytes(b"old")
    with pytest.raises(InputError, match="disk is full"), atomic_write(path) as temporary:
        temporary.write_bytes(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")
    path.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        write_csv(path, frame)
    with pytest.raises(InputError, match="folder does not exist"):
        write_csv(tmp_path / "absent" / "out.csv", frame)
    with pytest.raises(InputError, match="is a folder"):
        write_csv(tmp_path, frame)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("../a:b", "_a_b"),
        ("CON", "_CON"),
        ("..", "_"),
        ("常連客 ", "常連客"),
        ("客" * 99, "客" * 40),
    ],
)
def test_safe_file_names(text, name):
    assert safe_file_name(text) == name
