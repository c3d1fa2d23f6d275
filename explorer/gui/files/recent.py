"""The files opened lately."""

from pathlib import Path

from PySide6.QtCore import QSettings

from explorer.gui.places import RESOURCES, state_folder

MOST = 10


def _store() -> QSettings:
    return QSettings(str(state_folder() / "recent.ini"), QSettings.Format.IniFormat)


def recent_files() -> list[Path]:
    store = _store()
    return [Path(str(name)) for index in range(MOST) if (name := store.value(f"file{index}"))]


def remember(path: Path) -> None:
    path = path.resolve()
    if not path.is_relative_to(RESOURCES):
        files = [path, *(other for other in recent_files() if other != path)]
        store = _store()
        for index, file in enumerate(files[:MOST]):
            store.setValue(f"file{index}", str(file))


def last_folder() -> Path:
    files = recent_files()
    return files[0].parent if files else Path.home()
