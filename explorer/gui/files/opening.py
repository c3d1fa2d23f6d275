"""Opening files, projects and pasted cells. Whatever goes wrong, the open work stays."""

from collections.abc import Callable
from functools import partial
from os.path import isfile
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication

from explorer.analysis.pipeline import Analysis
from explorer.analysis.settings import Settings
from explorer.data.options import ReadOptions
from explorer.errors import InputError
from explorer.gui.files.dialogs import ask_to_open
from explorer.gui.files.import_view import ImportView
from explorer.gui.files.recent import remember
from explorer.gui.files.saving import Saver, fingerprint
from explorer.gui.files.source import Source
from explorer.gui.plots.raster import compile_raster
from explorer.gui.shell import Shell
from explorer.gui.state.session import Session
from explorer.language import _
from explorer.outputs.project import Project, is_project, load_project


class Loaded(NamedTuple):
    project: Project
    analysis: Analysis
    problem: InputError | None = None  # why it cannot be clustered as it stands
    version: object = None  # the fingerprint of a project's file


def _load(source: Source, options: ReadOptions) -> Loaded:
    compile_raster()  # before the solver's loops take their turn, so that the rows show first
    if source.path and is_project(source.path):
        version, project = fingerprint(source.path), load_project(source.path)
        return Loaded(project, Analysis(project.table), version=version)
    table = source.read(options)
    loaded = Loaded(Project(table, Settings()), Analysis(table))
    try:
        loaded.analysis.features(loaded.project.settings)
    except InputError as error:
        return loaded._replace(problem=error)
    return loaded


class Opener:
    def __init__(self, session: Session, window: Shell, saver: Saver) -> None:
        self._session, self._window, self._saver = session, window, saver
        self.source: Source | None = None  # of the open table, if it can be read again

    def browse(self) -> None:
        ask_to_open(self._window, _("Open"), self.open)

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
            title=_("Reading"),
        )

    def restore(self, path: Path, restored: Callable[[], None]) -> None:
        """Open work that a crash left behind, as unsaved."""

        def show(loaded: Loaded) -> None:
            if self._saver.may_leave(partial(show, loaded)):
                self.source = None
                self._session.open(loaded.project, loaded.analysis, saved=False)
                restored()

        work = partial(_load, Source(path), ReadOptions())
        self._session.workers.submit(self, "reading", work, show, title=_("Restoring"))

    def adjust(self, source: Source | None = None, options: ReadOptions | None = None) -> None:
        """Show the import view for a source, or for the open table."""
        source, table = source or self.source, self._session.table
        if source:
            options = options or (table.asked if table else ReadOptions())
            ImportView(self._window, self._session.workers, source, options, self.read).open()

    def _loaded(self, source: Source, loaded: Loaded) -> None:
        project, analysis, problem, version = loaded
        if problem and self._session.table:
            anyway = partial(self._loaded, source, loaded._replace(problem=None))
            self._window.banner.say(
                _("{name}: {problem}").format(name=source.name, problem=problem),
                (_("Open it anyway"), anyway),
            )
        elif self._saver.may_leave(partial(self._loaded, source, loaded)):
            saved = source.path if version else None
            self._saver.known = {saved.resolve(): version} if saved else {}
            self.source = None if saved else source
            self._session.open(project, analysis, saved)
            if source.path:
                remember(source.path)
            if problem and self.source:
                remedy = (_("Import options…"), self.adjust)
                self._window.banner.say(
                    _("If the columns look wrong, read the file another way."), remedy
                )

    def _failed(self, source: Source, options: ReadOptions, error: BaseException) -> None:
        path = source.path
        # Path.is_file would raise where the disk fails.
        adjustable = not path or (isfile(path) and not is_project(path))  # noqa: PTH113
        remedy = (_("Import options…"), partial(self.adjust, source, options))
        self._window.banner.report(error, remedy if adjustable else None)
