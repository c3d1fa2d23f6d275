"""Whole processes: the window's start, the first launch, and the command. Needs a screen."""

import os
import subprocess
import sys
import tempfile
import time

from benchmarks.generated import FOLDER, table_file, text_file
from benchmarks.harness import ROOT, main, seconds, target

EMPTY_WINDOW = """
import os, pyqtgraph
from PySide6.QtWidgets import QApplication, QMainWindow
class Plot(pyqtgraph.PlotWidget):
    def paintEvent(self, event):
        os._exit(0)
application, window = QApplication([]), QMainWindow()
window.setCentralWidget(Plot())
window.show()
application.exec()
"""
OUR_WINDOW = """
import os
from explorer.gui.welcome import Welcome
Welcome.paintEvent = lambda *_: os._exit(0)
from explorer.cli import main
main([])
"""
FIRST_LAUNCH = """
import os, sys, time, pathlib
from PySide6.QtWidgets import QApplication
from PySide6.QtCore import QTimer
from explorer.gui.app import share_interpreter
from explorer.gui.window import MainWindow
application = QApplication([])
share_interpreter(application)
window = MainWindow()
window.show()
window.open(pathlib.Path(sys.argv[1]))
last, stall, points = None, 0, None
def look():
    global last, stall, points
    now = time.time()
    stall, last = max(stall, now - (last or now)), now
    if scene := window.workspace and window.workspace.map.plot.content:
        points = points or now
        if scene.result:
            print(points, now, stall, flush=True)
            os._exit(0)
timer = QTimer(interval=2, timeout=look)
timer.start()
application.exec()
"""
KMEANS_SCRIPT = """
import sys, pandas
from sklearn.cluster import KMeans
rows = pandas.read_csv(sys.argv[1])
rows["cluster"] = KMeans(12).fit_predict(rows[["x1", "x2"]])
rows.to_csv(sys.argv[2])
"""


def python(*words: object, **environment: str) -> str:
    environment = os.environ | {"CLUSTER_EXPLORER_STATE": str(FOLDER)} | environment
    command = [sys.executable, *map(str, words)]
    return subprocess.check_output(command, cwd=ROOT, env=environment, text=True)


def window() -> None:
    ours, empty = (
        seconds(lambda c=code: python("-c", c), 5) for code in (OUR_WINDOW, EMPTY_WINDOW)
    )
    target(f"window up in {ours:.2f} s, over an empty one's time", ours / empty, at_most=1.3)


def first_launch() -> None:
    for kind, file in (("table", table_file(500, 2)), ("documents", text_file(500))):
        with tempfile.TemporaryDirectory() as cache:
            start = time.time()
            answer = python("-c", FIRST_LAUNCH, file, NUMBA_CACHE_DIR=cache)
        points, clusters, stall = map(float, answer.split())
        target(f"first launch, {kind}: rows on screen, s", points - start, at_most=5)
        target(f"first launch, {kind}: clusters on screen, s", clusters - start, at_most=5)
        print(f"      first launch, {kind}: longest stall {1000 * stall:.0f} ms")


def command() -> None:
    file, out = table_file(500, 2), FOLDER / "out.csv"
    ours = seconds(lambda: python("-m", "explorer", "run", file, "-o", out), 5)
    script = seconds(lambda: python("-c", KMEANS_SCRIPT, file, out), 5)
    target(
        f"run on 500 rows in {ours:.2f} s, over a k-means script's time", ours / script, at_most=1
    )


if __name__ == "__main__":
    main(window, first_launch, command)
