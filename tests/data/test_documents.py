import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from explorer.data.features.terms import fit_terms
from explorer.data.infer.file_format import looks_like_bayon
from explorer.data.options import ReadOptions
from explorer.data.read import fields as scan
from explorer.data.read.bayon import (
    read_bayon,
    write_assignments,
    write_centroids,
    write_clusters,
)
from explorer.data.read.cluto import write_clustering
from explorer.data.read.files import read_pasted, read_table
from explorer.data.read.term_counts import stack_rows
from explorer.errors import InputError


def read_cluto(path):
    return read_table(path, ReadOptions(format="cluto"))


def tabbed(text):
    return text.replace(" ", "\t").replace("/", "\n") + "\n"


def rows_of(matrix, names):
    return [{names[j]: row[j] for j in np.flatnonzero(row)} for row in matrix.toarray()]


def terms_in(text):
    return set(fit_terms(pl.Series([text]), idf=False, max_terms=None)[0].names)


GOOD = "a 日本 1 今日 3 高校 2/b 日本 2 数学 1/c 今日 1 高校 1 国語 5 英語 3"


@pytest.mark.parametrize(
    "text",
    [
        GOOD,
        "a x 1 y 2/b y 1 z 2/c z 3 x 1",
        "a x 1 y 2/b z 1",
        "a x 1 y 2 z 3 w 4/b x 1 y 2 z 3 w 4",
        "a 3 1 7 2/b 1 1/c 2 1 3 1 9 4",
        "a x 1 y 2  /b y 1    /c z 3 x 1 y 1",
    ],
)
def test_bayon_files_are_recognised(text):
    assert looks_like_bayon(tabbed(text))
    for ending in ("\r\n", "\r"):
        saved = tabbed(text).replace("\n", ending)
        assert looks_like_bayon(saved)
        assert read_bayon(saved, "f").row_count == text.count("/") + 1


SAVED = "d1 x 1 y 2/d2 y 3/d3 z 4 x 5 y 6"
AS_SAVED = {
    "title": ("My documents\t\t\n\n" + tabbed(SAVED), [1]),
    "comments": ("# by\tme\n" + tabbed(SAVED).replace("d3", "# d9\tq\t1\nd3") + "#\n", [1, 4, 6]),
    "footer": (tabbed(SAVED) + "Made in May\t\t\n", [4]),
    "names": (tabbed("id key value/" + SAVED), [1]),
    "trailing tabs": (tabbed(SAVED).replace("\n", "\t\t\r\n"), []),
    "trailing commas": (tabbed(SAVED).replace("\n", ",,\r\n"), []),
    "CSV": ("d1,x,1,y,2,,\r\nd2,y,3,,,,\r\nd3,z,4,x,5,y,6\r\n", []),
    "spaces": (SAVED.replace("/", "\n"), []),
    "quoted": (re.sub(r"([a-z]\d?)", r'"\1"', tabbed(SAVED)), []),
}


@pytest.mark.parametrize("kind", AS_SAVED)
def test_bayon_files_as_people_save_them(monkeypatch, kind):
    monkeypatch.setattr(scan, "BLOCK_BYTES", 10)
    text, skipped = AS_SAVED[kind]
    table = read_pasted(text)
    assert table.cells["id"].to_list() == ["d1", "d2", "d3"]
    rows = rows_of(table.terms.counts, table.terms.names)
    assert rows == [{"x": 1, "y": 2}, {"y": 3}, {"z": 4, "x": 5, "y": 6}]
    assert [line.number for line in table.skipped] == skipped


def test_an_empty_first_document_and_odd_ids_are_kept():
    table = read_pasted(tabbed(f'd0/{SAVED}/#5 x 1/"a,""b""" x 1'))
    assert table.cells["id"].to_list() == ["d0", "d1", "d2", "d3", "#5", 'a,"b"']


def test_among_ids_with_spaces_a_lone_one_is_an_empty_document():
    assert read_pasted(tabbed(SAVED).replace("d", "doc ") + "doc 4\n").row_count == 4


def test_a_csv_of_fixed_pairs_is_a_table():
    assert read_pasted("1,f,34,Tokyo,5,gold,3,a,1\n2,m,51,Osaka,6,basic,1,b,2\n").terms is None


def test_a_cluto_matrix_may_have_old_mac_line_ends(tmp_path):
    (tmp_path / "a.mat").write_bytes(b"2 2\r1 2\r3 4\r")
    assert read_cluto(tmp_path / "a.mat").terms.counts.toarray().tolist() == [[1, 2], [3, 4]]


def test_decimal_commas_throughout_are_named():
    text = tabbed("a x 1,5 y 2/b y 0,5/c z 3,25 x 1")
    assert looks_like_bayon(text)
    with pytest.raises(InputError, match="line 1: the value '1,5'"):
        read_bayon(text, "f")


