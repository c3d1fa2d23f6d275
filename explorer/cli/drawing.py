"""The command's plot and report: the only part of it that needs Qt."""

from pathlib import Path

from explorer.analysis.command import command_for
from explorer.analysis.explain.trust import silhouettes
from explorer.analysis.result import Result
from explorer.gui.figures import map_figure, report_figures, start_without_screen, write_figure
from explorer.gui.plots.printing import plot_bytes, png_bytes
from explorer.gui.plots.scene import Scene, lay_out
from explorer.outputs.report import write_report


def draw(result: Result, plot: Path | None, report: Path | None) -> None:
    start_without_screen()
    scene = Scene(lay_out(result.table, result.features, result.space), result)
    if plot:
        with map_figure(scene) as figure:
            write_figure(plot, plot_bytes(figure, plot.suffix))
    if report:
        figures = report_figures(scene, result, silhouettes(result))
        pictures = {caption: png_bytes(image) for caption, image in figures}
        write_report(result, report, pictures, command_for(result, result.table.name))
