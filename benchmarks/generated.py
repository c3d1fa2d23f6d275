"""Seeded files for the benchmarks of the window and of every feature."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

SCRATCH = tempfile.TemporaryDirectory(prefix="explorer-benchmark-")
FOLDER = Path(SCRATCH.name)


def groups(rows: int, columns: int, count: int = 12) -> tuple[np.ndarray, np.ndarray]:
    """Clusters of unequal size and spread, and which one each row is from."""
    random = np.random.default_rng(columns + 907)
    centres = random.uniform(0, 1, (count, columns))
    spreads = random.uniform(0.012, 0.03, (count, columns)) * min(2.5, (columns / 2) ** 0.6)
    labels = random.choice(count, rows, p=random.dirichlet(np.full(count, 6.0)))
    return centres[labels] + random.normal(size=(rows, columns)) * spreads[labels], labels


def frame(rows: int, columns: int) -> pl.DataFrame:
    points, labels = groups(rows, columns)
    names = [f"x{index + 1}" for index in range(columns)]
    return pl.DataFrame(points.round(5), names).with_columns(label=labels)


@cache
def table_file(rows: int, columns: int) -> Path:
    path = FOLDER / f"table-{rows}x{columns}.csv"
    frame(rows, columns).write_csv(path)
    return path


@cache
def texts(rows: int) -> list[list[str]]:
    """Documents of 60 words on 8 topics, with word frequencies that follow Zipf's law."""
    random = np.random.default_rng(911)
    words = np.array(["".join(w) for w in random.choice(list("abcdefghijklmnop"), (8000, 6))])
    ranks = np.minimum(random.zipf(1.25, (rows, 60)), 8000) - 1
    shifts = random.integers(0, 8, (rows, 1)) * 900 * (random.random((rows, 60)) < 0.5)
    return words[(ranks + shifts) % 8000].tolist()


@cache
def text_file(rows: int) -> Path:
    path = FOLDER / f"texts-{rows}.csv"
    pl.DataFrame({"text": [" ".join(words) for words in texts(rows)]}).write_csv(path)
    return path
