"""The whole command against a script with pandas and k-means, on tables that have no groups."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.generated import FOLDER
from benchmarks.harness import main, seconds, target
from benchmarks.start import python

SCRIPT = """
import sys, pandas
from sklearn.cluster import KMeans
rows = pandas.read_csv(sys.argv[1])
scaled = (rows - rows.mean()) / rows.std()
rows["cluster"] = KMeans(5, n_init=10, random_state=0).fit_predict(scaled)
rows.to_csv(sys.argv[2], index=False)
"""
SIZES = ((10_000, 10), (10_000, 20), (100_000, 10), (100_000, 20))
ROUNDS = 3
# Installed libraries have their bytecode, so a checkout may keep its own.
as_installed = partial(python, PYTHONDONTWRITEBYTECODE="")


def table_file(kind: str, rows: int, columns: int) -> Path:
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(rows, columns))
    related = 0.6 * rng.normal(size=(rows, 3))[:, np.arange(columns) % 3] + 0.8 * noise
    values = {
        "skewed": (100 * np.exp(related)).round(2),
        "rated": (3 + 1.2 * related).round().clip(1, 5).astype(int),
        "noise": noise.round(4),
    }[kind]
    FOLDER.mkdir(parents=True, exist_ok=True)
    path = FOLDER / f"{kind}-{rows}x{columns}.csv"
    pl.DataFrame(values, [f"v{j}" for j in range(columns)], orient="row").write_csv(path)
    return path


def compare(kind: str) -> None:
    for rows, columns in SIZES:
        file, out = table_file(kind, rows, columns), FOLDER / "out.csv"
        ours = ("-m", "explorer", "run", file, "-o", out)
        commands = [("-c", SCRIPT, file, out), ours, (*ours, "-k", 5)]
        # In turns, so that a busy spell slows all three alike.
        rounds = [
            [seconds(partial(as_installed, *words)) for words in commands] for _ in range(ROUNDS)
        ]
        script, *times = np.min(rounds, axis=0)
        for name, time in zip(("by default", "with -k 5"), times, strict=True):
            what = f"{kind} {rows:,} x {columns} {name} in {time:.2f} s, over the script's time"
            target(what, time / script, at_most=1)


def skewed() -> None:
    compare("skewed")


def rated() -> None:
    compare("rated")


def noise() -> None:
    compare("noise")


if __name__ == "__main__":
    main(skewed, rated, noise)
