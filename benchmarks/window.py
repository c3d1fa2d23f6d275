"""The live window's budgets, through the real widgets. Needs a screen, such as Xvfb."""

import time

import numpy as np
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication

from benchmarks.driver import Driver
from benchmarks.generated import table_file
from benchmarks.harness import main, target


class PaintWatch(QObject):
    seen = False

    def eventFilter(self, _watched: QObject, event: QEvent) -> bool:
        self.seen |= event.type() == QEvent.Type.Paint
        return False


def slide(driver: Driver) -> list[float]:
    """Milliseconds to new clusters, over the slider's whole range, each move in mid-run."""
    positions = [*range(520, 1001, 80), *range(950, 0, -70), 0, 700, 150]
    slider = driver.space.dial.slider
    return [
        1000 * driver.timed(lambda at=at: slider.setValue(at), driver.drawn) for at in positions
    ]


def recount(driver: Driver) -> list[float]:
    """Milliseconds to the clusters of each count, at the automatic width."""
    box = driver.space.dial.count_box
    counts = [count for count in (2, 9, 3, 12, 30, 4) if count != box.value()]
    return [1000 * driver.timed(lambda k=k: box.setValue(k), driver.drawn) for k in counts]


def frames_a_second(driver: Driver) -> float:
    plot, frames = driver.space.map.plot, 60
    plot.viewport().installEventFilter(painted := PaintWatch())
    start = time.perf_counter()
    for frame in range(frames):
        if frame % 2:
            plot.view.translateBy(x=0.002 * np.ptp(plot.view.viewRange()[0]))
        else:
            plot.zoom(1.01 if frame % 4 else 0.99)
        painted.seen = False
        while not painted.seen:
            QApplication.processEvents()
    return frames / (time.perf_counter() - start)


def cancel(driver: Driver, delay: float) -> float:
    """Milliseconds from Cancel until the clustering thread is free for other work."""
    driver.do("run_again")
    driver.pause(delay)
    freed: list[None] = []

    def act() -> None:
        driver.workers.cancel_shown()
        driver.workers.submit(driver.clustering, "clustering", lambda: None, freed.append)

    return 1000 * driver.timed(act, lambda: freed)


def measure(rows: int, columns: int, budget: float) -> None:
    name, file, driver = f"{rows:,} x {columns}", table_file(rows, columns), Driver()
    driver.open(table_file(20_000, columns))  # loads the compiled code
    driver.until(lambda: not driver.workers.busy(), 5)
    driver.longest_stall()
    print(f"      {name}: clusters on screen {driver.open(file):.2f} s after Open")
    driver.until(driver.rested, 3)
    stalls = {"opening": driver.longest_stall()}
    times = recount(driver)
    stalls["counting"] = driver.longest_stall()
    print(f"      {name}: new count, median {np.median(times):.0f} ms, slowest {max(times):.0f} ms")
    times = slide(driver)
    stalls["sliding"] = driver.longest_stall()
    print(f"      {name}: slider to new clusters, median {np.median(times):.0f} ms")
    target(f"{name}: slider to new clusters, slowest, ms", max(times), at_most=budget)
    target(
        f"{name}: pan and zoom in mid-run, frames a second", frames_a_second(driver), at_least=30
    )
    stalls["panning"] = driver.longest_stall()
    slowest = max(cancel(driver, delay) for delay in (0.01, 0.05, 0.15, 0.4, 0.9))
    target(f"{name}: cancel, ms", slowest, at_most=200)
    stalls["cancelling"] = driver.longest_stall()
    worst = max(stalls, key=stalls.__getitem__)
    target(f"{name}: longest stall ({worst}), ms", stalls[worst], at_most=50)
    driver.do("run_again")
    driver.pause(0.1)
    target(f"{name}: close in mid-run, ms", 1000 * driver.close(), at_most=200)


def small() -> None:
    measure(5_000, 2, 100)


def medium() -> None:
    measure(100_000, 2, 100)


def wide() -> None:
    measure(100_000, 10, 100)


def large() -> None:
    measure(1_000_000, 2, 300)


if __name__ == "__main__":
    main(small, medium, wide, large)
