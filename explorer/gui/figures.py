"""A result's figures at a fixed size, for the report and the command."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication

from explorer.analysis import history
from explorer.analysis.explain.trust import Silhouettes
from explorer.analysis.result import Result
from explorer.data.write.atomic import atomic_write
from explorer.gui.plots.base import Plot
from explorer.gui.plots.curves import Curve, Curves
from explorer.gui.plots.printing import plot_image
from explorer.gui.plots.scatter import Scatter
from explorer.gui.plots.scene import Scene
from explorer.gui.plots.silhouette import SilhouettePlot
from explorer.language import _

LARGE, SMALL = (860, 540), (480, 320)
REPORT_RATIO = 2

Figure = tuple[str, QImage]  # with its caption


def start_without_screen() -> None:
    if QApplication.instance() is None:
        # Elsewhere the usual platform needs no display, and it alone finds the fonts.
        if sys.platform == "linux":
            os.environ["QT_QPA_PLATFORM"] = "offscreen"
        QApplication([])


def write_figure(path: Path, content: bytes) -> None:
    with atomic_write(path) as temporary:
        temporary.write_bytes(content)


@contextmanager
def _laid_out(plot: Plot, size: tuple[int, int]) -> Iterator[None]:
    plot.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    plot.resize(*size)
    plot.show()
    try:
        yield
    finally:
        plot.hide()
        plot.deleteLater()


@contextmanager
def map_figure(scene: Scene) -> Iterator[Plot]:
    plot = Scatter()
    with _laid_out(plot, LARGE):
        plot.show_scene(scene)
        yield plot


def report_figures(scene: Scene, result: Result, silhouettes: Silhouettes) -> Iterator[Figure]:
    with map_figure(scene) as plot:
        caption = _("The rows and their clusters. {note}").format(note=scene.layout.projection.note)
        yield caption.strip(), plot_image(plot, REPORT_RATIO)
    if len(silhouettes.values):
        bars = SilhouettePlot()
        with _laid_out(bars, SMALL):
            bars.show_silhouettes(result, silhouettes)
            caption = _("Silhouettes. {note}").format(note=silhouettes.note)
            yield caption.strip(), plot_image(bars, REPORT_RATIO)
    iterations = result.history.get(history.ITERATION)
    if iterations is not None and len(iterations) > 1:
        curves = Curves(_("Convergence"))
        with _laid_out(curves, SMALL):
            curves.title_axes(bottom=_("iteration"), left=_(result.fit.criterion_name))
            curves.show_curves([Curve(iterations, result.history[history.CRITERION])])
            yield _("The criterion at each iteration."), plot_image(curves, REPORT_RATIO)
