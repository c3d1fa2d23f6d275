"""Encodings, the choice of format, and what workbooks hold beside their values."""

import datetime
import gzip
import random
import zipfile
from pathlib import Path

import openpyxl
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900

from explorer.data.options import ReadOptions
from explorer.data.read.files import preview_table, read_pasted, read_table
from explorer.errors import InputError

FILES = Path(__file__).parent.parent / "files"


def notes_of(table):
    return " ".join(map(str, table.notes))


@pytest.mark.parametrize(
    ("name", "column"),
    [("enc_gbk", "销售额"), ("enc_cp1251", "Выручка"), ("enc_cp1252_german", "Größe")],
)
def test_code_pages_are_read_and_named_with_a_sample(name, column):
    table = read_table(FILES / f"{name}.csv")
    assert column in table.cells.columns
    assert column in notes_of(table) and table.options.encoding in notes_of(table)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp932", "氏名 年齢 得点 ﾔﾏﾀﾞﾀﾛｳ ｻﾄｳﾊﾅｺ ｽｽﾞｷｲﾁﾛｳ"),
        ("cp932", "name x y ﾔﾏﾀﾞﾀﾛｳ ｻﾄｳﾊﾅｺ ｽｽﾞｷｲﾁﾛｳ"),
        ("cp932", "name x y ｶ)ﾔﾏﾀﾞｼｮｳｼﾞ ﾀﾅｶ Tｼｬﾂ"),
        ("cp932", "item x y コーヒー ケーキ オレンジジュース サンドイッチ"),
        ("cp932", "answer x y はい いいえ わからない"),
        ("cp932", "id x y 男 女"),
        ("cp932", "id 年 y a b"),
        ("cp932", "shop x y 東京 大阪"),
        ("euc_jp", "shop x y 東京 大阪"),
        ("euc_jp", "商品 価格 数量 りんご みかん バナナ"),
        ("cp950", "姓名 國文 數學 陳怡君 林志明"),
        ("cp949", "도시 매출 이익 서울 부산"),
        ("cp1250", "Miasto Sprzedaż Ilość Łódź Kraków"),
        ("cp1252", "item price(£) Temp(°C) tea milk"),
        ("cp1252", "item price(£) Temp(°C) café thé"),
        ("cp1252", "site PM2.5(µg/m³) y Leeds York"),
        ("cp1252", "site Temp(°C) Dose(µg) a b"),
        ("cp1252", "route Ø ‰ Paris–Lyon 18–24"),
        ("cp1252", "name x y Tromsø crème naïve Muñoz"),
        ("cp1252", "Ort Größe Preis(£) München Köln"),
        ("cp950", "縣市 人口 面積 臺北市 高雄市"),
        ("cp1251", "name x y да нет"),
        ("utf-8", "name °C y да ações"),
        ("utf-16-le", "shop x y 東京 Oslo"),
        ("utf-8", "shop x y café ﾃｽﾄ"),
        ("utf-8-sig", "shop x y a b"),
        ("ascii", "shop x y a b"),
    ],
)
def test_text_is_not_garbled(tmp_path, encoding, words):
    names, cells = words.split()[:3], words.split()[3:] * 10
    lines = [",".join(names), *(f"{cell},{i * 7 % 11},{i % 4}" for i, cell in enumerate(cells))]
    (tmp_path / "a.csv").write_bytes("\r\n".join(lines).encode(encoding))
    table = read_table(tmp_path / "a.csv")
    assert (table.cells.columns, table.cells[names[0]].to_list()) == (names, cells)
    assert bool(table.notes) != encoding.startswith(("utf-8", "ascii"))


def test_pounds_beside_an_accent_are_numbers(tmp_path):
    (tmp_path / "a.csv").write_text("item,price\ncafé,£12\nthé,£3\nmilk,£1\n", "cp1252")
    assert read_table(tmp_path / "a.csv").by_name["price"].numbers.tolist() == [12, 3, 1]


