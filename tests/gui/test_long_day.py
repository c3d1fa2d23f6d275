"""A seeded random user. LONG_DAY_ACTIONS=5000 runs the whole day."""

import ctypes
import gc
import os
import platform
import random
import threading

import numpy as np
import psutil
from PySide6.QtCore import QPoint, QPointF, Qt

from explorer.analysis.result import Result
from explorer.data.options import Role
from explorer.gui.places import SAMPLES, sample_path
from explorer.outputs.exports import EXPORTS

ACTIONS = int(os.environ.get("LONG_DAY_ACTIONS", 300))
SEED = int(os.environ.get("LONG_DAY_SEED", 1))
MENU = [
    *("Undo", "Undo", "Redo", "Cancel", "Run again", "More clusters", "Fewer clusters"),
    *("Choose automatically", "Cluster inside the selection", "Go back", "Pin this run"),
    *("First iteration", "Step back", "Play or pause", "Step forward", "Last iteration"),
    *("Map", "Map", "Heat map", "Quality", "Classes", "Compare", "Convergence", "Rows", "Runs"),
    *("Zoom in", "Fit", "Isolate the selection", "Select nothing", "Light", "Dark"),
    *("Copy plot", "Copy as command", "Test stability"),
    *("Next suggested count", "Certify on all rows", "Tree"),
]


