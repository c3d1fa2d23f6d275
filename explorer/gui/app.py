"""The process around the window: log, garbage collection and the event loop."""

import gc
import logging
import os
import signal
import sys
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from explorer import __version__
from explorer.gui.places import RESOURCES, log_path
from explorer.gui.window import MainWindow


def share_interpreter(application: QApplication) -> QTimer:
    """Make Python a good host for a GUI thread beside busy workers."""
    # Painting takes the GIL back hundreds of times a frame, and waits this long each time.
    sys.setswitchinterval(0.00005)
    # The collector may destroy Qt objects, which only the GUI thread may do.
    gc.disable()
    timer = QTimer(application, interval=500)
    timer.timeout.connect(_collect)
    timer.start()
    return timer


def _collect() -> None:
    """Collect the youngest generations that are due; a full pass would drop frames."""
    young, middle, old = gc.get_count()
    if young > 50_000:
        # Only imports and compilation make so much at once, and what they make stays.
        gc.freeze()
    elif young > 700:
        gc.collect(2 if old > 20 else 1 if middle > 5 else 0)


def _start_log() -> None:
    with suppress(OSError):  # a read-only home folder is no reason not to start
        log_path().parent.mkdir(parents=True, exist_ok=True)
        handler = RotatingFileHandler(log_path(), "a", 1_000_000, 1, "utf-8", delay=True)
        logging.basicConfig(handlers=[handler], format="%(asctime)s %(message)s")
        logging.captureWarnings(True)
        logging.raiseExceptions = False  # nor is a full disk a reason to print tracebacks


def run(file: Path | None) -> int:
    _start_log()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    application = QApplication(sys.argv[:1])
    application.setApplicationName("Cluster Explorer")
    application.setApplicationVersion(__version__)
    application.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
    application.setStyle("Fusion")
    share_interpreter(application)
    window = MainWindow()
    sys.excepthook = lambda _kind, error, _trace: window.banner.report(error)
    window.show()
    if file:
        window.open(file)
    status = application.exec()
    if not window.workers.wait(200):
        # A worker is inside a library call or the compiler. Every write has ended by now.
        logging.shutdown()
        os._exit(status)
    return status