def test_one_late_word_decides_and_bytes_that_do_not_fit_are_refused(tmp_path):
    path, filler = tmp_path / "a.csv", b"abc,1.5,2\n" * 30_000
    path.write_bytes(b"shop,x,y\n" + filler + "髙﨑の店①,1,2".encode("cp932"))
    assert read_table(path).cells[-1, "shop"] == "髙﨑の店①"
    path.write_bytes(b"shop,x,y\n" + "café,1,2\n".encode() * 90_000 + b"\xff,1,2")
    with pytest.raises(InputError, match="not utf-8 text throughout"):
        read_table(path)


@pytest.mark.parametrize(("name", "stem"), [("c.dat", "c.dat"), ("c.mat.gz", "c.mat"), ("c", "c")])
@pytest.mark.parametrize("matrix", [b"2 3 3\n1 1 3 2\n2 5\n", b"2 3\n1 0 2\n0 5 0\n"])
def test_a_matrix_needs_no_suffix_and_its_labels_are_decoded(tmp_path, name, stem, matrix):
    (tmp_path / name).write_bytes(gzip.compress(matrix) if name.endswith("gz") else matrix)
    (tmp_path / f"{stem}.clabel").write_bytes("経済\n野球\n政治\n".encode("cp932"))
    table = read_table(tmp_path / name)
    assert table.terms.counts.toarray().tolist() == [[1, 0, 2], [0, 5, 0]]
    assert (table.terms.names, table.options.encoding) == (["経済", "野球", "政治"], "cp932")
    assert "経済" in notes_of(table)
    assert preview_table(tmp_path / name, ReadOptions(), 1).row_count == 1


@pytest.mark.parametrize(
    ("text", "assumed", "other"),
    [
        ((FILES / "bayon_numbered_keys.tsv").read_text(), "bayon", "table"),
        ("a\t3\t1\t7\t2\nb\t4\t1\t7\t5\n", "table", "bayon"),
        ("2 2\n1 5\n3 4\n", "cluto", "table"),
    ],
    ids=["numbered keys", "a few numbered keys", "two columns"],
)
def test_a_file_that_may_be_either_says_which_was_assumed(text, assumed, other):
    table = read_pasted(text)
    assert table.options.format == assumed and f"choose the format {other}" in notes_of(table)
    chosen = read_pasted(text, ReadOptions(format=other))
    assert (chosen.options.format, chosen.notes) == (other, ())
    assert (chosen.terms is None) == (other == "table")


def test_tables_of_whole_numbers_and_of_ranks_stay_tables():
    rng = random.Random(0)
    for draw in (rng.sample, lambda values, k: rng.choices(values, k=k)):
        rows = ("\t".join(map(str, [f"r{i}", *draw(range(1, 9), k=8)])) for i in range(80))
        assert read_pasted("\n".join(rows)).terms is None


@pytest.mark.parametrize(
    ("kind", "sample"),
    [
        ("bayon", "# a\nd1\tx\t1\t日\t2.5\nd2\ty\t3e2\nd3\tz\t4\tx\t-5\ty\t6\n"),
        ("bayon", 'd1,x,1,"y,",2\nd2,y,3\n'),
        ("cluto", "3 4 4\n1 2 3 0.5\n\n2 1e1 4 7\n"),
        ("cluto", "2 3\n1 0 2\n0 5 .5\n"),
    ],
)
def test_damaged_document_files_give_a_matrix_or_one_line(tmp_path, kind, sample):
    rng, path, outcomes = random.Random(0), tmp_path / "a", set()
    pieces = [*(bytes([b]) for b in b'\t\n\r ,"#.-e019\0\xff\x83'), b"", b"9" * 25, b"1e400"]
    for _ in range(300):
        data = bytearray(sample.encode())
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data))
            data[at : at + rng.randrange(3)] = rng.choice(pieces)
        path.write_bytes(data)
        try:
            table = read_table(path, ReadOptions(format=rng.choice([kind, kind, None])))
        except InputError as error:
            assert "\n" not in str(error)
            outcomes.add("refused")
            continue
        if table.terms:
            table.terms.counts.check_format()
            assert table.terms.counts.shape == (table.row_count, len(table.terms.names))
            outcomes.add("read")
    assert outcomes == {"read", "refused"}