class User:
    def __init__(self, launch, folder, files):
        self.launch, self.folder, self.files = launch, folder, files
        self.random = random.Random(SEED)
        self.app = None
        self.restart()

    def act(self):
        weights = {
            self.menu: 36,
            self.drag: 12,
            self.count: 8,
            self.climb: 5,
            self.option: 12,
            self.select: 12,
            self.look: 6,
            self.role: 4,
            self.name: 4,
            self.export: 4,
            self.open: 4,
            self.rows: 3,
            self.rest: 8,
            self.restore: 1,
            self.restart: 0.3,
        }
        self.random.choices(list(weights), list(weights.values()))[0]()
        self.app.qtbot.wait(self.random.choice([1, 1, 5, 30]))
        self.check()

    def check(self):
        clustering, session = self.app.clustering, self.app.session
        if result := clustering.settled:
            assert result.table is session.table
            assert result.settings == session.settings.changed(method=result.settings.method)
            assert result.settings.method == session.method_key
            assert self.app.space.dial.counts.value == result.cluster_count
        scene = self.app.space.map.plot.content
        assert (
            scene is None
            or scene.result is clustering.shown
            or scene.result.fit is clustering.shown.fit
        )

    def restart(self):
        """Close in mid-run, and start the program again."""
        if self.app:
            self.drag()
            self.app.close()
        self.app = self.launch()
        self.app.open(self.files[0])

    def open(self):
        self.app.session.saved_work = self.app.session.work
        self.app.window.open(self.random.choice(self.files))
        self.app.wait(lambda: not self.app.window.workers.busy("reading"))

    def rest(self):
        self.app.settle()

    def menu(self):
        self.app.action(self.random.choice(MENU)).trigger()

    def drag(self):
        slider = self.app.space.dial.slider
        if slider.isEnabled():
            slider.setSliderDown(True)
            for _ in range(self.random.randint(1, 4)):
                slider.setSliderPosition(self.random.randint(0, 1000))
                self.app.qtbot.wait(3)
            slider.setSliderDown(False)

    def count(self):
        space, way = self.app.space, self.random.randrange(5)
        dial = space.dial
        if not dial.isEnabled():
            return
        if way == 0:
            dial.count_box.setValue(self.random.choice([0, 1, 2, 7, 40, 200]))
        elif way == 1:
            dial.bounds_box.selectAll()
            dial.bounds_box.insert(self.random.choice(["", "3-8", "1-1", "20 to 30", "x"]))
            dial.bounds_box.editingFinished.emit()
        elif way == 2:
            buttons = dial.auto, space.scope.divide, space.status.certify, space.tree.whole
            self.random.choice([button for button in buttons if button.isVisible()]).click()
        elif (plot := self.random.choice([dial.counts, dial.widths])).isVisible():
            place = QPointF(self.random.random(), self.random.uniform(*plot.view.viewRange()[1]))
            plot.tip_at(place)
            plot.click_at(place, None)

    def climb(self):
        self.app.space.show_view(self.app.space.tree)
        tree, qtbot = self.app.space.tree.tree, self.app.qtbot
        if tree.isVisible():
            place = QPoint(*map(self.random.randrange, tree.size().toTuple()))
            click = self.random.choice([qtbot.mouseClick, qtbot.mouseDClick])
            click(tree, Qt.MouseButton.LeftButton, pos=place)
            keys = [Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down]
            for key in self.random.choices(keys, k=3):
                qtbot.keyClick(tree, key)

    def pick(self, choices):
        choice = self.random.choice([choice for choice in choices if choice.isVisible()] or [None])
        if choice and choice.count():
            choice.setCurrentIndex(self.random.randrange(choice.count()))
            choice.activated.emit(choice.currentIndex())

    def option(self):
        self.pick(self.app.space.options.choices.values())

    def look(self):
        panel = self.app.space.map
        self.pick([panel.view, panel.colour, panel.across, *self.app.space.compare.choices])

    def role(self):
        column = self.random.randrange(len(self.app.session.table.columns))
        self.app.space.columns.set_role([column], self.random.choice(list(Role)))

    def select(self):
        plot, shown = self.app.space.map.plot, self.app.clustering.shown
        if shown and shown.cluster_count and self.random.random() < 0.6:
            self.app.space.clusters.selectRow(self.random.randrange(shown.cluster_count))
        else:
            (left, right), (low, high) = plot.view.viewRange()
            corners = [
                QPointF(self.random.uniform(left, right), self.random.uniform(low, high))
                for _ in range(4)
            ]
            plot.tip_at(corners[0])
            plot.outlined.emit(corners)

    def name(self):
        model = self.app.space.clusters.model()
        if model.rowCount():
            index = model.index(self.random.randrange(model.rowCount()), 0)
            model.setData(index, self.random.choice(["", "常連", "<i>=1+1", "a" * 90]))

    def rows(self):
        rows = self.app.space.rows
        header = rows.list.horizontalHeader()
        rows.search.setText(self.random.choice(["", "", "1", "(", "店"]))
        if header.count():
            header.setSortIndicator(
                self.random.randrange(header.count()), header.sortIndicatorOrder()
            )
            rows.list.selectRow(0)

    def restore(self):
        if pins := self.app.session.pins:
            self.app.session.restore(self.random.choice(pins)[1])

    def export(self):
        key, result = self.random.choice([*EXPORTS, "project", "report"]), self.app.result
        exporter, path = self.app.space.exporter, self.folder / key
        if key == "project":
            self.app.space.saver.write(path)
            self.files = list(dict.fromkeys([*self.files, path]))
        elif result and key == "report":
            exporter.write_report(result, path)
        elif result and EXPORTS[key].applies(result):
            exporter.write(EXPORTS[key].write, result, path)

    def footprint(self):
        """What is held once the day's first file is open again: results, threads and megabytes."""
        self.app.settle()
        self.app.session.saved_work = self.app.session.work
        self.app.open(self.files[0])
        self.app.wait(lambda: not self.app.window.workers.busy())
        gc.collect()
        results = sum(type(held) is Result for held in gc.get_objects())
        if platform.libc_ver()[0] == "glibc":
            # Restarts within one process leave free pages in their old threads' arenas.
            ctypes.CDLL(None).malloc_trim(0)
        megabytes = psutil.Process().memory_info().rss / 2**20
        assert megabytes > 50, "the system does not tell how much memory is held"
        threads = sum(not t.name.startswith("Dummy") for t in threading.enumerate())
        return np.array([results, threads, megabytes])


def test_a_long_day(launch, blobs, tmp_path):
    (tmp_path / "empty.csv").touch()
    (tmp_path / "one.csv").write_text("x\n1.5\n")
    odd = [tmp_path / "empty.csv", tmp_path / "one.csv"]
    user = User(launch, tmp_path, [blobs, *map(sample_path, SAMPLES), *odd])
    footprints = []
    for _ in range(2):
        for _ in range(ACTIONS // 2):
            user.act()
            if user.random.random() < 0.05:
                gc.collect(1)
        footprints.append(user.footprint())
    print("results, threads and MB, at noon and at night:", *footprints)
    results, threads, megabytes = footprints[1] - footprints[0]
    assert results <= 10 and threads <= os.cpu_count()
    # A short day is still loading libraries in its second half.
    assert megabytes < (60 if ACTIONS >= 2000 else 400)
