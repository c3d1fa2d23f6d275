"""Parquet files, as grids of text. A child process reads them, since damage can abort Polars."""

from pathlib import Path

import numpy as np
import polars as pl

from explorer.data.limits import check_shape, empty_file
from explorer.data.read.delimited import CellGrid
from explorer.errors import InputError
from explorer.isolated import ChildLost, Isolated
from explorer.language import N_, _
from explorer.monitor import checkpoint
from explorer.parallel import blocks
from explorer.wording import file_name, fill

_BLOCK_CELLS = 1_000_000
_READER = Isolated(__name__, N_("Reading"))


def read_parquet(path: Path, rows: int | None) -> tuple[CellGrid, list[str]]:
    """The cells and the column names."""
    parts = []
    try:
        height, names = _READER.call("outline", path.resolve())
        check_shape(height, len(names))
        for block in blocks(min(height, rows or height), _BLOCK_CELLS // (len(names) + 1) + 1000):
            checkpoint(_("Reading"), 0.7 * block.start / height)
            parts.append(_READER.call("cells_of", path.resolve(), block))
    except (pl.exceptions.PolarsError, ValueError, OverflowError) as error:
        if isinstance(error, InputError) and not isinstance(error, ChildLost):
            raise
        problem = _(
            "{file} is a damaged or incomplete Parquet file, or too large for this computer's "
            "memory. Copy or export it again."
        )
        raise InputError(fill(problem, file=file_name(path))) from error
    finally:
        _READER.close()
    if not parts:
        raise empty_file(file_name(path))
    cells = pl.concat(parts)
    names = ["" if name.startswith("__index_level_") else name for name in names]
    return CellGrid(cells, np.arange(1, cells.height + 1), loose=False), names


# What follows runs in the child. A panic in Polars ends it, as an abort does.


def outline(path: Path) -> tuple[int, list[str]]:
    return _scan(path).select(pl.len()).collect().item(), _scan(path).collect_schema().names()


def cells_of(path: Path, block: slice) -> pl.DataFrame:
    part = _scan(path).slice(block.start, block.stop - block.start).collect()
    return pl.DataFrame([_as_text(column).alias(str(i)) for i, column in enumerate(part)])


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        return pl.Series([None if v is None else str(v) for v in column.to_list()], dtype=pl.String)
    return column.cast(pl.String)
