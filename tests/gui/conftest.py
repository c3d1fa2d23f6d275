import gc
import os

import numpy as np
import pytest
from PySide6.QtCore import QEvent, Qt, QThread
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QMessageBox

from explorer.gui.window import MainWindow

# With a cold cache, the first test waits for the compiler.
PATIENCE = int(os.environ.get("TEST_PATIENCE", 180_000))
CENTRES = np.array([[0, 0], [1, 0], [0, 1], [1, 1], [0.5, 2]])


class App:
    """The real window, and the waits that a user would make."""

    def __init__(self, qtbot, running):
        self.qtbot, self.running = qtbot, running
        running.append(self)
        self.window = MainWindow()
        self.window.resize(1280, 720)
        self.window.show()
        self.wait(lambda: self.window.workspace is not None)
        self.space = self.window.workspace
        self.session = self.space.session
        self.clustering = self.session.clustering

    @property
    def result(self):
        return self.clustering.result

    @property
    def banner(self):
        return "" if self.window.banner.isHidden() else self.window.banner.message.text()

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def settle(self):
        self.qtbot.wait(1)
        self.wait(lambda: not self.window.workers.shown())
        self.wait(lambda: not self.window.workers.busy("views"))

    def open(self, path):
        self.window.open(path)
        self.settle()

    def action(self, name):
        """By its id, or by what a user reads."""
        actions = self.window.commands
        titles = {action.text().replace("&", "").rstrip("…"): action for action in actions.values()}
        return actions.get(name) or titles[name]

    def do(self, name):
        action = self.action(name)
        assert action.isEnabled(), name
        action.trigger()
        self.settle()

    def view(self, panel):
        self.space.show_view(panel)
        self.wait(lambda: panel.ready)
        self.settle()
        return panel

    def dialog(self, kind):
        def found():
            return [d for d in self.window.findChildren(kind) if d.isVisible()]

        self.wait(found)
        return found()[0]

    def choose_file(self, path):
        dialog = self.dialog(QFileDialog)
        dialog.setDirectory(str(path.parent))
        dialog.focusWidget().clearFocus() if dialog.focusWidget() else None
        dialog.selectFile(str(path))
        dialog.accept()
        self.settle()

    def answer(self, text):
        box = self.dialog(QMessageBox)
        next(b for b in box.buttons() if b.text().replace("&", "") == text).click()
        self.qtbot.wait(5)
        self.settle()

    def close(self):
        self.running.remove(self)
        self.wait(lambda: not self.window.workers.writes())  # they would put the closing off
        for dialog in self.window.findChildren(QDialog):
            dialog.reject()
        self.session.saved_work = self.session.work
        assert self.window.close()
        assert self.window.workers.wait(PATIENCE)
        assert not any(thread.isRunning() for thread in self.window.findChildren(QThread))
        self.window.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def launch(qtbot, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("CLUSTER_EXPLORER_STATE", str(tmp_path / "state"))
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    gc.disable()  # as in the program: a worker must not collect Qt objects
    apps = []
    yield lambda: App(qtbot, apps)
    while apps:
        apps[-1].close()
    gc.collect(1)
    gc.enable()
    assert not caplog.get_records("call")


@pytest.fixture
def app(launch):
    return launch()


@pytest.fixture
def blobs(tmp_path):
    """Five blobs of falling size, with a name, a known class and one row without values."""
    random = np.random.default_rng(0)
    kinds = random.permutation(np.repeat(np.arange(5), [120, 100, 80, 60, 40]))
    points = CENTRES[kinds] + random.normal(0, 0.06, (len(kinds), 2))
    lines = [
        f"item {row},{x:.4f},{y:.4f},kind {kind}"
        for row, ((x, y), kind) in enumerate(zip(points, kinds, strict=True))
    ]
    path = tmp_path / "blobs.csv"
    path.write_text("\n".join(["name,x,y,label", *lines, "last,,,kind 0"]), "utf-8")
    return path


@pytest.fixture
def opened(app, blobs):
    app.open(blobs)
    return app
