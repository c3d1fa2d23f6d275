import numpy as np
import pytest

from explorer.analysis.explain.views import project
from explorer.analysis.space import build_space
from explorer.data.options import FeatureSettings
from tests.made import documents, labelled, segmented, shoppers, table_of


def view(result, kind, columns=(0, 1)):
    labels, table = result.fit.labels, result.table
    shown = project(
        result.features, result.space, kind, labels=labels, columns=columns, table=table
    )
    assert shown.xy.shape == (len(labels), 2) and shown.xy.dtype == np.float32
    assert shown.xy.flags.c_contiguous and np.isfinite(shown.xy).all()
    return shown


def test_columns_are_in_the_files_units_and_the_circle_follows_the_scaling(tmp_path):
    result = segmented(tmp_path)
    shown = view(result, "columns", (1, 0))
    written = (
        result.table.cells[result.features.rows].select("spend", "年齢").cast(float).to_numpy()
    )
    assert shown.xy == pytest.approx(written)
    assert shown.axis_titles == ("spend", "年齢")
    assert shown.radius_scale == pytest.approx(written.std(axis=0), rel=0.02)


def test_imputed_cells_are_drawn_and_a_log_scale_has_no_circle(tmp_path):
    settings = FeatureSettings(scale="log", missing="impute")
    shown = view(labelled(shoppers(tmp_path), np.zeros(60), features=settings), "columns")
    assert 24 < shown.xy[4, 0] < 45 and "imputed" in shown.note
    assert shown.radius_scale is None


def test_timestamps_keep_their_digits(tmp_path):
    seconds = np.array([3.5, 1.25, 9.5, 4.75])
    table = table_of(tmp_path / "t.csv", {"a": 1.7e9 + seconds, "b": seconds})
    shown = view(labelled(table, [0, 0, 1, 1]), "columns")
    assert shown.axis_titles[0] == "a − 1,700,000,000"
    assert shown.xy[:, 0].tolist() == seconds.tolist()


def test_principal_axes_keep_distances_and_name_their_columns(tmp_path):
    result = segmented(tmp_path)
    shown = view(result, "pca")
    lengths = [np.linalg.norm(xy - xy[0], axis=1) for xy in (shown.xy, result.space.points)]
    assert lengths[0] == pytest.approx(lengths[1], abs=1e-5)
    assert shown.radius_scale == (1, 1) and "% of variance" in shown.axis_titles[0]
    assert {name for name, _ in shown.loadings[0]} == {"年齢", "spend"}


@pytest.mark.parametrize("kind", ["pca", "separation"])
@pytest.mark.parametrize("components", [0, 3])
def test_documents_part_by_topic_along_named_terms(tmp_path, kind, components):
    result = documents(tmp_path)
    space = build_space(result.features, "cosine", components)
    shown = project(result.features, space, kind, labels=result.fit.labels)
    assert len(set(shown.xy[:12, 0] > 0)) == len(set(shown.xy[12:, 0] > 0)) == 1
    assert shown.loadings[0][0][0] in result.features.names


@pytest.mark.parametrize("kind", ["pca", "columns", "separation", "embedding"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (4, 1), (3, 1_000)])
@pytest.mark.parametrize("clusters", [1, 9])
def test_every_view_takes_odd_shapes(tmp_path, kind, shape, clusters):
    values = np.random.default_rng(0).normal(size=shape)
    table = table_of(tmp_path / "t.csv", {f"v{j}": column for j, column in enumerate(values.T)})
    result = labelled(table, np.arange(shape[0]) % clusters)
    assert len(np.unique(view(result, kind, (0, shape[1] - 1)).xy[:, 0])) == shape[0]


def test_an_axis_through_components_gives_its_share_of_all_the_variance(tmp_path):
    values = np.random.default_rng(0).normal(size=(200, 12)) * np.linspace(2, 1, 12)
    table = table_of(tmp_path / "t.csv", {f"v{j}": column for j, column in enumerate(values.T)})
    features = labelled(table, np.zeros(200)).features
    shown = project(features, build_space(features, "euclidean", 3), "pca")
    share = shown.xy[:, 0].var() / features.matrix.var(axis=0).sum()
    assert shown.axis_titles[0] == f"PC 1 ({share:.0%} of variance)"
