"""The window in a made-up language of full-width letters, where English stands out."""

import re

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QAction, QTextDocumentFragment
from PySide6.QtWidgets import (
    QAbstractItemView,
    QComboBox,
    QDialog,
    QGraphicsScene,
    QMessageBox,
    QTabBar,
    QTextEdit,
    QWidget,
)

from explorer import language
from explorer.gui.files.import_view import ImportView
from explorer.gui.plots.base import Plot
from explorer.gui.plots.survey import TrackPlot
from tests.catalogue import widened, write_pseudo_translation

# Names that are the same in every language.
NAMES = (
    r"Cluster Explorer|\((Ctrl|Esc)[^)]*\)|ARI|NMI|BIC|"
    r"PNG|SVG|PDF|bayon|CLUTO|(?i:utf)|EUC|\S*\.log"
)
PROPERTIES = ("text", "title", "toolTip", "windowTitle", "accessibleName", "placeholderText")
ROLES = (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole)


@pytest.fixture
def translated(tmp_path, monkeypatch, launch):
    monkeypatch.setattr(language, "_catalogue", language._catalogue)
    monkeypatch.setattr(language, "in_use", language.in_use)
    write_pseudo_translation(tmp_path, "xx")
    language.use_language("xx", tmp_path)
    return launch()


def texts_of(widget):
    yield from map(widget.property, (*PROPERTIES, "iconText", "specialValueText"))
    if isinstance(widget, QTabBar):
        yield from map(widget.tabText, range(widget.count()))
    elif isinstance(widget, QComboBox):
        yield from map(widget.itemText, range(widget.count()))
    elif isinstance(widget, QTextEdit):
        yield widget.toPlainText()
    elif isinstance(widget, Plot):
        if isinstance(widget, TrackPlot):
            yield from (widget.caption, widget.tip_at(QPointF(0.5, 0)))
        yield from (axis.labelText for axis in widget.axes.values())
    elif isinstance(widget, QAbstractItemView) and widget.accessibleName():
        model = widget.model()
        for column in range(model.columnCount()):
            for role in ROLES:
                yield model.headerData(column, Qt.Orientation.Horizontal, role)
                yield from (
                    model.index(r, column).data(role) for r in range(min(9, model.rowCount()))
                )


def english_in(window):
    for widget in [window, *window.findChildren(QWidget), *window.findChildren(QAction)]:
        # Qt translates its own, and pyqtgraph's menu is never shown.
        if widget.objectName().startswith(("Scroll", "_q_")) or isinstance(
            widget.parent(), QGraphicsScene
        ):
            continue
        for text in filter(None, texts_of(widget)):
            plain = QTextDocumentFragment.fromHtml(text).toPlainText()
            if re.search("[A-Za-z]{3}", re.sub(NAMES, "", plain)):
                yield plain


def tour(app):
    app.do("pin")
    app.do("more")
    app.session.selection.select_clusters([0])
    for _, page in (app.space.views | app.space.details).values():
        app.space.show_view(page)
        app.wait(lambda: not app.window.workers.busy())
    app.view(app.space.tree)
    app.view(app.space.profile)
    app.do("stability")
    app.do("notes")
    app.space.status.popup.close()
    yield from english_in(app.window)
    for key, kind in (("import", ImportView), ("about", QMessageBox), ("quit", QMessageBox)):
        app.do(key)
        app.dialog(kind)
        app.wait(lambda: not app.window.workers.busy("reading"))
        yield from english_in(app.window)
        app.dialog(QDialog).reject()
    app.session.saved_work = app.session.work


def test_no_word_bypasses_the_catalogue_and_nothing_reads_one(translated, blobs, tmp_path):
    app, table, texts = translated, tmp_path / "表", tmp_path / "文"
    table.write_text(widened(blobs.read_text("utf-8")), "utf-8")
    app.open(table)
    assert app.result.sizes.tolist() == [120, 100, 80, 60, 40]
    english = set(english_in(app.window))

    model = app.space.clusters.model()
    for name, names in (("常連", ["常連"]), (model.index(0, 0).data(), [])):
        model.setData(model.index(0, 0), name)
        assert list(app.result.names.values()) == names
    app.do("tool.lasso")
    assert (app.space.map.plot.tool, app.action("tool.lasso").shortcut()) == (
        "lasso",
        "Ctrl+Shift+L",
    )
    app.space.columns.list.selectRow(0)
    english |= set(tour(app))

    random, topics = np.random.default_rng(0), ("犬猫鳥魚馬牛", "山川海空森島", "赤青白黒緑紫")
    lines = [
        "\t".join(
            [f"文{row}", *(f"{term}\t1" for term in random.permutation(list(topics[row % 3]))[:4])]
        )
        for row in range(60)
    ]
    texts.write_text("\n".join(lines), "utf-8")
    app.open(texts)
    english |= set(tour(app))
    english = sorted(text for text in english if str(tmp_path) not in text)
    assert not english, "\n".join(english)
