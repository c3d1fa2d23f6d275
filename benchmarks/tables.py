"""Loading and export against pandas, their memory, and how quickly a limit refuses."""

import gzip
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.harness import ROOT, main, peak_megabytes, seconds, target
from explorer.data.features.build import build_features
from explorer.data.limits import MAX_COLUMNS, MAX_FILE_BYTES, MAX_ROWS, MAX_UNPACKED_BYTES
from explorer.data.options import FeatureSettings
from explorer.data.read.files import read_table
from explorer.data.read.text import decode
from explorer.data.write.tables import with_results, write_csv
from explorer.monitor import watched

ROWS = 1_000_000
_scratch = tempfile.TemporaryDirectory()
FOLDER = Path(_scratch.name)


@cache
def sample(kind: str) -> Path:
    """A million rows of ten columns."""
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(rng.normal(50, 20, (ROWS, 10)), schema=[f"x{i}" for i in range(10)])
    path = FOLDER / f"{kind}.csv"
    if kind == "full precision":
        frame.write_csv(path)
    elif kind == "four decimals":
        frame.write_csv(path, float_precision=4)
    else:
        frame = frame.with_columns(
            x0=pl.format("顧客{}", pl.int_range(ROWS)),
            x1=pl.Series(["東京都", "大阪府, 北部", "北海道"]).gather(rng.integers(0, 3, ROWS)),
            x2=pl.when(pl.col("x2") > 10).then("x2"),
        )
        text = frame.write_csv(float_precision=2, line_terminator="\r\n")
        path.write_bytes(text.encode("cp932"))
    return path


def load() -> None:
    for kind in ("full precision", "four decimals", "Japanese Excel"):
        path, encoding = sample(kind), "cp932" if kind == "Japanese Excel" else None
        ours = seconds(lambda path=path: read_table(path), 2)
        theirs = seconds(lambda path=path, name=encoding: pd.read_csv(path, encoding=name), 2)
        data = path.read_bytes()
        detection = seconds(lambda data=data: decode(data, "sample", None))
        print(
            f"      pandas {pd.__version__} took {theirs:.2f} s; decoding alone, {detection:.2f} s"
        )
        target(f"load, {kind}: {ours:.2f} s over pandas' read_csv", ours / theirs, at_most=1)


def memory() -> None:
    code = (
        "from explorer.data.features.build import FeatureSettings, build_features\n"
        "from explorer.data.read.files import read_table\n"
        f"build_features(read_table({str(sample('full precision'))!r}), FeatureSettings())"
    )
    target("load and features, peak MB", peak_megabytes(code), at_most=1000)


def export() -> None:
    path, out = sample("four decimals"), FOLDER / "out.csv"
    rng = np.random.default_rng(1)
    results = {"cluster": rng.integers(1, 9, ROWS), "membership": rng.random(ROWS)}
    table, frame = read_table(path), pd.read_csv(path).assign(**results)
    ours = seconds(lambda: write_csv(out, with_results(table, pl.DataFrame(results))))
    theirs = seconds(lambda: frame.to_csv(out, index=False))
    target(f"export: {ours:.2f} s over pandas' to_csv", ours / theirs, at_most=1)


def cancel() -> None:
    path, moments = sample("four decimals"), [time.perf_counter()]
    with watched(lambda *_: moments.append(time.perf_counter())):
        build_features(read_table(path), FeatureSettings())
    target("longest wait for a cancel while loading, s", np.diff(moments).max(), at_most=0.05)


def refusals() -> None:
    """Each in a new process, imports included."""
    with (FOLDER / "large.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    block, count = b"1,2\n" * 2_500_000, MAX_UNPACKED_BYTES // 10_000_000 + 1
    with gzip.open(FOLDER / "packed.csv.gz", "wb", 1) as packed:
        packed.writelines([block] * count)
    # Joined gzip files do not state their size, so this one has to be unpacked to be measured.
    (FOLDER / "joined.csv.gz").write_bytes(gzip.compress(block) * count)
    (FOLDER / "wide.csv").write_bytes((b"1," * 10 * MAX_COLUMNS + b"\n") * 5)
    (FOLDER / "long.csv").write_bytes(b"1\n" * (MAX_ROWS + 1))
    for name in ("large.csv", "packed.csv.gz", "joined.csv.gz", "wide.csv", "long.csv"):
        code = (
            "from explorer.data.read.files import InputError, read_table\n"
            f"try: read_table({str(FOLDER / name)!r})\n"
            "except InputError as error: assert 'limit' in str(error)\n"
            "else: raise SystemExit(1)"
        )
        command = [sys.executable, "-c", code]
        taken = seconds(lambda command=command: subprocess.run(command, cwd=ROOT, check=True))
        target(f"refusal of {name}, s", taken, at_most=3)
        target(f"refusal of {name}, peak MB", peak_megabytes(code), at_most=300)


if __name__ == "__main__":
    main(load, memory, export, cancel, refusals)
