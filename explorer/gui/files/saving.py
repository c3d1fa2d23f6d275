"""Saving the project, and asking before unsaved names and pins are lost."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from explorer.data.write.tables import safe_file_name
from explorer.gui.files.dialogs import ask, ask_to_save
from explorer.gui.files.recent import remember
from explorer.gui.shell import Shell
from explorer.gui.state.session import Session
from explorer.language import _
from explorer.outputs.project import SUFFIX, save_project


def file_stem(session: Session) -> str:
    assert session.table is not None
    return safe_file_name(Path(session.table.name.removesuffix(".gz")).stem)


def fingerprint(path: Path) -> object:
    """Tells a project's versions apart by their checksums, as some disks keep coarse times."""
    try:
        with ZipFile(path) as archive:
            return [member.CRC for member in archive.infolist()]
    except (OSError, BadZipFile, ValueError, NotImplementedError):
        return None


class Saver:
    def __init__(self, session: Session, window: Shell) -> None:
        self._session, self._window = session, window
        self.known: dict[Path, object] = {}  # each project as this window last read or wrote it
        session.edited.connect(self._title_window)

    def save(self, then: Callable[[], object] | None = None) -> None:
        if path := self._session.project_path:
            self.write(path, then)
        else:
            self.save_as(then)

    def save_as(self, then: Callable[[], object] | None = None) -> None:
        stem = file_stem(self._session)
        ask_to_save(self._window, _("Save project"), stem, SUFFIX, partial(self.write, then=then))

    def write(
        self, path: Path, then: Callable[[], object] | None = None, anyway: bool = False
    ) -> None:
        session = self._session
        project, work = session.project(), session.work

        def write() -> bool:
            """Checked in turn with the writes, so this window's own last save is no change."""
            real = path.resolve()
            changed = real in self.known and self.known[real] != fingerprint(real)
            if changed and real.exists() and not anyway:
                return False
            save_project(project, path)
            self.known[real] = fingerprint(real)
            return True

        def ended(written: bool) -> None:
            if not written:
                question = _(
                    "{name} has changed on disk, perhaps in another window. "
                    "Replacing it would lose those changes."
                )
                answers = {
                    _("Save as…"): partial(self.save_as, then),
                    _("Replace it"): partial(self.write, path, then, anyway=True),
                }
                ask(self._window, question.format(name=path.name), answers)
                return
            remember(path)
            self._window.tell(_("Saved {name}").format(name=path.name))
            if session.table is project.table:
                session.project_path, session.saved_work = path, work
                session.edited.emit()
            if then:
                then()

        session.workers.submit(object(), "writing", write, ended, title=_("Saving"))

    def may_leave(self, retry: Callable[[], object]) -> bool:
        """Whether the open work can go. If not, ask, and `retry` once it is saved or given up."""
        session = self._session
        if not session.unsaved:
            return True

        def discard() -> None:
            session.saved_work = session.work
            retry()

        question = _("Save the cluster names and pinned runs in a project first?")
        ask(
            self._window, question, {_("Save"): partial(self.save, retry), _("Don't save"): discard}
        )
        return False

    def _title_window(self) -> None:
        session = self._session
        assert session.table is not None
        name = session.project_path.name if session.project_path else session.table.name
        self._window.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] – Cluster Explorer")
        self._window.setWindowModified(session.unsaved)
