"""Place rows by saved centroids.

A model is a dict of plain arrays. `cosine` is a 0-d flag. Dense centroids are under `centroids`;
sparse ones are the `values`, `columns`, `bounds` and `shape` of a CSR matrix. Under cosine the
centroids have unit length, and otherwise they are means.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from explorer.arrays import Floats, Ints, Matrix
from explorer.core.bisection.lanes import LANES, like, load, store
from explorer.core.bisection.moves import LOWEST, kernel, new_table, offsets, products
from explorer.core.criteria import as_rows, flat, row_squares, unit_rows
from explorer.parallel import blocks, parallel_map

Model = Mapping[str, np.ndarray]
_TASK_VALUES = 1 << 21
_TABLE_VALUES = 1 << 21


def model_of(centroids: Matrix, cosine: bool) -> dict[str, np.ndarray]:
    centroids = as_rows(centroids)
    if isinstance(centroids, np.ndarray):
        return {"cosine": np.array(cosine), "centroids": centroids}
    return {
        "cosine": np.array(cosine),
        "values": centroids.data,
        "columns": centroids.indices,
        "bounds": centroids.indptr,
        "shape": np.array(centroids.shape),
    }


def centroids_of(model: Model) -> Matrix:
    if "centroids" in model:
        return model["centroids"]
    from scipy.sparse import csr_array

    arrays = model["values"], model["columns"], model["bounds"]
    return csr_array(arrays, shape=tuple(model["shape"]))


def assign(model: Model, matrix: Matrix) -> tuple[Ints, Floats]:
    """Each row's nearest cluster and its membership there. An empty row under cosine gets -1."""
    cosine = bool(model["cosine"])
    clusters, scores = ranked(model, matrix, 1 if cosine else 2)
    return clusters[:, 0].copy(), scores[:, 0] if cosine else membership_of(scores)


def membership_of(distances: Floats) -> Floats:
    """1 at the nearest centroid, falling to 0.5 where the second is as near."""
    if distances.shape[1] < 2:
        return np.ones(len(distances))
    nearest, second = distances.T
    ratio = np.divide(nearest, second, out=np.ones(len(second)), where=second > 0)
    return 1 / (1 + ratio * ratio)


def ranked(model: Model, matrix: Matrix, count: int) -> tuple[Ints, Floats]:
    """Each row's `count` nearest clusters, best first, and its cosines or distances to them."""
    cosine = bool(model["cosine"])
    return nearest(centroids_of(model), unit_rows(matrix) if cosine else matrix, cosine, count)


def nearest(centroids: Matrix, points: Matrix, cosine: bool, count: int) -> tuple[Ints, Floats]:
    """As `ranked`, for rows that have unit length already if `cosine`."""
    points = as_rows(points)
    (rows, width), total = points.shape, centroids.shape[0]
    if width != centroids.shape[1]:
        raise ValueError(f"The rows have {width} columns, and the centroids {centroids.shape[1]}.")
    dense = isinstance(points, np.ndarray)
    bounds, values = flat(points)
    columns = None if dense else points.indices.astype(np.int32, copy=False)
    clusters = np.full((rows, min(count, total)), -1, np.int32)
    scores = np.full(clusters.shape, LOWEST)
    # Dense rows are measured by differences, which keep their digits far from the origin.
    direct = dense and not cosine
    lanes = max(2 * LANES, _TABLE_VALUES // width // LANES * LANES)
    for group in blocks(total, lanes):
        part = centroids[group] if total > lanes else centroids
        table = _table_of(part)
        levels = np.full(len(table) // width, -LOWEST)
        levels[: part.shape[0]] = 0 if cosine or direct else row_squares(part) / 2
        size = _TASK_VALUES * rows * LANES // len(levels) // (len(values) + 16 * rows + 1)
        rank = partial(_rank, bounds, columns, values, direct, table, levels, group.start)
        parallel_map(
            lambda block, rank=rank: rank(
                block.start, block.stop, clusters, scores, np.empty(LANES)
            ),
            blocks(rows, max(1, min(size, rows // 2 + 1))),
        )
    if cosine:
        empty = ~points.any(axis=1) if dense else np.diff(bounds) == 0
        clusters[empty] = -1
        return clusters, np.clip(scores, -1, 1)
    squares = -scores if direct else row_squares(points)[:, None] - 2 * scores
    return clusters, np.sqrt(np.maximum(squares, 0))


def _table_of(centroids: Matrix) -> Floats:
    count, width = centroids.shape
    lanes = -(-count // LANES) * LANES
    table = new_table(width * lanes, float)
    if isinstance(centroids, np.ndarray):
        table.reshape(width, lanes)[:, :count] = centroids.T
    else:
        owners = np.repeat(np.arange(count), np.diff(centroids.indptr))
        table[centroids.indices.astype(np.int64) * lanes + owners] = centroids.data
    return table


@kernel
def _rank(
    bounds: Ints,
    columns: Any,
    values: Floats,
    direct: bool,
    table: Floats,
    levels: Floats,
    number: int,
    first: int,
    last: int,
    clusters: Ints,
    scores: Floats,
    scratch: Floats,
) -> None:
    """Merge the table's clusters, numbered from `number`, into each row's list of the best."""
    width, worst = len(levels), scores.shape[1] - 1
    for row in range(first, last):
        start, stop = bounds[row], bounds[row + 1]
        for lane in range(0, width, LANES):
            if direct:
                found = 0.0 - offsets(table, lane, width, like(table, 1.0), values, start, stop)
            else:
                found = products(table, lane, width, columns, values, start, stop)
            found = found - load(levels, lane)
            if found > scores[row, worst]:
                store(scratch, 0, found)
                for at in range(LANES):
                    if scratch[at] > scores[row, worst]:
                        place = worst
                        while place and scratch[at] > scores[row, place - 1]:
                            scores[row, place] = scores[row, place - 1]
                            clusters[row, place] = clusters[row, place - 1]
                            place -= 1
                        scores[row, place], clusters[row, place] = scratch[at], number + lane + at
