"""Default roles, and the matrix that the roles and scaling give."""

import numpy as np
import polars as pl
import pytest

from explorer.data.features.build import build_features
from explorer.data.options import FeatureSettings, Role
from explorer.data.read.files import read_pasted
from explorer.data.roles import categories, choose_roles, known_classes, row_names
from explorer.errors import InputError

COUNT = 40
RNG = np.random.default_rng(0)
A, B = RNG.normal(10, 2, COUNT), RNG.normal(10, 2, COUNT)
ROW = np.arange(COUNT)
SHUFFLED = RNG.permutation(COUNT)
DEFAULT = FeatureSettings()


def table_of(**columns):
    return read_pasted(pl.DataFrame(columns).write_csv())


def features_of(scale="auto", **columns):
    return build_features(table_of(**columns), FeatureSettings(scale=scale))


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("n", ROW + 1, "row numbers"),
        ("n", SHUFFLED, "row numbers"),
        ("n", ROW + 1001, "row numbers"),
        ("Column 1", ROW * 3, "row numbers"),
        ("CustomerID", SHUFFLED * 37, "identifier"),
        ("userid", ROW // 2, "identifier"),
        ("Sample Number", ROW % 15, "identifier"),
        ("Ｎｏ．", ROW % 15, "identifier"),
        ("顧客ＩＤ", SHUFFLED * 37, "identifier"),
        ("学籍番号", SHUFFLED * 37, "identifier"),
        ("Column 1", ROW % 20, "row numbers"),
        ("X", ROW * 3 + 1, "row numbers"),
        ("...1", ROW * 3 + 1, "row numbers"),
        *(
            (name, ROW % 15 * 7, "identifier")
            for name in ["品番", "伝票№", "〒", "回答者", "商品コード（6桁）"]
        ),
        *((name, 1 + ROW % 2, "codes") for name in ["性別（1=男 2=女）", "Q1_gender", "問2職業"]),
        ("Time (s)", ROW * 0.02, "time of each reading"),
        ("millis", 1003 + ROW * 100 + ROW % 3, "time of each reading"),
        ("zip", 10000 + ROW % 9 * 811, "identifier"),
        ("area", [f"{row * 7:03}" for row in ROW], "leading zeros"),
        ("card", [str(4 * 10**17 + row) for row in ROW], "long codes"),
        ("JAN", 4901234567894 + SHUFFLED * 1013, "long codes"),
        ("year", 2007 + ROW % 3, "date"),
        ("年度", [f"{2007 + row % 3}年" for row in ROW], "date"),
        ("month", 1 + ROW % 12, "date"),
        ("sold", 20240101 + ROW % 28, "date"),
        ("購入日", 45000 + ROW * 3, "date"),
        ("timestamp", 1.7e9 + ROW * 60.5, "date"),
        *(
            ("when", [form.format(1 + row % 12) for row in ROW], "date")
            for form in [
                "2024-01-{:02}",
                "{}/3/2024",
                "{}.03.2024",
                "2024年{}月5日(金)",
                "令和6年{}月5日",
                "R6.{}.5",
                "{}-Mar-24",
                "March {}, 2024",
                "2024-01-05T{:02}:30:00+09:00",
                "{}:30",
            ]
        ),
        ("k", np.full(COUNT, 7.5), "same in every row"),
        ("label", ROW % 3, "label"),
        ("性別", 1 + ROW % 2, "codes"),
        ("cluster", ROW % 3, "earlier result"),
        ("rare", [1.5 * row if row % 5 == 0 else None for row in range(COUNT)], "mostly empty"),
        ("mass", [f"{row + 1}{'kg' if row % 2 else 'g'}" for row in ROW], "mixes units"),
        ("ticket", [f"A/{row}" if row % 3 == 0 else str(row * 91) for row in ROW], "mixed"),
    ],
)
def test_columns_that_are_no_measurements(name, values, reason):
    table = table_of(**{name: values}, a=A, b=B)
    assert reason in str(table.columns[0].reason)
    assert build_features(table, DEFAULT).names == ("a", "b")


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("age", ROW + 20),
        ("length", ROW + 150),
        ("income", np.sort(RNG.integers(2e4, 9e4, COUNT))),
        ("budget", 10**9 + SHUFFLED * 1013),
        ("number of rooms", 1 + ROW % 6),
        ("years", ROW % 30),
        ("Jan", SHUFFLED * 3),
        ("Cd", SHUFFLED % 9),
        ("paid", SHUFFLED * 3),
        ("time", A),
        ("time", np.sort(A)),
        ("X", SHUFFLED * 3),
        ("Total number", SHUFFLED * 3),
        ("Staff (number)", SHUFFLED * 3),
        ("支給額/日", 20_000 + SHUFFLED * 310),
        ("勤続年数", ROW % 30),
        ("membership", ROW % 30),
    ],
)
def test_sorted_and_whole_measurements_are_features(name, values):
    assert name in features_of(**{name: values}, a=A).names


def test_names_and_classes():
    table = table_of(
        code=[f"R{row:03}" for row in ROW],
        市=[chr(0x4E9C + row) + "市" for row in ROW],
        island=["N", "S"] * 20,
        species=["b", "a", "NA", "c "] * 10,
        a=A,
    )
    assert row_names(table, DEFAULT)[0] == "亜市"
    column, codes, names = known_classes(table, DEFAULT)
    assert (column, codes[:4].tolist(), names) == ("species", [1, 0, -1, 2], ["a", "b", "c"])
    assert categories(table_of(region=["NA", "EU"] * 20, a=A), "region")[1] == ["EU", "NA"]
    assert row_names(table_of(a=A), DEFAULT)[2] == "Row 3"

    settings = FeatureSettings(choose_roles(table, columns=["A"], text=None, label="island"))
    assert dict(settings.roles) == {"island": Role.CLASS, "species": Role.IGNORED}
    with pytest.raises(InputError, match='no column "z"'):
        choose_roles(table, columns=["z"], text=None, label=None)
    with pytest.raises(InputError, match="both"):
        choose_roles(table, columns=["a"], text=None, label="a")


