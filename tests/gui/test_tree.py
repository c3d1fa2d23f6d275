"""The drawn tree, and the figures that stand beside each cluster."""

import numpy as np
import pytest
from PySide6.QtCore import Qt

from explorer.palette import colour
from tests.gui.test_main_job import pixels_near

LEFT = Qt.MouseButton.LeftButton


def tree_of(app, **changes):
    app.session.change(**changes)
    app.settle()
    return app.view(app.space.tree).tree


@pytest.mark.parametrize("method", ["convex", "bisection"])
@pytest.mark.parametrize("k", [1, 2, 5, 200])
def test_the_tree_holds_each_cluster_once_and_a_click_selects_a_branch(opened, method, k):
    tree = tree_of(opened, method=method, k=k)
    assert sorted(cluster for tip in tree.tips for cluster in tip.clusters) == list(range(k))
    assert tree.top.size == 400
    for branch, place in tree.places.items():
        assert tree.rect().contains(place.toPoint())
        assert branch.size == opened.result.sizes[list(branch.clusters)].sum()
        opened.qtbot.mouseClick(tree, LEFT, pos=place.toPoint())
        assert opened.session.selection.clusters == sorted(branch.clusters)


def test_the_tree_has_the_clusters_colours_and_follows_the_selection(opened):
    tree = tree_of(opened)
    assert all(pixels_near(tree, colour(each)) > 60 for each in opened.result.identities)
    opened.session.selection.select_clusters([1])
    assert opened.space.tree.caption.text() == "Cluster 2 · 100 rows (25%)"
    other = next(tip for tip in tree.tips if tip.clusters == (3,))
    adding = Qt.KeyboardModifier.ControlModifier
    opened.qtbot.mouseClick(tree, LEFT, adding, tree.places[other].toPoint())
    assert opened.session.selection.clusters == [1, 3]


def test_a_folded_branch_opens_by_mouse_and_by_keys(opened):
    tree, panel = tree_of(opened, k=200), opened.space.tree
    root, folded = tree.top, next(tip for tip in tree.tips if tip.children)
    opened.qtbot.mouseDClick(tree, LEFT, pos=tree.places[folded].toPoint())
    assert tree.top is folded and panel.whole.isVisible()
    panel.whole.click()
    assert tree.top is root and not panel.whole.isVisible()
    for _ in range(30):
        opened.qtbot.keyClick(tree, Qt.Key.Key_Right)
    (first,) = opened.session.selection.clusters
    opened.qtbot.keyClick(tree, Qt.Key.Key_Down)
    assert first not in opened.session.selection.clusters
    for _ in range(30):
        opened.qtbot.keyClick(tree, Qt.Key.Key_Left)
    assert tree.top is root and len(opened.session.selection.clusters) == 200


def test_the_list_gives_each_clusters_own_share_and_typical_row(opened):
    model, result = opened.space.clusters.model(), opened.result
    for cluster, share in enumerate(["30.0%", "25.0%", "20.0%", "15.0%", "10.0%"]):
        cells = [model.index(cluster, column).data().strip() for column in (2, 3)]
        own = np.flatnonzero(result.fit.labels == cluster)
        points = result.space.points[own]
        nearest = own[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()]
        assert cells == [share, f"item {nearest}"]


def test_shares_agree_with_the_profile_where_rows_are_in_no_cluster(app, tmp_path):
    random = np.random.default_rng(0)
    knots = random.normal(0, 0.02, (200, 2)) + np.repeat([[0, 0], [1, 1]], 100, axis=0)
    np.savetxt(path := tmp_path / "knots.tsv", np.r_[knots, random.uniform(-3, 4, (60, 2))])
    app.open(path)
    app.session.change(k=9, method="hdbscan")
    app.settle()
    assert app.result.sizes.sum() < 250 and not app.space.dial.isVisible()
    share = float(app.space.clusters.model().index(0, 2).data().strip().rstrip("%"))
    assert f"({share:.0f}%)" in app.view(app.space.profile).page.toPlainText()


def test_a_rings_label_sits_on_the_ring(app, tmp_path):
    random = np.random.default_rng(0)
    angles, radii = random.uniform(0, 2 * np.pi, 900), np.repeat([3, 1], [600, 300])
    rings = np.c_[np.cos(angles), np.sin(angles)] * (radii + random.normal(0, 0.06, 900))[:, None]
    np.savetxt(path := tmp_path / "rings.tsv", rings)
    app.open(path)
    assert app.result.sizes.tolist() == [600, 300]
    places, _deviations = app.space.map.plot.content.anchors
    assert np.hypot(*places.T) == pytest.approx([3, 1], abs=0.2)