def book_of(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def saved(book, tmp_path):
    book.save(tmp_path / "a.xlsx")
    return read_table(tmp_path / "a.xlsx")


@pytest.mark.parametrize("epoch", [CALENDAR_WINDOWS_1900, CALENDAR_MAC_1904])
def test_durations_are_not_dates_and_early_dates_are_not_durations(tmp_path, epoch):
    day, time = datetime.datetime(1904, 3, 5), datetime.time(9, 5)
    rows = [[None, h, datetime.timedelta(hours=h), day, time] for h in (2, 24, 961.5, 9600, -2)]
    book = book_of([[None, "x", "took", "born", "at"], *rows])
    book.epoch = epoch
    cells = saved(book, tmp_path).cells
    assert cells["took"].to_list() == [
        "02:00:00",
        "24:00:00",
        "961:30:00",
        "9600:00:00",
        "-02:00:00",
    ]
    assert cells.row(0)[2:] == ("1904-03-05", "09:05:00")


def test_merged_cells_fill_their_rows_and_hidden_rows_are_skipped(tmp_path):
    rows = [
        ["area", "x", "y"],
        ["N", 1, 7],
        [None, 5, None],
        [None, 2, 4],
        ["S", 9, 3],
        [],
        ["W", 4, 4],
    ]
    book = book_of([None, *row] for row in rows)
    for span in ("B2:B4", "D2:D3", "B5:B6", "C5:C6", "D5:D6"):
        book.active.merge_cells(span)
    book.active.row_dimensions[3].hidden = True
    book.create_sheet("cover", 0)
    table = saved(book, tmp_path)
    assert ["".join(row) for row in table.cells.rows()] == ["N17", "N24", "S93", "W44"]
    assert "merged" in notes_of(table) and "Skipped line 3: hidden" in notes_of(table)
    assert [line.text.split() for line in table.skipped if line.number == 3] == [["N", "5", "7"]]


@pytest.mark.parametrize("error", ["#SPILL!", "#CALC!", "#GETTING_DATA", "#BUSY!", "#DIV/0!"])
def test_an_error_is_an_empty_cell(tmp_path, error):
    book = book_of([["x", "y"], [1, 7], [5, error], [2, 4]])
    book.active["B3"].data_type = "e"
    assert saved(book, tmp_path).cells["y"].to_list() == ["7", "", "4"]


@pytest.mark.parametrize(
    ("cells", "first"),
    [("1,150 715 731", 1150), ("714,250 715 731", 714.25), ("85,710 100 100", 85.71)],
)
def test_commas_that_look_like_thousands_beside_decimal_commas(cells, first):
    table = read_pasted("a;b\n{};0,5\n{};1,25\n{};3\n".format(*cells.split()))
    assert [column.numbers[0] for column in table.columns] == [first, 0.5]
    assert f'"a", {cells.split()[0]} may be a decimal or thousands' in notes_of(table)


def test_early_dates_that_were_typed_as_text_stay_as_typed(tmp_path):
    book = book_of([["x", "at"], [1, "1900-01-05 10:00:00"], [5, "1950-02-01 11:30:00"]])
    assert saved(book, tmp_path).cells[0, "at"] == "1900-01-05 10:00:00"


def test_an_opendocument_sheet_opens(tmp_path):
    cell = '<table:table-cell office:value-type="float" office:value="{}"/>'
    rows = "".join(
        f"<table:table-row>{cell.format(x)}{cell.format(y)}</table:table-row>"
        for x, y in ((1.5, 7), (5, 2.5))
    )
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="a">{rows}</table:table>')
    assert read_table(tmp_path / "a.ods").cells.rows() == [("1.5", "7"), ("5", "2.5")]
