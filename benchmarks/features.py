"""Every feature through the window, the command and Python, as a Markdown table. Needs a screen.

The parts are sizes: small, usual (100,000 rows) and large (ten times that).
"""

import gzip
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl
from PySide6.QtCore import Qt

from benchmarks.driver import Driver
from benchmarks.generated import FOLDER, frame, table_file, text_file, texts
from benchmarks.harness import ROOT, main, seconds
from explorer.analysis.explain.browsing import listed_rows
from explorer.analysis.explain.compare import compare
from explorer.analysis.explain.detail import Details
from explorer.analysis.explain.profiles import profiles
from explorer.analysis.explain.trust import class_agreement, silhouettes, stability
from explorer.analysis.pipeline import analyse, assign_rows, refit
from explorer.analysis.result import Result
from explorer.analysis.settings import Settings
from explorer.core.rivals import RIVALS
from explorer.data.read.files import read_table
from explorer.gui.plots.scene import lay_out
from explorer.outputs.exports import EXPORTS, write_assigned
from explorer.outputs.project import Project, load_project, save_project
from explorer.outputs.report import write_report

COLUMNS = 3
ROWS_PER_DOCUMENT = 10
OUT = FOLDER / "out"

Work = Callable[[], object] | None


class Sheet:
    def __init__(self, driver: Driver) -> None:
        self.driver = driver

    def line(
        self, name: str, window: Work, command: list[object] | None, python: Work, done: Work = None
    ) -> None:
        driver, cells = self.driver, ["", "", "", ""]
        if window:
            driver.longest_stall()
            cells[0] = f"{driver.timed(window, done or driver.rested):.2f}"
            cells[1] = f"{driver.longest_stall():.0f}"
            driver.workers.drop(driver.clustering)  # its background work would disturb the rest
        if command:
            words = [sys.executable, "-m", "explorer", "run", *map(str, command)]
            cells[2] = f"{seconds(partial(subprocess.check_output, words, cwd=ROOT)):.2f}"
        if python:
            cells[3] = f"{seconds(python):.3f}"
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def files(rows: int) -> Iterator[tuple[str, Path]]:
    csv, cells = table_file(rows, COLUMNS), frame(rows, COLUMNS)
    yield "CSV", csv
    japanese = cells.rename({"x1": "売上", "x2": "客数"}).with_columns(店舗=pl.lit("駅前店"))
    (path := FOLDER / "cp932.csv").write_bytes(japanese.write_csv().encode("cp932"))
    yield "cp932 CSV", path
    (path := FOLDER / "table.csv.gz").write_bytes(gzip.compress(csv.read_bytes(), 1))
    yield "gzipped CSV", path
    cells.write_parquet(path := FOLDER / "table.parquet")
    yield "Parquet", path
    EXPORTS["xlsx"].write(analyse(read_table(csv), Settings.of(s=1)), path := FOLDER / "table.xlsx")
    yield "xlsx", path
    documents = max(200, rows // ROWS_PER_DOCUMENT)
    yield "text column", text_file(documents)
    counts = [Counter(words) for words in texts(documents)]
    lines = ["\t".join(f"{word}\t{count}" for word, count in row.items()) for row in counts]
    (path := FOLDER / "bayon.tsv").write_text("\n".join(f"d{i}\t{s}" for i, s in enumerate(lines)))
    yield "bayon", path
    index = {word: n for n, word in enumerate(sorted(set().union(*counts)), 1)}
    lines = [" ".join(f"{index[word]} {count}" for word, count in row.items()) for row in counts]
    head = f"{documents} {len(index)} {sum(map(len, counts))}"
    (path := FOLDER / "cluto.mat").write_text("\n".join([head, *lines]))
    yield "CLUTO", path


def opening(sheet: Sheet, rows: int) -> None:
    for kind, path in files(rows):
        python = partial(lambda file: analyse(read_table(file), Settings()), path)
        sheet.line(
            f"Open and cluster: {kind}", partial(sheet.driver.window.open, path), [path], python
        )


def methods(sheet: Sheet, file: Path, result: Result) -> None:
    rows, s = result.table.row_count, result.fit.convex.s
    runs = {"convex": {"s": round(1.3 * s, 4)}, "bisection": {"k": 12}}
    for key, rival in RIVALS.items():
        if rows <= (rival.row_limit or rows):
            runs[key] = {"k": 12} if rival.takes_count else {}
    for key, dial in runs.items():
        changes = {"method": key, "s": None, "k": None, **dial}
        flags = [word for name, value in dial.items() for word in (f"-{name}", value)]
        sheet.line(
            f"Method: {key}",
            partial(sheet.driver.session.change, **changes),
            [file, "--method", key, *flags],
            partial(analyse, result.table, Settings.of(**changes)),
        )


def views(sheet: Sheet, result: Result) -> None:
    driver, space = sheet.driver, sheet.driver.space
    for kind in ("columns", "separation", "embedding", "pca"):
        work = partial(
            lay_out, result.table, result.features, result.space, kind, result.fit.labels
        )
        sheet.line(f"Projection: {kind}", partial(space.map.view.choose, kind), None, work)
    sheet.line("Colour by a column", partial(space.map.colour.choose, 0), None, None)
    space.map.colour.choose("cluster")
    sheet.line(
        "Profile of a cluster",
        partial(driver.session.selection.select_clusters, [0]),
        None,
        lambda: Details(result).of(0, profiles(result).clusters[0]),
    )
    driver.session.selection.clear()
    driver.session.pin()
    for name, panel, work in (
        ("Heat map", space.heat_map, partial(profiles, result)),
        ("Silhouettes", space.quality, partial(silhouettes, result)),
        ("Known classes", space.classes, partial(class_agreement, result)),
        ("Compare", space.compare, partial(compare, result, result)),
        ("Rows", space.rows, None),
    ):
        sheet.line(name, partial(space.show_view, panel), None, work)
    order = partial(listed_rows, result, None)
    sort = partial(space.rows.list.sortByColumn, 3, Qt.SortOrder.AscendingOrder)
    sheet.line("Rows: sort", sort, None, partial(order, "", 0, False))
    sheet.line(
        "Rows: search",
        partial(space.rows.search.setText, "12"),
        None,
        partial(order, "12", 0, False),
    )
    work = partial(stability, result, partial(refit, result))
    sheet.line("Stability", partial(driver.do, "stability"), None, work)
    driver.do("view.map")
    driver.do("view.convergence")


def writing(sheet: Sheet, file: Path, result: Result) -> None:
    driver, exporter = sheet.driver, sheet.driver.space.exporter
    saved = OUT.with_suffix(".clusters")
    project = Project(result.table, result.settings, result)
    save = partial(driver.space.saver.write, saved)
    sheet.line("Save project", save, [file, "--save", saved], partial(save_project, project, saved))
    for key, kind in EXPORTS.items():
        if kind.applies(result):
            path = FOLDER / f"{key}{kind.suffix}"
            window = partial(exporter.write, kind.write, result, path)
            sheet.line(
                f"Export: {key}",
                window,
                [saved, "--export", key, path],
                partial(kind.write, result, path),
            )
    for suffix in (".png", ".svg", ".pdf"):
        path = OUT.with_suffix(suffix)
        window = partial(exporter.write_plot, driver.space.map.plot, path)
        sheet.line(f"Plot: {suffix[1:]}", window, [saved, "--plot", path], None)
    (page := OUT.with_suffix(".html")).unlink(missing_ok=True)
    window, python = (
        partial(exporter.write_report, result, page),
        partial(write_report, result, page, {}, None),
    )
    sheet.line("Report", window, [saved, "--report", page], python, page.exists)

    def assign() -> None:
        write_assigned(result, result.table, *assign_rows(result, result.table), OUT)

    sheet.line("Assign new rows", None, [saved, "--assign", file, OUT], assign)
    sheet.line(
        "Open project", partial(driver.window.open, saved), [saved], partial(load_project, saved)
    )


def measure(rows: int) -> None:
    sheet, file = Sheet(Driver()), table_file(rows, COLUMNS)
    driver = sheet.driver
    for warming in (text_file(300), table_file(30_000, COLUMNS)):  # loads the compiled code
        driver.open(warming)
        driver.until(driver.rested)
    print(f"\n| {rows:,} rows | Window, s | Stall, ms | Command, s | Python, s |")
    print("|---|--:|--:|--:|--:|")
    opening(sheet, rows)
    driver.open(file)
    driver.until(driver.rested)
    result = driver.clustering.result
    methods(sheet, file, result)
    driver.session.restore(replace(result))
    driver.until(lambda: driver.rested() and driver.space.profile.ready)
    views(sheet, result)
    writing(sheet, file, result)
    driver.close()


def small() -> None:
    measure(1_000)


def usual() -> None:
    measure(100_000)


def large() -> None:
    measure(1_000_000)


if __name__ == "__main__":
    main(small, usual, large)
