"""Exports, plots, the report, the command line and the assignment of new rows."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication

from explorer.analysis.command import command_for
from explorer.analysis.pipeline import assign_rows
from explorer.analysis.result import Result
from explorer.analysis.trust import Silhouettes, Stability, silhouettes
from explorer.data.read import read_table
from explorer.gui.figures import report_figures, write_figure
from explorer.gui.files.dialogs import ask, ask_to_open, ask_to_save
from explorer.gui.files.saving import MESSAGE_MILLISECONDS, file_stem
from explorer.gui.plots.base import Plot
from explorer.gui.plots.printing import plot_bytes, plot_image, png_bytes
from explorer.gui.plots.scene import Scene, lay_out
from explorer.gui.state.session import Session
from explorer.outputs.exports import EXPORTS, write_assigned, write_rows
from explorer.outputs.guard import refuse_input
from explorer.outputs.report import write_report

if TYPE_CHECKING:
    from explorer.gui.window import MainWindow

Writer = Callable[[Result, Path], object]


class Exporter:
    def __init__(
        self,
        session: Session,
        window: MainWindow,
        stability_of: Callable[[Result], Stability | None],
    ) -> None:
        self._session, self._window, self._stability_of = session, window, stability_of

    def export(self, key: str) -> None:
        kind = EXPORTS[key]
        ending = "clusters" if key in ("rows", "xlsx") else key
        self._offer(kind.title, ending, kind.suffix, partial(self.write, kind.write))

    def export_selection(self) -> None:
        if subset := self._session.selection.subset():
            writer = partial(write_rows, only=subset.rows)
            self._offer("Selected rows", "selection", ".csv", partial(self.write, writer))

    def export_report(self) -> None:
        self._offer("Report", "report", ".html", self.write_report)

    def assign(self) -> None:
        def chosen(new: Path) -> None:
            def writer(result: Result, path: Path) -> None:
                table = read_table(new)
                write_assigned(result, table, *assign_rows(result, table), path)

            self._offer(
                "Assigned rows", f"{new.stem}-assigned", ".csv", partial(self.write, writer)
            )

        ask_to_open(self._window, "Assign a file's rows to these clusters", chosen)

    def save_plot(self, plot: Plot, suffix: str) -> None:
        stem = f"{file_stem(self._session)}-plot"
        ask_to_save(self._window, "Save plot", stem, suffix, partial(self.write_plot, plot))

    def copy_plot(self, plot: Plot) -> None:
        QGuiApplication.clipboard().setImage(plot_image(plot))
        self._tell("Copied the plot")

    def copy_command(self) -> None:
        result, project = self._session.clustering.result, self._session.project_path
        assert result is not None
        file = result.table.path or project
        if file and (line := command_for(result, str(file.resolve()))):
            QGuiApplication.clipboard().setText(line)
            self._tell("Copied the command")
        else:
            self._window.banner.say(
                "These rows cannot be named on a command line. Save the project, and then "
                "`cluster-explorer run PROJECT` gives this run."
            )

    def write(self, writer: Writer, result: Result, path: Path) -> None:
        self._session.workers.submit(
            object(),
            "writing",
            partial(writer, result, path),
            lambda _: self._tell(f"Wrote {path.name}"),
            title=f"Writing {path.name}",
        )

    def write_plot(self, plot: Plot, path: Path) -> None:
        # Painting needs the GUI thread; compressing does not.
        image = plot_image(plot) if path.suffix.lower() == ".png" else None
        try:
            vector = b"" if image else plot_bytes(plot, path.suffix)
        except ValueError as error:
            self._window.banner.report(error)
            return

        def writer(result: Result, path: Path) -> None:
            refuse_input(path, result.table)
            write_figure(path, png_bytes(image) if image else vector)

        if result := self._session.clustering.result:
            self.write(writer, result, path)

    def write_report(self, result: Result, path: Path) -> None:
        def prepare() -> tuple[Scene, Silhouettes]:
            layout = lay_out(result.table, result.features, result.space)
            return Scene(layout, result), silhouettes(result)

        def draw(prepared: tuple[Scene, Silhouettes]) -> None:
            figures, images = report_figures(prepared[0], result, prepared[1]), []

            def draw_next() -> None:
                if figure := next(figures, None):
                    images.append(figure)
                    QTimer.singleShot(0, self._window, draw_next)
                else:
                    self.write(writer, result, path)

            def writer(result: Result, path: Path) -> None:
                pictures = {caption: png_bytes(image) for caption, image in images}
                command = command_for(result, result.table.name)
                write_report(result, path, pictures, command, self._stability_of(result))

            draw_next()

        self._session.workers.submit(object(), "slow", prepare, draw, title="Drawing the report")

    def _offer(self, title: str, ending: str, suffix: str, write: Writer) -> None:
        """Ask where to write; and whether to, if the run has not finished by then."""
        clustering = self._session.clustering
        self._session.playback.to_end()

        def chosen(path: Path) -> None:
            if result := clustering.settled:
                write(result, path)
            elif result := clustering.result:
                question = "The clustering has not finished. Export the clusters as they stand?"
                ask(self._window, question, {"Export them": partial(write, result, path)})

        ask_to_save(self._window, title, f"{file_stem(self._session)}-{ending}", suffix, chosen)

    def _tell(self, message: str) -> None:
        self._window.statusBar().showMessage(message, MESSAGE_MILLISECONDS)