@pytest.mark.parametrize(
    "text",
    [
        "1 red 4.5/2 blue 3/3 red 7",
        "1 red 4.5/2 blue/3 red 7/4 green 1",
        "1 red 4.5/2 blue NA/3 red 7",
        "1 f 34 Tokyo 500/2 m 51 Osaka 620/3 f 29 Tokyo 410",
        "1 f 34 Tokyo 500/2 m 51/3 f 29 Tokyo 410/4 m 33 Osaka 300/5 f 41 Kyoto 380",
        "1 f 34 Tokyo 500 gold 3/2 m 51 Osaka 620 basic 1",
        "1 yes 3 no 2/2 no 1 no 5/3 yes 2 yes 1",
        "id home goals away goals/1 Leeds 2 York 1/2 York 0 Hull 3",
        "1 2 3 4 5/6 7 8 9 10/11 12 13",
        "a 1.5 2/b 2.5 3",
        "x,y/1,2",
        "",
    ],
)
def test_tables_are_not_taken_for_bayon_files(text):
    assert not looks_like_bayon(tabbed(text))


@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("d x  1 y 2", "extra tab"),
        ("d x 1 y", "'y' has no value"),
        ("d x 4kg", "'4kg' of 'x'"),
        ("d x 1 y 4kg z 1 w 1 v 2", "'4kg' of 'y'"),
        ("d x nan", "'nan'"),
        ("d x 1e999", "'1e999'"),
    ],
)
def test_a_malformed_line_is_named(monkeypatch, place, line, cause):
    monkeypatch.setattr(scan, "BLOCK_BYTES", 30)
    lines = GOOD.split("/")
    text = tabbed("/".join([*lines[:place], line, *lines[place:]]))
    assert looks_like_bayon(text)
    with pytest.raises(InputError, match=f"f.tsv, line {place + 1}: .*{cause}"):
        read_bayon(text, "f.tsv")


words = st.text("abc日本é-_1", min_size=1, max_size=3)
values = st.one_of(st.integers(-5, 5), st.floats(1e-30, 1e30), st.just(0))


@given(
    st.lists(st.lists(st.tuples(words, values), max_size=6), min_size=1, max_size=30),
    st.sampled_from(["\n", "\r\n", "\t\t\n", "\n\n"]),
)
def test_bayon_rows_are_read_as_written(rows, ending):
    rows[0].append(("first", 1))
    lines = ["\t".join([f"d {i}", *(f"{k}\t{v}" for k, v in row)]) for i, row in enumerate(rows)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scan, "BLOCK_BYTES", 40)
        table = read_bayon(ending.join(lines), "f")
    assert table.cells["id"].to_list() == [f"d {i}" for i in range(len(rows))]
    for found, row in zip(rows_of(table.terms.counts, table.terms.names), rows, strict=True):
        assert found == pytest.approx({k: v for k, v in row if v}, rel=1e-14, abs=0)


@given(st.sampled_from(["", "2 3\n", "2 3 2\n"]), st.text("0123 \t\n\r.e-x日", max_size=30))
def test_any_text_is_read_or_refused_clearly(tmp_path_factory, header, body):
    path = tmp_path_factory.getbasetemp() / "any.mat"
    path.write_bytes((header + body).encode())
    for read in (lambda: read_cluto(path), lambda: read_bayon(body, "any")):
        try:
            table = read()
        except InputError as error:
            assert str(error).startswith("any") and "\n" not in str(error)
        else:
            table.terms.counts.check_format()
            assert table.terms.counts.shape == (table.row_count, len(table.terms.names))


def test_a_sparse_cluto_matrix_with_its_labels(tmp_path):
    (tmp_path / "m.mat").write_bytes(b"\xef\xbb\xbf3 3 3\r\n1 2  3 0.5\r\n\r\n 2 1e1 \r\n\r\n")
    for suffix, labels in (
        ("clabel", "x\ny\n日本\n"),
        ("rlabel", "a\nb\nc"),
        ("rclass", "p\nq\np\n"),
    ):
        (tmp_path / f"m.mat.{suffix}").write_text(labels, encoding="utf-8")
    table = read_cluto(tmp_path / "m.mat")
    assert rows_of(table.terms.counts, table.terms.names) == [{"x": 2, "日本": 0.5}, {}, {"y": 10}]
    assert table.cells.rows() == [("a", "p"), ("b", "q"), ("c", "p")]
    assert table.terms.idf
    (tmp_path / "m.mat.rclass").write_text("p\n")
    with pytest.raises(InputError, match="1 line, and the matrix needs 3"):
        read_cluto(tmp_path / "m.mat")