def test_prose_is_clustered_only_where_it_is_the_content():
    words = ["red", "wine", "fresh", "bread", "slow", "service", "kind", "staff", "loud", "room"]
    prose = [" ".join(np.random.default_rng(row).choice(words, 14)) for row in ROW]
    assert features_of(id=ROW, stars=1 + ROW % 5, review=prose).of_terms
    assert features_of(a=A, b=B, comments=prose).names == ("a", "b")
    japanese = [f"この店の料理は{chr(0x4E9C + row)}がとても美味しかった" for row in ROW]
    assert table_of(感想=japanese).columns[0].role is Role.TEXT


@pytest.mark.parametrize(
    ("columns", "scale"),
    [
        ({"a": A, "b": 2 * B}, "none"),
        ({"a": A, "b": 10 * B}, "standard"),
        ({"x1": A, "x2": 10 * B}, "none"),
        ({"x": A, "y": 100 * B}, "standard"),
        ({"a": A / 20, "b": B / 200}, "none"),
    ],
)
def test_automatic_scale(columns, scale):
    features = features_of(**columns)
    assert features.scale == scale
    values = np.column_stack(list(columns.values()))
    expected = values if scale == "none" else (values - values.mean(0)) / values.std(0)
    np.testing.assert_allclose(features.matrix, expected, atol=1e-12)


def test_a_far_cell_does_not_cost_comparable_columns_their_units():
    features = features_of(a=np.append(A[1:], 1e7), b=B)
    assert features.scale == "none" and A.max() < features.matrix[-1, 0] < 20
    np.testing.assert_array_equal(features.matrix[:-1].T, [A[1:], B[:-1]])


def test_standardising_extremes():
    scores = (A - A.mean()) / A.std()
    matrix = features_of("standard", a=A + 1e9, b=A * 1e-200).matrix
    np.testing.assert_allclose(matrix, np.column_stack([scores, scores]), atol=1e-6)
    with_far = features_of("standard", a=np.append(A, 1e9))
    np.testing.assert_allclose(with_far.matrix[:-1, 0], scores)
    assert with_far.matrix[-1, 0] > 1e8


@pytest.mark.parametrize("scale", ["auto", "standard", "robust", "log"])
@pytest.mark.parametrize("text", ["x,y\n0.1,5\n", "x,y\n" + "0.1,5\n" * 30])
def test_one_row_and_identical_rows(text, scale):
    matrix = build_features(read_pasted(text), FeatureSettings(scale=scale)).matrix
    assert matrix.shape[1] == 2
    assert np.isfinite(matrix).all()
    assert not np.ptp(matrix, axis=0).any()


def test_robust_and_log_scales():
    lower, median, upper = np.percentile(A, [25, 50, 75])
    np.testing.assert_allclose(
        features_of("robust", a=A).matrix[:, 0], (A - median) / (upper - lower)
    )
    logged = features_of("log", a=np.exp(A)).matrix[:, 0]
    np.testing.assert_allclose(logged, (A - A.mean()) / A.std())
    signed = features_of("log", a=[-100.5, -1, 0, 1, 100.5]).matrix[:, 0]
    assert (np.diff(signed) > 0).all()
    np.testing.assert_allclose(signed, -signed[::-1], atol=1e-12)


GAPPY = "name,x,y,kind\na,1,10,p\nb,,20,q\nc,3,30,q\nd,,,\ne,8,50,\n"


def test_missing_cells_are_skipped_or_imputed():
    table = read_pasted(GAPPY)
    skipped = build_features(table, FeatureSettings(scale="none", missing="skip"))
    assert skipped.exclusions.in_words().to_list() == [
        None,
        "no value in x",
        None,
        "no value in any feature",
        None,
    ]
    assert skipped.matrix.tolist() == [[1, 10], [3, 30], [8, 50]]
    assert "2 rows" in str(skipped.notes[0])
    imputed = build_features(table, FeatureSettings((("kind", Role.FEATURE),), "none", "impute"))
    assert imputed.names == ("x", "y", "kind = p", "kind = q")
    assert imputed.matrix.tolist() == [[1, 10, 1, 0], [3, 20, 0, 1], [3, 30, 0, 1], [8, 50, 0, 1]]


def test_new_rows_get_the_training_scale():
    settings = FeatureSettings((("kind", Role.FEATURE),), "standard", "impute")
    features = build_features(read_pasted(GAPPY), settings, within=np.array([0, 2]))
    assert features.matrix.tolist() == [[-1, -1, 1, 0], [1, 1, 0, 1]]
    new = features.encoder.encode(read_pasted("Kind,y,x\nq,40,\nnew,20,5\n"))
    assert new.matrix.tolist() == [[0, 2, 0, 1], [3, 0, 0, 0]]
    with pytest.raises(InputError, match='no column "y"'):
        features.encoder.encode(read_pasted("x\n1\n"))


def test_the_unused_rows_of_a_form_cost_it_no_column():
    entries = "".join(f"p{row},{a},{b},{a + b}\n" for row, a, b in zip(ROW, A, B, strict=True))
    table = read_pasted("name,a,b,both\n" + entries + ",,,0\n" * 60)
    features = build_features(table, DEFAULT)
    assert (features.names, features.rows.tolist()) == (("a", "b", "both"), ROW.tolist())
    assert table.columns[0].role is Role.NAME
