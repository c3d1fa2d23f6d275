"""Columns, selection, profiles, scores, comparison and documents."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QAbstractSlider, QComboBox

from explorer.data.options import Role
from explorer.gui.files.import_view import ImportView

LEFT = Qt.MouseButton.LeftButton


def on_screen(plot, x, y):
    return plot.mapFromScene(plot.view.mapViewToScene(QPointF(x, y)))


def cell(listing, row, column):
    return listing.model().index(row, column).data().strip()


def test_unticking_a_column_clusters_without_it(opened):
    model = opened.space.columns.list.model()
    model.setData(model.index(2, 0), Qt.CheckState.Unchecked, Qt.ItemDataRole.CheckStateRole)
    opened.settle()
    assert list(opened.result.features.names) == ["x"]
    assert opened.result.cluster_count == 3


def test_a_role_that_leaves_the_features_alone_keeps_the_width(opened):
    opened.session.set_width(0.11)
    opened.space.columns.set_role([3], Role.IGNORED)
    opened.settle()
    assert opened.result.fit.convex.s == 0.11


def test_a_click_selects_the_cluster_everywhere(opened):
    opened.wait(lambda: not opened.window.workers.busy())  # the history arrives after the clusters
    plot = opened.space.map.plot
    plot.grab()
    opened.qtbot.mouseClick(plot.viewport(), LEFT, pos=on_screen(plot, 1, 0))
    assert opened.space.clusters.selected_rows() == [1]
    assert opened.view(opened.space.rows).list.model().rowCount() == 100
    assert "100 rows" in opened.view(opened.space.profile).page.toPlainText()
    assert "Cluster 2" in plot.tip_at(QPointF(1, 0))


def test_one_cluster_says_what_to_do_next_unless_it_was_asked_for(app, tmp_path):
    np.savetxt(path := tmp_path / "blob.tsv", np.random.default_rng(0).normal(size=(200, 2)))
    app.open(path)
    divide = app.space.scope.divide
    assert app.result.cluster_count == 1 and divide.isVisible()
    divide.click()
    app.settle()
    assert app.result.cluster_count == 4 and not app.space.scope.isVisible()
    app.session.set_width(50)
    app.settle()
    assert app.result.cluster_count == 1 and not divide.isVisible()


@pytest.mark.parametrize(
    ("tool", "corners"),
    [
        ("Box", [(-0.4, -0.2), (0.2, 0.2), (0.4, 0.4)]),
        ("Lasso", [(-0.4, -0.2), (0.4, -0.2), (0.4, 0.4), (-0.4, 0.4)]),
    ],
)
def test_a_box_or_lasso_selects_the_rows_within(opened, tool, corners):
    opened.do(tool)
    plot, bot = opened.space.map.plot, opened.qtbot
    places = [on_screen(plot, *corner) for corner in corners]
    bot.mouseMove(plot.viewport(), places[0])
    bot.mousePress(plot.viewport(), LEFT, pos=places[0])
    for place in places[1:]:
        bot.wait(25)
        bot.mouseMove(plot.viewport(), place)
    bot.mouseRelease(plot.viewport(), LEFT, pos=places[-1])
    opened.settle()
    assert np.array_equal(
        opened.session.selection.picked, np.flatnonzero(opened.result.row_labels == 0)
    )


def test_rows_sort_by_value_and_can_be_searched(opened):
    rows = opened.view(opened.space.rows)
    rows.list.horizontalHeader().setSortIndicator(5, Qt.SortOrder.AscendingOrder)
    opened.settle()
    values = [cell(rows.list, line, 5) for line in range(401)]
    assert values[-1] == "" and values[:-1] == sorted(values[:-1], key=float)
    rows.search.setText("KIND 4")
    opened.settle()
    assert rows.list.model().rowCount() == 40
    rows.list.selectAll()
    assert set(opened.result.row_labels[opened.session.selection.picked]) == {4}


def test_a_name_follows_its_rows_and_stays_text(opened):
    name, model = "<b>&x</b>", opened.space.clusters.model()
    model.setData(model.index(2, 0), name)
    assert name in opened.view(opened.space.profile).page.toPlainText()
    for s, names in ((5.0, []), (0.1, [name])):
        opened.session.set_width(s)
        opened.settle()
        assert list(opened.result.names.values()) == names
    assert cell(opened.space.clusters, 2, 0) == name
    for _ in range(3):
        opened.do("Undo")
    assert not opened.result.names
    opened.do("Redo")
    assert opened.result.title(2) == name


def test_clustering_inside_a_selection_and_going_back(opened):
    opened.session.selection.select_clusters([0, 1])
    opened.do("Cluster inside the selection")
    assert opened.result.sizes.tolist() == [120, 100]
    opened.do("Go back")
    assert opened.result.cluster_count == 5


def test_scores(opened):
    assert "ARI 1.000" in opened.view(opened.space.classes).caption.text()
    assert opened.view(opened.space.heat_map).grid.cells.shades.shape == (5, 2)
    quality = opened.view(opened.space.quality)
    opened.do("Test stability")
    assert float(cell(quality.list, 0, 1)) > 0.8
    assert cell(quality.list, 0, 2) == "1.00 stable"


def test_two_runs_side_by_side(opened):
    opened.do("Pin this run")
    opened.session.change(method="kmeans", k=4)
    opened.settle()
    compare = opened.view(opened.space.compare)
    compare.moved.click()
    assert [m.content.result.cluster_count for m in compare.maps] == [5, 4]
    assert len(opened.session.selection.picked) in (40, 60)
    opened.session.restore(opened.session.pins[0][1])
    assert opened.result.fit is opened.session.pins[0][1].fit


@pytest.mark.parametrize("view", ["pca", "separation", "embedding"])
def test_projections_and_colourings(app, view):
    app.do("Customers")
    panel = app.space.map
    panel.view.choose(view)
    panel.colour.choose(5)
    app.settle()
    scene = panel.plot.content
    assert (
        scene.layout.projection.axis_titles[0][:2]
        == {"pca": "PC", "separation": "Se", "embedding": "t-"}[view]
    )
    assert {text for text, _ in scene.colouring.legend} == {"Basic", "Family", "Premium"}


def test_documents_get_a_slider_for_k_a_tree_and_terms(app):
    app.do("Short reviews")
    app.do("More clusters")
    assert app.result.cluster_count == 5
    tree = app.view(app.space.tree).tree
    for _ in range(2):  # to the root, and on to its larger side
        app.qtbot.keyClick(tree, Qt.Key.Key_Right)
    assert 0 < len(app.space.clusters.selected_rows()) < 5
    app.session.selection.select_clusters([0])
    app.settle()
    text = app.view(app.space.profile).page.toPlainText()
    assert "Discriminating terms" in text and "ISim" in text
    app.do("First iteration")
    assert app.clustering.shown.cluster_count <= 2
    app.space.options.choices["method"].choose("convex")
    app.session.change(k=4)
    app.settle()
    assert app.result.space.components and app.result.cluster_count == 4


def test_the_import_view_previews_and_rereads(opened):
    opened.do("Import options")
    view = opened.dialog(ImportView)
    view.header.setValue(0)
    opened.wait(lambda: not opened.window.workers.busy("reading"))
    assert cell(view.preview, 0, 0) == "name"
    view.accept()
    opened.settle()
    assert opened.session.table.row_count == 402


def test_controls_have_names_and_fit_a_small_screen(opened):
    for kind in (QAbstractButton, QAbstractItemView, QAbstractSlider, QComboBox):
        for widget in opened.window.findChildren(kind):
            ours = not widget.inherits("QScrollBar") and not widget.inherits("QHeaderView")
            assert widget.accessibleName() or not (ours and widget.isVisible()), widget
    opened.space.options.more.click()
    least = opened.window.minimumSizeHint()
    assert least.width() <= 1280 and least.height() <= 680
