"""New rows are read as the clustered rows were."""

import subprocess
import sys

import numpy as np
import openpyxl
import pytest

from explorer.data.options import ReadOptions
from explorer.data.read.files import read_like, read_table
from explorer.errors import InputError


def grouped(value):
    return f"{value:,.0f}".replace(",", ".")


# The separator, the encoding, the header and how an amount is written.
STYLES = {
    "points group": (";", "utf-8", "kind;amount;size", grouped),
    "no header": (";", "utf-8", "", grouped),
    "years": ("\t", "utf-16", "kind\t2020\t2021", lambda v: f"{v:,.0f}"),
    "multipliers": (
        ",",
        "utf-8",
        "kind,a,b",
        lambda v: f"${v / 1e3:.1f}K" if v > 999 else f"${v:.0f}",
    ),
    "thousands of yen": (",", "cp932", "表\n\n種別,額,数", lambda v: f"{v / 1e3:.1f}千円"),
    "decimal commas": (
        ";",
        "cp1251",
        "Вид;Вес;Число",
        lambda v: f"{v / 1e3:.3f} kg".replace(".", ","),
    ),
    "strays": (",", "utf-8", "kind,a,b", lambda v: f"{v:.0f}%" if v % 1 > 0.1 else "0.5"),
    "fill values": (",", "utf-8", "kind,a,b", lambda v: f"{v / 99:.2f}" if v % 1 > 0.2 else "-999"),
}


def write(path, style, rows):
    separator, encoding, header, spell = STYLES[style]
    kinds = {"cp932": ["甲", "乙", "合計"], "cp1251": ["да", "нет", "1"]}.get(
        encoding, ["a", "2", "1"]
    )
    rng = np.random.default_rng(0)
    amounts = rng.normal(np.tile([600, 5000], 30), 60)
    lines = [
        separator.join([kinds[i % 3], spell(v), str(i * 7 % 11)]) for i, v in enumerate(amounts)
    ]
    path.write_text("\n".join([header, *(lines[row] for row in rows)]).lstrip(), encoding=encoding)
    return path


@pytest.mark.parametrize("style", STYLES)
def test_any_subset_of_the_rows_is_read_as_it_was(tmp_path, style):
    whole = read_table(write(tmp_path / "all.csv", style, range(60)))
    assert whole.row_count == 60 and whole.columns[1].numbers is not None
    rng = np.random.default_rng(1)
    for size in (1, 1, 1, 1, 2, 2, 2, 3, 3, 5, 8, 30):
        rows = rng.choice(60, size, replace=False)
        new = read_like(write(tmp_path / "new.csv", style, rows), whole)
        assert new.cells.equals(whole.cells[rows])
        assert new.columns[0].numbers is None
        for found, column in zip(new.columns[1:], whole.columns[1:], strict=True):
            np.testing.assert_array_equal(found.numbers, column.numbers[rows])


@pytest.mark.parametrize("style", STYLES)
def test_rows_that_were_not_clustered_are_read_as_the_whole_file_reads_them(tmp_path, style):
    whole = read_table(write(tmp_path / "all.csv", style, range(60)))
    first = read_table(write(tmp_path / "first.csv", style, range(40)))
    for rows in (range(41, 60, 2), range(40, 60, 2), [59]):
        new = read_like(write(tmp_path / "new.csv", style, rows), first)
        np.testing.assert_allclose(new.columns[1].numbers, whole.columns[1].numbers[list(rows)])


def run(*arguments):
    command = [sys.executable, "-m", "explorer", "run", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_a_saved_project_gives_rows_their_own_labels_and_names_a_contradiction(tmp_path):
    out, project, new = tmp_path / "out.csv", tmp_path / "p.clusters", tmp_path / "new.csv"
    source = write(tmp_path / "all.csv", "points group", range(60))
    run(source, "--method", "kmeans", "-k", 2, "--scale", "none", "-o", out, "--save", project)
    labels = read_table(out).cells["cluster"]
    assert labels[0] != labels[1]
    assert not run(project, "--assign", write(new, "points group", [1, 3]), out).returncode
    assert read_table(out).cells["cluster"].to_list() == labels[[1, 3]].to_list()
    new.write_text("kind;amount;size\na;4987.5;1\n")
    assert 'Column "amount"' in run(project, "--assign", new, out).stderr


def like(tmp_path, old, new):
    for name, cells in (("old.csv", old), ("new.csv", new)):
        lines = (f"{'abcdef'[i]};{cell}\n" for i, cell in enumerate(cells))
        (tmp_path / name).write_text("name;v\n" + "".join(lines), encoding="utf-8")
    return read_like(tmp_path / "new.csv", read_table(tmp_path / "old.csv")).columns[1]


@pytest.mark.parametrize(
    ("old", "new", "values"),
    [
        (["$1.5K", "$2.5K", "$4K"], ["$613", "$2M"], [0.613, 2000]),
        (["1,5", "2,25", "7"], ["1,234", "1.234"], [1.234, 1234]),
        (["12", "15", "7"], ["2,5", "NA"], [2.5, np.nan]),
        (["2.5", "15", "7"], ["010", "020"], [10, 20]),
        (["2 kg", "3 kg", "7 kg"], ["4", "5kg", "lost"], [4, 5, np.nan]),
    ],
)
def test_new_spellings_follow_the_column(tmp_path, old, new, values):
    np.testing.assert_allclose(like(tmp_path, old, new).numbers, values)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (["2 kg", "3 kg", "7 kg"], "500 g", "unit"),
        (["2", "3", "7"], "5%", "unit"),
        (["12%", "30%", "7%"], "0.15", "unit"),
        (["12千円", "30千円", "7千円"], "15", "unit"),
        (["1,5", "2,25", "7"], "4.5", "decimal mark"),
        (["1.5", "2.25", "7"], "4,5", "decimal mark"),
        (["1.5", "2.25", "7"], "high", "text"),
    ],
)
def test_a_contradiction_is_not_read_as_a_number(tmp_path, old, new, cause):
    column = like(tmp_path, old, [new])
    assert column.numbers is None
    assert cause in str(column.reason) and new in str(column.reason)


