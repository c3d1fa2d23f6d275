"""Files as people save them give the table that they meant."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

from explorer.data.features.build import build_features
from explorer.data.options import FeatureSettings, ReadOptions
from explorer.data.read import delimited as split
from explorer.data.read.files import preview_table, read_pasted, read_table
from explorer.errors import InputError

FILES = Path(__file__).parent.parent / "files"
EXPECTED = json.loads((FILES / "expected.json").read_text(encoding="utf-8"))


def rows_of(table):
    columns = [
        table.cells.get_column(column.name).to_list()
        if column.numbers is None
        else [None if np.isnan(value) else value for value in column.numbers]
        for column in table.columns
    ]
    return [list(row) for row in zip(*columns, strict=True)]


@pytest.mark.parametrize("name", EXPECTED)
def test_saved_files(name):
    table, expected = read_table(FILES / name), EXPECTED[name]
    assert rows_of(table) == expected["rows"]
    if expected["header"] is None:
        assert table.options.header_row == 0
    else:
        pairs = zip(table.cells.columns, expected["header"], strict=True)
        assert all(wanted in (found, "*") for found, wanted in pairs)
    again = read_table(FILES / name, table.options)
    assert again.cells.equals(table.cells)
    assert rows_of(again) == rows_of(preview_table(FILES / name, ReadOptions())) == rows_of(table)


HEAD = "shop,x,y\n"
TOP, BOTTOM = "A,1.5,20\nB,2.5,35\n", "C,4,10\nD,8.5,45\nE,3,15\n"
BODY = TOP + BOTTOM
CLEAN = HEAD + BODY
ROWS = [["A", 1.5, 20], ["B", 2.5, 35], ["C", 4, 10], ["D", 8.5, 45], ["E", 3, 15]]
SAME_TABLE = {
    "carriage returns": CLEAN.replace("\n", "\r"),
    "doubled carriage returns": CLEAN.replace("\n", "\r\r\n"),
    "end-of-file mark": CLEAN + "\x1a",
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators on data only": HEAD + BODY.replace("\n", ",\n"),
    "trailing separator on the header only": "shop,x,y,\n" + BODY,
    "margin": ",,,\n" + "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "title with commas": "Sales, by shop, in 2024, all regions\n\n" + CLEAN,
    "title as wide as the table": "Report,Sales,Draft\n\n" + CLEAN,
    "export details": "Exported,2024-01-05\nRows,5\n" + CLEAN,
    "long preamble": "".join(f"Setting {i}: on\n" for i in range(150)) + CLEAN,
    "unit to the right of the title": "売上表,,（単位：千円）\n" + CLEAN,
    "comments": "# made by a, b, c\n" + HEAD + "# first, second, third\n" + TOP + "# x\n" + BOTTOM,
    "NumPy header": "# " + CLEAN,
    "group names": ",size,\n" + CLEAN,
    "codes and years above the names": "T-1,A01,A02\n年度,2020,2021\n" + CLEAN,
    "vertically merged name": "shop,size,\n,x,y\n" + BODY,
    "units": HEAD + ",cm,kg\n" + BODY,
    "units in brackets": HEAD + "(name),(cm),[furlong]\n" + BODY,
    "units in Japanese": HEAD + "単位,千円,人\n" + BODY,
    "unknown units": HEAD + ",furlong,stone\n" + BODY,
    "a logger's four header rows": "TOA5,st,CR1000,123,v2,T1\n"
    + HEAD
    + "TS,Volts,Deg C\n,Smp,Avg\n"
    + BODY,
    "Qualtrics": "Id,Q1,Q2\n" + HEAD + ",".join(['"{""ImportId"":""QID""}"'] * 3) + "\n" + BODY,
    "subheadings below a gap": HEAD + ",,\n,品質,均質\n" + BODY,
    "a teacher's statistics": CLEAN + "クラス平均,3.9,25\n最高点,8.5,45\n受験者数,5,5\n",
    "a form's example": HEAD + "例）山田,8,70\n" + BODY,
    "repeated header": HEAD + TOP + HEAD + BOTTOM,
    "joined files": HEAD + TOP + "\ufeff" + HEAD + BOTTOM,
    "pages": "Report\n" + HEAD + TOP + "\nReport\n" + HEAD + BOTTOM,
    "total": CLEAN + "Total,19.5,125\n",
    "stale total": CLEAN + "合　計,19,120\n",
    "total without a word": CLEAN + ",19.5,125\n",
    "total on top": HEAD + "全国,19.5,125\n" + BODY,
    "subtotals": HEAD + TOP + "東 集計,4,55\n" + BOTTOM + "西 集計,15.5,70\n総計,19.5,125\n",
    "average": CLEAN + "Average,3.9,25\n",
    "statistics": CLEAN + "\nMean,3.9,25\nSD,2.7,14.6\nMax,8.5,45\n",
    "total and notes": CLEAN + "計,19.5,125\n※速報値,,\n出典：総務省,,\n",
    "note with commas": CLEAN + "\nSource: survey, 2024, table 3, revised\n",
    "second table": CLEAN + "\nregion,low,high\nN,1,2\nS,3,5\n",
    "pipes": CLEAN.replace(",", "|"),
    "full-width commas": CLEAN.replace(",", "，"),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "European": CLEAN.replace(",", ";").replace(".", ","),
    "European with tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("2.5", '"2,5"'),
}


@pytest.mark.parametrize("kind", SAME_TABLE)
def test_layouts_give_the_clean_table_and_account_for_every_line(kind):
    text = SAME_TABLE[kind]
    table = read_pasted(text)
    assert table.cells.columns == ["shop", "x", "y"]
    assert rows_of(table) == ROWS
    lines = len(text.replace("\r\r\n", "\n").splitlines())
    assert 1 + table.row_count + len(table.skipped) == lines


@pytest.mark.parametrize(
    "last",
    [
        "Max,2,30",
        "Note book,2,30",
        "時計,2,30",
        "Average,2,30",
        "Total Energy,2,30",
        "F,,",
        "F,NA,NA",
        "#5,2,30",
    ],
)
def test_a_last_row_of_data_is_no_footer(last):
    assert read_pasted(CLEAN + last).row_count == 6


@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize(
    "first",
    [
        "Z,pending,error",
        "山田,未受験,休み",
        "Z,<0.5,<0.1",
        "Z,-,-",
        "Z,(absent),(absent)",
        "A,lost,torn",
    ],
)
def test_a_first_row_with_words_for_its_values_is_data(first, gap):
    table = read_pasted(f"{HEAD}{gap}{first}\n{BODY}")
    assert table.cells.columns == ["shop", "x", "y"]
    assert rows_of(table) == [[first.split(",")[0], None, None], *ROWS]


@pytest.mark.parametrize("first", ["S0,lost,torn,wet", "2024-01-05,lost,torn,", "Z,lost,torn,3"])
def test_a_first_row_is_known_as_data_by_its_other_cells(first):
    label = "2024-02-0" if first[0] == "2" else "S"
    body = "".join(f"{label}{row},{row * 3 % 7},{row % 4},{row * 5 % 9}\n" for row in range(1, 9))
    table = read_pasted(f"key,a,b,c\n{first}\n{body}")
    assert (table.cells.columns, table.row_count) == (["key", "a", "b", "c"], 9)


@pytest.mark.parametrize(
    "rows", ["Max,2,30\nMin,4,20\n", "F,MAX,20\nG,2,30\n", "F,2,平均\nG,2,30\n"]
)
def test_names_and_answers_that_sound_like_statistics_stay(rows):
    assert read_pasted(CLEAN + rows).row_count == 7


def test_words_for_values_after_a_gap_start_no_second_table():
    assert read_pasted(f"{HEAD}{TOP}\nZ,未受験,休み\n{BOTTOM}").row_count == 6


def test_a_national_row_is_a_total_though_its_rates_do_not_add_up():
    body = "".join(f"県{row},{row * row},{20 + row % 3},{40 + row % 5}\n" for row in range(1, 11))
    table = read_pasted(f"県,人口,率,年齢\n全国,385,21.2,42.4\n{body}")
    assert [line.number for line in table.skipped] == [2]


def test_a_department_that_adds_up_by_chance_stays():
    text = "dept,n\n営業,1\n人事,2\n会計,3\n営業,4\n人事,2\n会計,1\n営業,2\n会計,5\n"
    assert read_pasted(text).row_count == 8


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("id,2020,2021\n7,1.5,2\n9,3.5,4\n4,5,6\n", ["id", "2020", "2021"]),
        ("県,2020年,2021年\n甲,15,2\n乙,35,4\n丙,5,6\n", ["県", "2020年", "2021年"]),
        ("店,4月,5月\n甲,15,2\n乙,35,4\n丙,5,6\n", ["店", "4月", "5月"]),
        ("人口,,\n県,2020,2021\n甲,15,2\n乙,35,4\n丙,5,6\n", ["県", "2020", "2021"]),
        ("0,1\n1.5,2.5\n3.5,0.1\n5.5,6.1\n", ["0", "1"]),
        (",0,1,2\n0,1.5,2.5,1\n1,3.5,0.1,7\n2,5.5,6.1,2\n", ["Column 1", "0", "1", "2"]),
        ("name,1,2,3\na,1.5,2.5,1\nb,3.5,0.1,7\nc,5.5,6.1,2\n", ["name", "1", "2", "3"]),
        ("id,400,450,520\n1,.5,.2,.3\n2,.4,.1,.7\n3,.9,.6,.2\n", ["id", "400", "450", "520"]),
        ("a,2024-01-01,2024-02-01\nb,1,2\nc,3,5\n", ["a", "2024-01-01", "2024-02-01"]),
        ("x,x,,x (2)\n1,2,3,4\n5,6,7,9\n", ["x", "x (3)", "Column 3", "x (2)"]),
        (
            ",男,,女,\n県,数,率,数,率\n甲,1,2,3,4\n乙,5,6,7,9\n",
            ["県", "男 数", "男 率", "女 数", "女 率"],
        ),
        ('"height\n(cm)", weight \n1,2\n3,5\n', ["height (cm)", "weight"]),
        ("*,^a$\n1,2\n3,5\n", ["* ", "^a$ "]),
        ("県,人口,,面積\n,男,女,\n甲,1,2,3\n乙,5,6,7\n丙,2,2,1\n", ["県", "男", "女", "面積"]),
        (
            "日,雨,雨,雨\n\n,,品質,均質\n甲,1,8,1\n乙,5,8,1\n丙,2,5,1\n",
            ["日", "雨", "雨 品質", "雨 均質"],
        ),
        ("設問,4,3,2,1\n甲,15,2,7,1\n乙,35,4,0,9\n丙,5,6,8,2\n", ["設問", "4", "3", "2", "1"]),
        ("x　y\n1　2\n3　5\n", ["x", "y"]),
        ("m,s\n1,2\n3,5\n", ["m", "s"]),
        ("Name,Trial 3\nYear,2024\n\nx,y\n1,2\n3,5\n4,4\n7,1\n2,9\n", ["x", "y"]),
        ("# x y\n1.5 2\n3 5\n", ["x", "y"]),
        ("x y\n1 1.5 2\n2 3.5 5\n3 1.5 7\n", ["Column 1", "x", "y"]),
        ("Body mass\n1.5\n3\n", ["Body mass"]),
        ("name,city\nAnn,Oslo\nBo,Rome\n", ["name", "city"]),
        ("text\nWell, it works\nGood\nSlow, dear, and loud\nFine, I think\n", ["text"]),
    ],
)
def test_names(text, names):
    assert read_pasted(text).cells.columns == names


@pytest.mark.parametrize(
    "text",
    [
        "1,2,3\n4,5,6\n7,8,10\n",
        "5.1,3.5,setosa\n4.9,3,setosa\n6,2,virginica\n",
        "2001,1995\n2010,1987\n1999,2003\n",
        "A,2020,1.5\nB,2021,2.5\nC,2022,3\n",
        "2000,1950\n1500,1200\n3100,800\n",
        "0,1,2\n1,1,0\n2,0,0\n",
        "NA,2,3\n4,5,7\n7,8,10\n",
        "oops,2,1\n4,5,7\n7,8,10\n",
        "0,0\n1.5,2.5\n3.5,1.5\n",
        "1,5;2,5\n3,5;4,25\n7;1\n",
        "今日は晴れです。\n明日は雨です。\n昨日は曇りでした。\n",
    ],
)
def test_files_without_a_header_lose_no_row(text):
    table = read_pasted(text)
    assert (table.options.header_row, table.row_count) == (0, 3)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["(1,234.50)", "$ 5", "-$3", "$(2)", "4-", "$ -"], [-1234.5, 5, -3, -2, -4, None]),
        (["１，２３４", "－５", "−6", "▲ 7", "　８．５"], [1234, -5, -6, -7, 8.5]),
        (["\\1,200", "￥300", "450円", "-\\20"], [1200, 300, 450, -20]),
        (["1.5万円", "8,000円", "2億円"], [15000, 8000, 2e8]),
        (["$1.5M", "$20K", "$900"], [1.5e6, 20000, 900]),
        (["12千円", "15千円", "7千円"], [12, 15, 7]),
        (["1 234,5", "1\u202f000", "0,5"], [1234.5, 1000, 0.5]),
        (["1'234.5", "12,34,567", "1.5E+03"], [1234.5, 1234567, 1500]),
        (["1.234,5", "1.234", "12"], [1234.5, 1234, 12]),
        (["1.234.567", "1.234", "12"], [1234567, 1234, 12]),
        (["1,234", "0,435", "2"], [1.234, 0.435, 2]),
        (["1,200", "987", "45,000"], [1200, 987, 45000]),
        (["1.234", "2.345", "2,5", "3.456"], [1.234, 2.345, 2.5, 3.456]),
        (["1", "inf", "-Infinity", "NaN", "1e999", "2"], [1, None, None, None, None, 2]),
        (["5", "-", "…", "x", "#DIV/0!", "未回答", "7"], [5, None, None, None, None, None, 7]),
        (["170", "165cm", "180", "175"], [170, 165, 180, 175]),
        (["2.5", "500g", "3", "4"], [2.5, None, 3, 4]),
        (["12%", "0.15", "30%", "8%"], [12, None, 30, 8]),
        (["90 mg/dL", "110 mg/dL", "85 mg/dL"], [90, 110, 85]),
        (["12.5", "-999", "-3", "-999.0", "20"], [12.5, None, -3, None, 20]),
        (["1250", "-999", "30"], [1250, -999, 30]),
        (["12", "-999", "-300"], [12, -999, -300]),
        (["007.5", "010.0", "123.5"], [7.5, 10, 123.5]),
    ],
)
def test_spellings_of_numbers(cells, values):
    text = "name\tv\n" + "".join(f"{'abcdefg'[i]}\t{cell}\n" for i, cell in enumerate(cells))
    table = read_pasted(text)
    assert [row[1] for row in rows_of(table)] == values
    assert table.cells["v"].to_list() == cells


def test_what_settles_an_ambiguous_mark():
    def first(text, **options):
        return read_pasted(text, ReadOptions(**options)).columns[0].numbers[0]

    ambiguous = "a\tb\n1,234\t7\n2,345\t9\n"
    with pytest.raises(InputError, match=r'"a", 1,234 may be.*decimal mark'):
        first(ambiguous)
    assert first(ambiguous, decimal=",") == 1.234
    assert first(ambiguous, decimal=".") == 1234
    assert first(ambiguous.replace("7", "0,5")) == 1.234
    assert first(ambiguous.replace("7", "0.5")) == 1234
    assert first(ambiguous.replace("a", "売上")) == 1234
    assert first("a;b\n1.234;0,5\n2.345;9\n") == 1234
    assert first("a;b\n1.234;7\n917;9\n2.500;3\n") == 1234
    with pytest.raises(InputError, match="decimal mark"):
        first('a,b\n1.234,"0,5"\n2.345,9\n')
    assert first("a\n0,435\n12,5\n7\n") == 0.435


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ('5" disk,2,30', '5" disk'),
        ('"open,2,30', '"open'),
        ('"Big" Al,2,30', '"Big" Al'),
        (' "a, b" ,2,30', "a, b"),
        (r'"say \"hi\", ok",2,30', 'say "hi", ok'),
        ('"C:\\",2,30', "C:\\"),
        ('",2,30', '"'),
    ],
)
def test_stray_quotes_swallow_no_rows(line, name):
    table = read_pasted(f"{HEAD}{line}\n{BODY}{line}\n")
    assert rows_of(table) == [[name, 2, 30], *ROWS, [name, 2, 30]]


def test_an_overlong_row_stays_but_is_not_clustered():
    table = read_pasted(HEAD + TOP + "X,1,234,50\n" + BOTTOM)
    features = build_features(table, FeatureSettings(missing="impute"))
    assert table.cells.row(2) == ("X", "1", "234", "50")
    assert features.rows.tolist() == [0, 1, 3, 4, 5]
    assert "more cells" in str(features.exclusions.reason(2))
    assert "line 4" in str(table.notes[0])


def test_prose_keeps_its_unquoted_commas():
    table = read_pasted("x,memo\n1,fine\n5,slow, dear, loud\n2,\n7,good\n4,ok\n")
    assert table.cells.row(1) == ("5", "slow, dear, loud")


def test_lists_of_answers_are_no_decimals():
    table = read_pasted('q,x\n"1,3",5\n"2,4",4\n1,3\n"1,2",1\n')
    assert "lists" in str(table.columns[0].reason)


def test_unquoted_decimal_commas_are_refused():
    with pytest.raises(InputError, match="names 2 columns, but the rows have 4"):
        read_pasted("x,y\n1,5,2,25\n3,5,4,75\n2,5,1,5\n")


def test_columns_are_typed_from_all_their_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(split, "STRETCH_BYTES", 50_000)
    lines = [f"{row % 7},{row % 11},{row % 13}" for row in range(60_000)]
    lines[50_000], lines[55_000], lines[58_000] = "0.5,oops,007", "", "1,2,3,4"
    path = tmp_path / "long.csv.gz"
    path.write_bytes(gzip.compress("\n".join(["a,b,c", *lines]).encode(), 1))
    table = read_table(path)
    a, b, c, _ = table.columns
    assert (a.numbers[50_000], b.missing, str(c.reason)) == (0.5, 1, "codes with leading zeros")
    assert [line.number for line in table.skipped] == [55_002]
    assert any('"oops" on line 50002' in str(note) for note in table.notes)
    assert any("line 58002" in str(note) for note in table.notes)
    assert preview_table(path, ReadOptions(), 20).row_count == 20


def test_japanese_that_starts_far_down_a_file_is_read(tmp_path):
    path = tmp_path / "late.csv"
    rows = "shop,x,y\n" + "abc,1.234,5.678\n" * 30_000 + "東京都渋谷区の店,1,2\n" * 50
    path.write_bytes(rows.encode("cp932"))
    assert read_table(path).cells[-1, "shop"] == "東京都渋谷区の店"


def test_the_users_choices_are_obeyed():
    assert read_pasted(CLEAN, ReadOptions(header_row=0)).row_count == 6
    assert read_pasted(CLEAN, ReadOptions(header_row=2)).cells.columns == ["A", "1.5", "20"]
    assert read_pasted(CLEAN.replace(",", "~"), ReadOptions(separator="~")).cells.width == 3
    assert read_table(FILES / "cp1252.csv", ReadOptions(encoding="cp1251")).cells[0, 0] == "Orlйans"


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"", {}, "is empty"),
        (b"\xef\xbb\xbf \r\n", {}, "is empty"),
        (b",,\n,,\n", {}, "is empty"),
        (b"x,y\n", {}, "no rows"),
        (bytes(range(256)) * 4, {}, "binary"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", {}, "binary"),
        (b"PK\x03\x04 and no more", {}, "not a workbook"),
        (b"PAR1\x15\x04 and no more", {}, "damaged"),
        (gzip.compress(CLEAN.encode())[:-9], {}, "damaged"),
        (b'[{"x": 1, "y": 2}]', {}, "JSON"),
        (b"x\n\xff\n", {"encoding": "utf-8"}, "not utf-8"),
        (b"x\n1\n", {"encoding": "base64"}, "no encoding"),
        (b"x\n1\n", {"header_row": 9}, "no line 9"),
        (b"x\n1\n", {"separator": "ab"}, "one character"),
        (b"name,city\nAnn,Oslo\nBo,Rome\n", {}, "no numeric columns"),
    ],
)
def test_bad_files_get_one_clear_line(tmp_path, content, options, cause):
    path = tmp_path / "bad.csv"
    path.write_bytes(content)
    with pytest.raises(InputError, match=cause) as error:
        build_features(read_table(path, ReadOptions(**options)), FeatureSettings())
    assert "\n" not in str(error.value)


def test_paths_that_are_no_files(tmp_path):
    with pytest.raises(InputError, match="folder"):
        read_table(tmp_path)
    with pytest.raises(InputError, match="no file"):
        read_table(tmp_path / "absent.csv")
