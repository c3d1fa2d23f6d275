"""Opening files, projects and pasted cells. Whatever goes wrong, the open work stays."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication

from explorer.analysis.pipeline import Analysis
from explorer.analysis.settings import Settings
from explorer.data.options import ReadOptions
from explorer.errors import InputError
from explorer.gui.files.dialogs import ask_to_open
from explorer.gui.files.import_view import ImportView
from explorer.gui.files.recent import remember
from explorer.gui.files.saving import Saver
from explorer.gui.files.source import Source
from explorer.gui.plots.raster import compile_raster
from explorer.gui.state.session import Session
from explorer.outputs.project import Project, is_project, load_project

if TYPE_CHECKING:
    from explorer.gui.window import MainWindow

# The project, the start of its analysis, and why it cannot be clustered as it stands.
Loaded = tuple[Project, Analysis, InputError | None]


def _load(source: Source, options: ReadOptions) -> Loaded:
    compile_raster()  # before the solver's loops take their turn, so that the rows show first
    if source.path and is_project(source.path):
        project = load_project(source.path)
        return project, Analysis(project.table), None
    table = source.read(options)
    project, analysis = Project(table, Settings()), Analysis(table)
    try:
        analysis.features(project.settings)
    except InputError as error:
        return project, analysis, error
    return project, analysis, None


class Opener:
    def __init__(self, session: Session, window: MainWindow, saver: Saver) -> None:
        self._session, self._window, self._saver = session, window, saver
        self.source: Source | None = None  # of the open table, if it can be read again

    def browse(self) -> None:
        ask_to_open(self._window, "Open", self.open)

    def open(self, path: Path) -> None:
        self.read(Source(path), ReadOptions())

    def paste(self) -> None:
        clipboard = QGuiApplication.clipboard().mimeData() or QMimeData()
        files = [url.toLocalFile() for url in clipboard.urls() if url.isLocalFile()]
        self.read(Source(Path(files[0])) if files else Source(text=clipboard.text()), ReadOptions())

    def read(self, source: Source, options: ReadOptions) -> None:
        self._window.banner.move_on()
        self._session.workers.submit(
            self,
            "reading",
            partial(_load, source, options),
            partial(self._loaded, source),
            fail=partial(self._failed, source, options),
            title="Reading",
        )

    def restore(self, path: Path, restored: Callable[[], None]) -> None:
        """Open work that a crash left behind, as unsaved."""

        def show(loaded: Loaded) -> None:
            if self._saver.may_leave(partial(show, loaded)):
                self.source = None
                self._session.open(*loaded[:2], saved=False)
                restored()

        work = partial(_load, Source(path), ReadOptions())
        self._session.workers.submit(self, "reading", work, show, title="Restoring")

    def adjust(self, source: Source | None = None, options: ReadOptions | None = None) -> None:
        """Show the import view for a source, or for the open table."""
        source, table = source or self.source, self._session.table
        if source:
            options = options or (table.asked if table else ReadOptions())
            ImportView(self._window, self._session.workers, source, options, self.read).open()

    def _loaded(self, source: Source, loaded: Loaded) -> None:
        project, analysis, problem = loaded
        if problem and self._session.table:
            anyway = partial(self._loaded, source, (project, analysis, None))
            self._window.banner.say(f"{source.name}: {problem}", ("Open it anyway", anyway))
        elif self._saver.may_leave(partial(self._loaded, source, loaded)):
            saved = source.path if source.path and is_project(source.path) else None
            self.source = None if saved else source
            self._session.open(project, analysis, saved)
            if source.path:
                remember(source.path)
            if problem and self.source:
                remedy = ("Import options…", self.adjust)
                self._window.banner.say(
                    "If the columns look wrong, read the file another way.", remedy
                )

    def _failed(self, source: Source, options: ReadOptions, error: BaseException) -> None:
        adjustable = not source.path or (source.path.is_file() and not is_project(source.path))
        remedy = ("Import options…", partial(self.adjust, source, options))
        self._window.banner.report(error, remedy if adjustable else None)