@pytest.mark.parametrize("encoding", ["cp932", "utf-8", "utf-8-sig", "utf-16"])
def test_new_rows_have_the_clustered_code_page_or_are_unicode(tmp_path, encoding):
    (tmp_path / "old.csv").write_text("k;x\nﾄｳｷｮｳ;1\nｵｵｻｶ;5\n", encoding="cp932")
    old = read_table(tmp_path / "old.csv", ReadOptions(encoding="cp932"))
    (tmp_path / "new.csv").write_text("k,x\nｵｵｻｶ,2\n", encoding=encoding)
    assert read_like(tmp_path / "new.csv", old).cells.rows() == [("ｵｵｻｶ", "2")]


def test_the_sheet_is_remembered(tmp_path):
    def save(name, titles):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title in titles:
            sheet = book.create_sheet(title)
            for row in [["x", "y"], *([int(title) + i, i * i] for i in range(20))]:
                sheet.append(row)
        book.save(tmp_path / name)
        return tmp_path / name

    old = read_table(save("old.xlsx", ["2025", "2026"]), ReadOptions(sheet="2026"))
    assert read_like(old.path, old).cells[0, "x"] == "2026"
    assert read_like(save("one.xlsx", ["2027"]), old).cells[0, "x"] == "2027"
    with pytest.raises(InputError, match='no sheet "2026"'):
        read_like(save("two.xlsx", ["2027", "2028"]), old)


@pytest.mark.parametrize("text", ["n\tx\t1\n", "n\t3\t1\t7\t2\nm\t4\t1\t7\t1\n", "n,x,1,y,2\n"])
def test_one_or_two_documents_are_documents(tmp_path, text):
    (tmp_path / "old.tsv").write_text("a\tx\t1\ty\t2\nb\ty\t1\nc\tz\t3\tx\t1\ty\t1\n")
    (tmp_path / "new.tsv").write_text(text)
    new = read_like(tmp_path / "new.tsv", read_table(tmp_path / "old.tsv"))
    assert new.terms.counts.shape[0] == text.count("\n")


def test_a_new_matrix_without_labels_has_the_clustered_terms(tmp_path):
    (tmp_path / "old.mat").write_text("2 2 2\n1 1\n2 1\n")
    (tmp_path / "old.mat.clabel").write_text("x\ny\n")
    (tmp_path / "new").write_text("1 2 1\n2 5\n")
    assert read_like(tmp_path / "new", read_table(tmp_path / "old.mat")).terms.names == ["x", "y"]


def test_a_clustered_row_that_sounds_like_a_total_stays_data(tmp_path):
    (tmp_path / "old.csv").write_text("shop,x,y\nA,1,9\nTotal,7,2\nB,3,5\nC,8,1\nD,2,2\n")
    (tmp_path / "new.csv").write_text("shop,x,y\nA,1,9\nB,3,5\nTotal,7,2\n")
    assert read_table(tmp_path / "new.csv").row_count == 2
    assert read_like(tmp_path / "new.csv", read_table(tmp_path / "old.csv")).row_count == 3


@pytest.mark.parametrize(
    ("cells", "values"), [(["4.987", "4.123"], [4987, 4123]), ([4.5, 4.123], [4.5, 4.123])]
)
def test_a_workbook_may_hold_copied_text_or_true_numbers(tmp_path, cells, values):
    (tmp_path / "old.csv").write_text("name;v\na;613\nb;4.987\nc;5.100\n")
    book = openpyxl.Workbook()
    for row in [("name", "v"), *zip("ab", cells, strict=True)]:
        book.active.append(row)
    book.save(tmp_path / "new.xlsx")
    new = read_like(tmp_path / "new.xlsx", read_table(tmp_path / "old.csv"))
    assert new.columns[1].numbers.tolist() == values
