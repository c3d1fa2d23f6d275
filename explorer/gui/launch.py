"""Starting Qt, with a clear message where the system cannot."""

import os
import sys
from ctypes import CDLL
from importlib import import_module
from pathlib import Path

from explorer.errors import InputError
from explorer.language import N_, _

_REMEDY = N_("Install it with your system's package manager; the README lists what Qt needs.")
# Qt aborts the process when its X11 plugin lacks one of these.
_X11_LIBRARIES = (
    "libxcb-cursor.so.0",
    "libxcb-icccm.so.4",
    "libxcb-keysyms.so.1",
    "libxcb-shape.so.0",
    "libxkbcommon-x11.so.0",
)


def require_qt() -> None:
    try:
        import_module("PySide6.QtWidgets")
    except ImportError as error:
        problem = _("Qt cannot start: {cause}.").format(cause=error)
        raise InputError(f"{problem} {_(_REMEDY)}") from error


def _require_screen() -> None:
    chosen = os.environ.get("QT_QPA_PLATFORM", "xcb")
    if sys.platform != "linux" or chosen != "xcb" or os.environ.get("WAYLAND_DISPLAY"):
        return
    if not os.environ.get("DISPLAY"):
        raise InputError(_("There is no screen for the window. Use: cluster-explorer run FILE"))
    for library in _X11_LIBRARIES:
        try:
            CDLL(library)
        except OSError as error:
            problem = _("The window needs the library {name}.").format(name=library)
            raise InputError(f"{problem} {_(_REMEDY)}") from error


def open_window(file: Path | None) -> int:
    _require_screen()
    require_qt()
    from explorer.gui.app import run

    return run(file)
