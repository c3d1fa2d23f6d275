"""What is done by default about long tails, far cells, categories and gaps."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explorer.analysis.pipeline import analyse, assign_rows
from explorer.analysis.settings import Settings
from explorer.data.features.build import build_features
from explorer.data.features.gaps import RIDGE, WIDEST
from explorer.data.options import FeatureSettings, Role
from explorer.data.read.files import read_pasted
from explorer.outputs.frames import row_results
from explorer.outputs.project import Project, load_project, save_project


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def table_of(columns):
    return read_pasted(pl.DataFrame(columns, nan_to_null=True).write_csv())


def prepared(columns, **choices):
    return build_features(table_of(columns), FeatureSettings(**choices))


def numbered(matrix):
    return {f"v{place}": values for place, values in enumerate(matrix.T)}


def notes(features):
    return "\n".join(map(str, features.notes))


def skewness(values):
    return np.mean((values - values.mean()) ** 3) / values.std() ** 3


def finds(columns, groups):
    count = len(set(groups))
    labels = analyse(table_of(columns), Settings.of(method="kmeans", k=count)).fit.labels
    return len(set(zip(labels, groups, strict=True))) == count == len(set(labels))


@pytest.mark.parametrize("count", [300, 20_000])
def test_only_long_tailed_amounts_are_logged(rng, count):
    amounts = rng.lognormal(3, 1.5, count)
    columns = {
        "spend": amounts,
        "refunded": np.append(amounts[2:], [-5, -40]),
        "height": rng.normal(170, 9, count),
        "balance": amounts - 20,
        "mistyped": np.append(rng.normal(170, 9, count - 1), 1e9),
        "apart": rng.normal(10, 1, count) + 50 * (np.arange(count) % 12 == 0),
    }
    features = prepared(columns)
    assert [n for n, kind in features.treatments.items() if kind == "log"] == ["spend", "refunded"]
    np.testing.assert_allclose(features.matrix.std(axis=0), 1, atol=0.01)
    assert 0 < skewness(features.matrix[:, 0]) < 0.7  # tamed, and by no more than it takes


def test_groups_that_span_magnitudes_are_found(rng):
    groups = np.arange(54) % 3
    columns = {name: 20.0**groups * rng.lognormal(0, 0.2, 54) for name in ("items", "spend")}
    assert finds(columns, groups)


def test_one_far_cell_harms_nothing_and_is_named(rng):
    groups = np.arange(600) % 5
    points = rng.normal(size=(5, 50))[groups] * 2 + rng.normal(size=(600, 50))
    points[17, 3] = 9999999999
    assert finds(numbered(points), groups)
    assert '"v3" (row 18)' in notes(prepared(numbered(points)))
    assert prepared(numbered(points), scale="none").matrix.max() == 9999999999


@pytest.mark.parametrize("others", [0, 1, 12])
def test_a_far_cell_in_a_column_that_is_nearly_always_zero(rng, others):
    seldom = np.zeros(600)
    seldom[:others], seldom[-1] = rng.uniform(4, 5, others), 9999999999
    scaled = prepared({"seldom": seldom, "height": rng.normal(170, 9, 600)}).matrix[:, 0]
    assert np.ptp(scaled) == pytest.approx(2)
    if others > 2:
        assert (scaled[:others] - scaled[others] > 0.7).all()


@pytest.mark.parametrize("names", [("x", "y"), ("x1", "x2"), ("lat", "lon")])
def test_coordinates_keep_their_tails_and_small_far_groups(rng, names):
    points = rng.lognormal(0, 0.8, (500, 2))
    points[:10] += 40
    np.testing.assert_array_equal(prepared(dict(zip(names, points.T, strict=True))).matrix, points)


def test_a_column_may_have_its_own_scale(rng):
    columns = {"spend": rng.lognormal(3, 1.5, 200), "height": rng.normal(170, 9, 200)}
    automatic, standard = prepared(columns), prepared(columns, scale="standard")
    own = prepared(columns, transforms=(("spend", "none"),))
    assert own.treatments == {"spend": "none", "height": "standard"}
    np.testing.assert_array_equal(own.matrix.T, [columns["spend"], automatic.matrix[:, 1]])
    own = prepared(columns, scale="standard", transforms=(("spend", "auto"),))
    np.testing.assert_array_equal(own.matrix.T, [automatic.matrix[:, 0], standard.matrix[:, 1]])


def customers(rng, count=90):
    groups = np.arange(count) % 3
    return {
        "plan": np.array(["basic", "plus", "max"])[groups],
        "paper": np.array(["post", "mail", "mail"])[groups],
        "region": np.array([7, 3, 5])[groups],
        "owner": 1 * (groups == 1),
        "age": rng.normal(40, 9, count),
        "income": rng.normal(400, 90, count),
    }


def test_related_categories_carry_a_table_and_are_two_apart(rng):
    features = prepared(customers(rng))
    assert list(features.treatments.values()) == [
        *["categories"] * 3,
        "yes or no",
        *["standard"] * 2,
    ]
    step = features.matrix[1] - features.matrix[0]
    for column, width in {"plan": 3, "paper": 1, "region": 3, "owner": 1}.items():
        own = [name.startswith(column) for name in features.names]
        assert (sum(own), np.linalg.norm(step[own])) == (width, pytest.approx(2))
    assert finds(customers(rng), np.arange(90) % 3)
    plain = prepared(customers(rng), scale="none")
    assert set(plain.matrix[:, :-2].ravel()) == {0, 1} and len(plain.names) == 11


def test_new_rows_match_codes_by_value_and_may_have_unseen_categories(rng):
    features = prepared(customers(rng))
    new = read_pasted("plan,paper,region,owner,age,income\nbasic,post,7.0,0,1,1\nx,y,9,0,1,1\n")
    matrix = features.encoder.encode(new).matrix[:, :8]
    np.testing.assert_array_equal(matrix, [features.matrix[0, :8], [0, 0, 0, 1, 0, 0, 0, 0]])


@pytest.mark.parametrize("count", [40, 5000])
def test_unrelated_categories_stay_out_and_ticks_are_one_apart(rng, count):
    columns = {f"word{letter}": rng.choice(["p", "q", "r"], count) for letter in "abcd"}
    columns |= {"owner": 1 * (np.arange(count) % 10 == 0)}
    columns |= {"age": rng.normal(40, 9, count), "income": rng.normal(400, 90, count)}
    features = prepared(columns)
    assert features.names == ("owner", "age", "income")
    assert set(features.matrix[:, 0]) == {0, 1}


@pytest.mark.parametrize("words", [("Y", "N", ""), ("for", "against", "?")])
def test_votes_with_gaps_cluster(rng, words):
    party = np.arange(120) % 2
    votes = (party[:, None] + np.arange(16) + (rng.random((120, 16)) < 0.05)) % 2
    votes[rng.random(votes.shape) < 0.1] = 2
    assert finds(numbered(np.array(words)[votes]), party)


def test_every_column_left_out_is_named_under_its_reason(rng):
    columns = {f"m{place}": rng.normal(size=50) for place in range(4)}
    columns |= {f"word{place}": ["p"] * 50 for place in range(40)}
    columns |= {"label": ["a", "b"] * 25, "name": [f"n{row}" for row in range(50)]}
    features = prepared(columns, roles=(("m0", Role.IGNORED),))
    assert len(features.notes) == 4 and '(not chosen): "m0".' in notes(features)
    for name in columns:
        assert notes(features).count(f'"{name}"') == (name not in features.names)


def test_a_gap_gets_its_expectation_given_the_row(rng):
    points = rng.normal(size=(4000, 1)) + 0.4 * rng.normal(size=(4000, 6))
    gappy = np.where(rng.random(points.shape) < 0.02, np.nan, points)
    gappy[0], gappy[1], gappy[2] = [1, 2, 1, 1, np.nan, np.nan], np.nan, np.nan
    gappy[1, :2], gappy[2, 0] = 1, 1
    features = prepared(numbered(gappy))
    assert str(features.exclusions.reason(2)) == "values in under a third of the features"
    assert features.exclusions.count == 1 and features.estimated[:2].tolist() == [2, 4]
    covariance, means = np.cov(points.T), points.mean(axis=0)
    known = covariance[:4, :4] + RIDGE * np.diag(covariance.diagonal()[:4])
    expected = means[4:] + covariance[4:, :4] @ np.linalg.solve(known, gappy[0, :4] - means[:4])
    np.testing.assert_allclose(features.matrix[0], [1, 2, 1, 1, *expected], atol=0.03)


@pytest.mark.parametrize("scale", ["auto", "none", "standard"])
def test_a_far_cell_spoils_no_estimate(rng, scale):
    points = rng.normal(size=(300, 1)) + 0.1 * rng.normal(size=(300, 4))
    whole = prepared(numbered(points), scale=scale).matrix
    points[0, 0], points[1:9, 0] = 1e10, np.nan
    found = prepared(numbered(points), scale=scale).matrix
    np.testing.assert_allclose(found[1:9, 0], whole[1:9, 0], atol=0.5)


def test_a_very_wide_table_fills_gaps_with_medians(rng):
    points = rng.normal(size=(30, WIDEST + 1))
    points[4, 7] = np.nan
    features = prepared(numbered(points), scale="none")
    assert features.matrix[4, 7] == np.nanmedian(points[:, 7]) and features.estimated[4] == 1


def test_only_mostly_empty_columns_are_left_out(rng):
    points = rng.normal(size=(100, 4))
    points[:45, 0], points[45:90, 1], points[40:, 2] = np.nan, np.nan, np.nan
    features = prepared(numbered(points))
    assert features.names == ("v0", "v1", "v3") and len(features.rows) == 100


def messy(rng, count):
    columns = customers(rng, count) | {"spend": rng.lognormal(3, 2, count).round()}
    columns["income"][5] = 1e9
    for name in ("age", "spend"):
        columns[name][rng.random(count) < 0.1] = np.nan
    columns["plan"][rng.random(count) < 0.1] = ""
    return columns


def test_estimated_rows_are_marked_and_a_project_prepares_as_before(rng, tmp_path):
    table = table_of(messy(rng, 90))
    result = analyse(table, Settings.of(method="kmeans", k=3, transforms=(("age", "robust"),)))
    gaps = sum((cells.fill_null("") == "").to_numpy().astype(int) for cells in table.cells)
    assert row_results(result)["estimated_cells"].to_list() == gaps.tolist()
    save_project(Project(table, result.settings, result), tmp_path / "p.clusters")
    opened = load_project(tmp_path / "p.clusters").current
    assert opened.settings == result.settings
    for features in (opened.features, assign_rows(opened, table)[0]):
        np.testing.assert_array_equal(features.matrix, result.features.matrix)
        assert features.treatments == result.features.treatments
        assert features.estimated.tolist() == gaps.tolist()
    complete = analyse(table_of(customers(rng)), result.settings)
    assert "estimated_cells" not in row_results(complete).columns


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 9999), st.sampled_from([30, 200, 5000]), st.integers(0, 4))
def test_the_order_of_rows_and_columns_changes_nothing(seed, count, dropped):
    rng = np.random.default_rng(seed)
    columns = dict(list(messy(rng, count).items())[dropped:])
    order = rng.permutation(count)
    first = prepared(columns)
    second = prepared({name: columns[name][order] for name in rng.permutation(list(columns))})
    assert first.treatments == second.treatments
    assert first.rows.tolist() == sorted(order[second.rows])
    back = np.argsort(order[second.rows]), [second.names.index(name) for name in first.names]
    np.testing.assert_allclose(second.matrix[np.ix_(*back)], first.matrix, 1e-12, 1e-12)


def test_order_chooses_neither_the_known_class_nor_the_text():
    remarks = ["ok"] * 300 + [f"{row} " + "word " * 30 for row in range(300)]
    for step in (1, -1):
        columns = {"type": ["a", "b"] * 300, "group": ["c", "d"] * 300, "remark": remarks[::step]}
        roles = {c.name: c.role for c in table_of(dict([*columns.items()][::step])).columns}
        assert roles == {"type": Role.IGNORED, "group": Role.CLASS, "remark": Role.TEXT}


def test_preparing_imports_neither_scipy_nor_scikit_learn(rng, tmp_path):
    pl.DataFrame(messy(rng, 90), nan_to_null=True).write_csv(tmp_path / "t.csv")
    script = (
        "import pathlib, sys\n"
        "from explorer.data.features.build import FeatureSettings, build_features\n"
        "from explorer.data.read.files import read_table\n"
        "build_features(read_table(pathlib.Path(sys.argv[1])), FeatureSettings())\n"
        "assert not {'scipy', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "t.csv"], check=True)


def test_prose_that_most_rows_lack_does_not_displace_the_numbers():
    remarks = [
        " ".join(f"w{row}x{word}" for word in range(150)) * (row % 4 == 0) for row in range(80)
    ]
    table = table_of({"loss": np.arange(80) * 1.5, "remark": remarks})
    assert [column.role for column in table.columns] == [Role.FEATURE, Role.IGNORED]


def test_categories_spelled_like_the_header_are_no_repeated_header():
    table = table_of({"a": list("aabbc") * 20, "b": list("babcc") * 20})
    assert table.row_count == 100


@pytest.mark.parametrize(("quitters", "rows"), [(0, 40), (2, 43)])
def test_a_respondent_with_no_answers_keeps_their_line(quitters, rows):
    answers = np.random.default_rng(0).integers(1, 6, (40, 10))
    lines = [",".join(f"q{n}" for n in range(10)), *(",".join(map(str, row)) for row in answers)]
    lines[20:20] = ["," * 9, "", *["3,4" + "," * 8] * quitters]
    table = read_pasted("\n".join(lines))
    assert table.row_count == rows
    assert len(build_features(table, FeatureSettings()).rows) == 40
