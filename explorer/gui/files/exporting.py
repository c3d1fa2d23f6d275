"""Exports, plots, the report, the command line and the assignment of new rows."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from time import sleep

from PySide6.QtGui import QGuiApplication

from explorer.analysis.command import command_for
from explorer.analysis.explain.trust import Stability, silhouettes
from explorer.analysis.pipeline import assign_rows
from explorer.analysis.result import Result
from explorer.data.options import ReadOptions
from explorer.data.read.files import read_like
from explorer.gui.figures import Figure, report_figures, write_figure
from explorer.gui.files.dialogs import ask, ask_to_open, ask_to_save
from explorer.gui.files.saving import file_stem
from explorer.gui.plots.base import Plot
from explorer.gui.plots.printing import plot_bytes, plot_image, png_bytes
from explorer.gui.plots.scene import Scene, lay_out
from explorer.gui.shell import Shell
from explorer.gui.state.session import Session
from explorer.language import N_, _
from explorer.monitor import checkpoint
from explorer.outputs.exports import EXPORTS, write_assigned, write_rows
from explorer.outputs.guard import refuse_input
from explorer.outputs.report import write_report

Writer = Callable[[Result, Path], object]
_NOTHING = N_(
    "Nothing was written, because there are no clusters yet. Export again once there are."
)


class Exporter:
    def __init__(
        self,
        session: Session,
        window: Shell,
        stability_of: Callable[[Result], Stability | None],
    ) -> None:
        self._session, self._window, self._stability_of = session, window, stability_of

    def export(self, key: str) -> None:
        kind = EXPORTS[key]
        ending = "clusters" if key in ("rows", "xlsx") else key
        self._offer(_(kind.title), ending, kind.suffix, partial(self.write, kind.write))

    def export_selection(self) -> None:
        if subset := self._session.selection.subset():
            writer = partial(write_rows, only=subset.rows)
            self._offer(_("Selected rows"), "selection", ".csv", partial(self.write, writer))

    def export_report(self) -> None:
        self._offer(_("Report"), "report", ".html", self.write_report)

    def assign(self) -> None:
        def chosen(new: Path) -> None:
            def writer(result: Result, path: Path) -> Iterator[object]:
                table = read_like(new, result.table)
                write_assigned(result, table, *assign_rows(result, table), path)
                if table.notes:
                    yield partial(self._window.banner.say, " ".join(map(str, table.notes)))
                yield None

            write = partial(self.write, writer)
            self._offer(_("Assigned rows"), f"{new.stem}-assigned", ".csv", write)

        ask_to_open(self._window, _("Assign a file's rows to these clusters"), chosen)

    def save_plot(self, plot: Plot, suffix: str) -> None:
        stem = f"{file_stem(self._session)}-plot"
        ask_to_save(self._window, _("Save plot"), stem, suffix, partial(self.write_plot, plot))

    def copy_plot(self, plot: Plot) -> None:
        QGuiApplication.clipboard().setImage(plot_image(plot))
        self._window.tell(_("Copied the plot"))

    def copy_command(self) -> None:
        result, project = self._session.clustering.result, self._session.project_path
        assert result is not None
        line = None
        if source := result.table.path:
            line = command_for(result, str(source.resolve()))
        elif project:  # its table is read already, and its saved settings must not show through
            held = replace(result, table=replace(result.table, asked=ReadOptions()))
            line = command_for(held, str(project.resolve()))
            line = line and f"{line} --fresh"
        if line:
            QGuiApplication.clipboard().setText(line)
            self._window.tell(_("Copied the command"))
        else:
            self._window.banner.say(
                _(
                    "These rows cannot be named on a command line. Save the project, and then "
                    "`cluster-explorer run PROJECT` gives this run."
                )
            )

    def write(self, writer: Writer, result: Result, path: Path) -> None:
        """A writer may yield functions for the GUI thread to call, and then None once done."""

        def receive(answer: object) -> None:
            if callable(answer):
                answer()
            else:
                self._window.tell(_("Wrote {name}").format(name=path.name))

        work, title = partial(writer, result, path), _("Writing {name}").format(name=path.name)
        self._session.workers.submit(object(), "writing", work, receive, title=title)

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
        else:
            self._window.banner.say(_(_NOTHING))

    def write_report(self, result: Result, path: Path) -> None:
        stability, drawn = self._stability_of(result), SimpleQueue[Figure | None]()

        def writer(result: Result, path: Path) -> Iterator[object]:
            """Only the GUI thread may draw, so it is asked for one figure at a time."""
            scene = Scene(lay_out(result.table, result.features, result.space), result)
            figures, pictures = report_figures(scene, result, silhouettes(result)), {}
            while True:
                yield lambda: drawn.put(next(figures, None))
                while drawn.empty():
                    checkpoint()
                    sleep(0.005)
                if (figure := drawn.get()) is None:
                    break
                pictures[figure[0]] = png_bytes(figure[1])
            write_report(result, path, pictures, command_for(result, result.table.name), stability)
            yield None

        self.write(writer, result, path)

    def _offer(self, title: str, ending: str, suffix: str, write: Writer) -> None:
        """Ask where to write; and whether to, if the run has not finished by then."""
        clustering = self._session.clustering
        self._session.playback.to_end()

        def chosen(path: Path) -> None:
            if result := clustering.settled:
                write(result, path)
            elif result := clustering.result:
                question = _("The clustering has not finished. Export the clusters as they stand?")
                ask(self._window, question, {_("Export them"): partial(write, result, path)})
            else:
                self._window.banner.say(_(_NOTHING))

        ask_to_save(self._window, title, f"{file_stem(self._session)}-{ending}", suffix, chosen)
