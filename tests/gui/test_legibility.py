"""What is on screen can be read, and agrees with itself."""

from dataclasses import replace

import pytest
from PySide6.QtGui import QColor

from explorer.gui.plots.grid import HIGH, LOW, lettering
from explorer.gui.plots.printing import plot_image


def test_no_clusters_title_is_cut_short(opened):
    opened.session.change(k=12)
    opened.settle()
    listing = opened.space.clusters
    listing.setFixedWidth(36 * listing.fontMetrics().horizontalAdvance("0"))
    opened.settle()
    assert listing.model().rowCount() >= 10
    needed = listing.sizeHintForIndex(listing.model().index(9, 0)).width()
    assert listing.columnWidth(0) >= needed
    assert listing.horizontalScrollBar().maximum() == 0


@pytest.mark.parametrize("side", [0, 1])
def test_compare_colours_the_current_run_as_the_list_does(opened, side):
    opened.do("Pin this run")
    opened.session.change(method="kmeans", k=3)
    opened.settle()
    opened.clustering.present(replace(opened.result, identities=(7, 0, 9)))  # as after many runs
    compare = opened.view(opened.space.compare)
    compare.choices[side].choose(None)
    compare.choices[1 - side].choose(opened.session.pins[0][1])
    opened.settle()
    current, pinned = (compare.maps[index].content.result for index in (side, 1 - side))
    assert current.identities == opened.result.identities == (7, 0, 9)
    assert set(current.identities) < set(pinned.identities)


def test_cells_all_show_their_numbers_or_none_does(qapp):
    texts = ["1", "1,234,567"]
    assert lettering(texts, 200, 30) == (0, 1)
    assert lettering(texts, 30, 200) == (-90, 1)
    assert lettering(texts, 30, 30)[1] == 0


def test_a_saved_heat_map_has_its_colour_scale(opened):
    grid = opened.view(opened.space.heat_map).grid
    image, below = plot_image(grid, 1), int(grid.view.sceneBoundingRect().bottom()) + 12
    strip = {QColor(image.pixel(x, below)).name() for x in range(image.width())}
    assert {LOW.name(), HIGH.name()} < strip and len(strip) > 30


def test_a_wide_font_hides_no_button_for_files(opened):
    font, bar = opened.window.font(), opened.space.file_tools
    font.setLetterSpacing(font.SpacingType.PercentageSpacing, 170)
    buttons = list(map(bar.widgetForAction, bar.actions()))
    for button in buttons:
        button.setFont(font)
    opened.wait(lambda: bar.width() >= sum(button.sizeHint().width() for button in buttons))
    opened.wait(lambda: all(button.isVisible() for button in buttons))