def test_a_dense_cluto_matrix(tmp_path):
    (tmp_path / "m.mat").write_text("2 2\n1 0\n-3 4\n")
    terms = read_cluto(tmp_path / "m.mat").terms
    assert rows_of(terms.counts, terms.names) == [{"col1": 1}, {"col1": -3, "col2": 4}]
    assert not terms.idf


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("MATLAB 5.0", "line 1: a CLUTO matrix starts"),
        ("2 3 2\n1 1\n4 1\n", "line 3: there is no column '4'"),
        ("2 3 2\n0 1\n1 1\n", "line 2: there is no column '0'"),
        ("2 3 2\n1 1\n2\n", "line 3: a column has no value"),
        ("2 3 2\n1 1,5\n2 1\n", "line 2: '1,5' is not a number"),
        ("3 3 2\n1 1\n2 1\n", "promises 3 rows, but 2"),
        ("2 3 3\n1 1\n2 1\n", "promises 3 values, but 2"),
        ("2 2\n1 2\n3\n", "line 3: it has 1 value"),
        ("1 99999999999 1\n1 1\n", "line 1: a matrix needs"),
    ],
)
def test_a_malformed_cluto_matrix_is_refused(tmp_path, text, cause):
    (tmp_path / "m.mat").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_cluto(tmp_path / "m.mat")


def test_writers(tmp_path):
    path, ids, labels = tmp_path / "out", ["a", "b\tb", "c", "d"], np.array([0, 0, -1, 1])
    cosines = np.array([0.5, 0.75, 0, 1])
    write_clusters(path, ids, labels, cosines, False)
    assert path.read_bytes() == b"1\tb b\ta\n2\td\n"
    write_clusters(path, ids, labels, cosines, True)
    assert path.read_bytes() == b"1\tb b\t0.75\ta\t0.5\n2\td\t1\n"
    write_clustering(path, labels)
    assert path.read_bytes() == b"0\n0\n-1\n1\n"
    write_assignments(path, ["a", "b"], np.array([[1, 0], [-1, -1]]), np.array([[1, 0.5], [0, 0]]))
    assert path.read_bytes() == b"a\t2\t1\t1\t0.5\nb\n"
    write_centroids(path, csr_array(np.array([[0.6, 0.8], [1, 0]])), ["x", "日本"])
    terms = read_bayon(path.read_text(encoding="utf-8"), "out").terms
    assert rows_of(terms.counts, terms.names) == [{"日本": 0.8, "x": 0.6}, {"x": 1}]


def test_idf_the_cap_and_new_rows():
    terms = read_bayon(tabbed("a all 1 x 2 y 1/b all 1 x 1/c all 3"), "f").terms
    assert fit_terms(terms, idf=None, max_terms=None)[1].toarray()[0].tolist() == [1, 2, 1]
    encoder, matrix = fit_terms(terms, idf=True, max_terms=1)
    assert rows_of(matrix, encoder.names) == [{"y": np.log(3)}, {"x": np.log(1.5)}, {}]
    assert matrix.nnz == 2
    new = read_bayon(tabbed("n unknown 9 y 1 x 4/m unknown 1"), "g").terms
    assert rows_of(encoder.transform(new), encoder.names) == [{"x": 4 * np.log(1.5)}, {}]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("The Bank's rates didn't rise 5% https://example.org/a", "bank rates rise"),
        ("このラーメンはとてもおいしいです。値段が高かった", "ラーメン おいしい 値段 高い"),
        ("ｉＰｈｏｎｅのﾊﾞｯﾃﾘｰと経済政策について", "iphone バッテリー 経済 政策"),
        ("私はうどんを食べました", "うどん 食"),
        ("机器学习方法", "机器 器学 学习 习方 方法"),
        ("학교에서 공부를", "학교 공부"),
        ("भारत l'école", "भारत école"),
        ("อาหารไทย", "อาห าหา หาร ารไ รไท ไทย"),
        ("the 123 !!", ""),
    ],
)
def test_terms_of_text(text, terms):
    assert terms_in(text) == set(terms.split())


def test_text_rows_keep_their_places_and_new_text_gets_the_same_weights():
    texts = pl.Series(["red apple apple pie", None, "red apple", "", "zebra"])
    encoder, matrix = fit_terms(texts, idf=None, max_terms=None)
    idf = np.log(2.5)
    rows = rows_of(matrix, encoder.names)
    assert rows[0] == pytest.approx({"red": idf, "apple": (1 + np.log(2)) * idf})
    assert [set(row) for row in rows[1:]] == [set(), {"red", "apple"}, set(), {"zebra"}]
    assert (encoder.transform(texts[::-1]).toarray() == matrix.toarray()[::-1]).all()


@pytest.mark.parametrize(("sizes", "columns"), [([2], [0, 3]), ([3], [0, 1]), ([3, -1], [0, 1])])
def test_rows_that_would_be_stacked_out_of_bounds_are_refused(sizes, columns):
    with pytest.raises(ValueError):
        stack_rows([(np.array(sizes), np.array(columns), np.ones(2))], 3)
