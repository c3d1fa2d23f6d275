"""Placing rows by centroids."""

from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np

from explorer.arrays import Floats, Ints, Matrix, checked
from explorer.compiling import kernel
from explorer.core.bisection.lanes import LANES, column_at, like, load
from explorer.core.bisection.moves import LOWEST, new_table, offsets, products
from explorer.core.bisection.prepare import recentred
from explorer.core.bisection.rows import spans
from explorer.core.checks import checked_csr, measurable
from explorer.core.distances import border_membership
from explorer.core.matrices import as_rows, column_counts, flat, row_squares, unit_rows
from explorer.core.model import FINITE, Arrays, Model
from explorer.core.simd import item, store
from explorer.parallel import blocks, parallel_map

_CSR = ("values", "columns", "bounds", "shape")  # the saved names of sparse centroids
_TASK_VALUES = 1 << 21
# Among more sparse centroids than this, most lack any given column.
_INDEXED = 48
# Per column, its place in the table or -1 and the start of its list; the lists' clusters, values.
_Index: TypeAlias = tuple[Ints, Ints, Ints, Floats]


@dataclass(frozen=True, eq=False)
class CentroidModel(Model):
    centroids: Matrix  # clusters × columns, dense or CSR: unit rows under cosine, or else means
    cosine: bool

    def __post_init__(self) -> None:
        self._check("cosine", bool, ())
        object.__setattr__(self, "centroids", as_rows(self.centroids))
        checked(flat(self.centroids)[1], float, (None,), FINITE)
        if not all(self.shape):
            raise ValueError("a model with no centroids")

    @property
    def shape(self) -> tuple[int, int]:
        return self.centroids.shape

    def arrays(self) -> Arrays:
        if isinstance(matrix := self.centroids, np.ndarray):
            return super().arrays()
        parts = matrix.data, matrix.indices, matrix.indptr, np.array(matrix.shape)
        return {"cosine": np.array(self.cosine), **dict(zip(_CSR, parts, strict=True))}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        if "centroids" not in arrays:
            arrays = {**arrays, "centroids": checked_csr(*(arrays[name] for name in _CSR))}
        return super().from_arrays(arrays)

    def assign(self, points: Matrix) -> tuple[Ints, Floats]:
        """An empty row under cosine gets -1."""
        clusters, scores = self.ranked(points, 1 if self.cosine else 2)
        return clusters[:, 0].copy(), scores[:, 0] if self.cosine else membership_of(scores)

    def ranked(self, points: Matrix, count: int) -> tuple[Ints, Floats]:
        """Each row's `count` nearest clusters, best first, and its cosines or distances to them."""
        points = unit_rows(points) if self.cosine else as_rows(points)
        measurable(flat(points)[1])
        return nearest(self.centroids, points, self.cosine, count)


def membership_of(distances: Floats) -> Floats:
    """From each row's distances to its nearest centroid and, if there is one, the next."""
    return border_membership(*distances.T) if distances.shape[1] > 1 else np.ones(len(distances))


def nearest(centroids: Matrix, points: Matrix, cosine: bool, count: int) -> tuple[Ints, Floats]:
    """As `CentroidModel.ranked`, for rows that have unit length already if `cosine`."""
    points, centroids = as_rows(points), as_rows(centroids)
    (rows, width), total = points.shape, centroids.shape[0]
    if width != centroids.shape[1] or min(count, total) < 1:
        raise ValueError(f"cannot rank {count} of {centroids.shape} centroids by {width} columns")
    dense = isinstance(points, np.ndarray)
    if not (dense or cosine):
        points, centroids = recentred(points, centroids)
    bounds, values = flat(points)
    columns = None if dense else points.indices.astype(np.int32, copy=False)
    lanes = -(-total // LANES) * LANES
    # Dense rows are measured by differences, which keep their digits far from the origin.
    direct = dense and not cosine
    levels = np.full(lanes, -LOWEST)
    levels[:total] = 0 if cosine or direct else row_squares(centroids) / 2
    table, index = _table_of(centroids, lanes, indexed=not dense and total > _INDEXED)
    clusters = np.empty((rows, min(count, total)), np.int32)
    scores = np.empty(clusters.shape)

    def rank(block: slice) -> None:
        clusters[block], scores[block] = 0, LOWEST
        arrays = bounds[block.start : block.stop + 1], columns, values
        _rank(
            *arrays, direct, table, index, levels, clusters[block], scores[block], np.empty(lanes)
        )

    size = _TASK_VALUES * rows * LANES // lanes // (len(values) + 16 * rows + 1)
    parallel_map(rank, blocks(rows, max(1, min(size, rows // 2 + 1))))
    if cosine:
        clusters[~points.any(axis=1) if dense else np.diff(bounds) == 0] = -1
        return clusters, np.clip(scores, -1, 1, out=scores)
    if direct:
        return clusters, np.sqrt(np.abs(scores, out=scores), out=scores)
    return clusters, np.sqrt(np.maximum(row_squares(points)[:, None] - 2 * scores, 0))


def _table_of(centroids: Matrix, lanes: int, *, indexed: bool) -> tuple[Floats, _Index]:
    """The centroids side by side. If `indexed`, rare columns list their clusters instead."""
    count, width = centroids.shape
    index = np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0)
    if isinstance(centroids, np.ndarray):
        table = new_table(width * lanes, float)
        table.reshape(width, lanes)[:, :count] = centroids.T
        return table, index
    places, common = np.arange(width), np.ones(width, bool)
    if indexed:
        frequencies = column_counts(centroids)
        common = frequencies > count // 4
        places = np.where(common, np.cumsum(common) - 1, -1)
        starts = np.append(0, np.cumsum(frequencies * ~common))
        index = places, starts, np.empty(starts[-1], np.int32), np.empty(starts[-1])
    table = new_table(int(common.sum()) * lanes, float)
    ends, (bounds, values) = index[1].copy(), flat(centroids)
    columns = centroids.indices.astype(np.int32, copy=False)
    for span in spans(count, len(values), 4):
        _lay_out(bounds, columns, values, *span, places, lanes, table, ends, *index[2:])
    return table, index


@kernel
def _lay_out(
    bounds: Ints,
    columns: Ints,
    values: Floats,
    first: int,
    last: int,
    places: Ints,
    lanes: int,
    table: Floats,
    ends: Ints,
    listed_clusters: Ints,
    listed_values: Floats,
) -> None:
    """From CSR centroids. places, ends: per column; table: (common columns × lanes,)."""
    for cluster in range(first, last):
        for at in range(bounds[cluster], bounds[cluster + 1]):
            column = columns[at]
            if places[column] >= 0:
                table[places[column] * lanes + cluster] = values[at]
            else:
                listed_clusters[ends[column]], listed_values[ends[column]] = cluster, values[at]
                ends[column] += 1


@kernel
def _rank(
    bounds: Ints,
    columns: Any,
    values: Floats,
    direct: bool,
    table: Floats,
    index: _Index,
    levels: Floats,
    clusters: Ints,
    scores: Floats,
    found: Floats,
) -> None:
    """Fill in each row's best clusters. A score is a product or minus a square, less the level.

    bounds: (rows + 1,); levels, found: (lanes,); clusters, scores: (rows, ranks).
    """
    places, starts, listed_clusters, listed_values = index
    lanes, worst = len(levels), scores.shape[1] - 1
    for row in range(len(scores)):
        start, stop = bounds[row], bounds[row + 1]
        for lane in range(0, lanes, LANES):
            score = like(table, 0.0)
            if direct:
                score = score - offsets(table, lane, lanes, like(table, 1.0), values, start, stop)
            elif not len(places):
                score = products(table, lane, lanes, columns, values, start, stop)
            store(found, lane, score - load(levels, lane))
        for at in range(start, stop if len(places) else start):
            column, value = column_at(columns, at, start), values[at]
            place = places[column] * lanes
            for lane in range(0, lanes if place >= 0 else 0, LANES):
                store(found, lane, load(found, lane) + load(table, place + lane) * value)
            for entry in range(starts[column], starts[column + 1]):
                found[np.uint64(item(listed_clusters, entry))] += item(listed_values, entry) * value
        for lane in range(0, lanes, LANES):
            if load(found, lane) > scores[row, worst]:
                for cluster in range(lane, lane + LANES):
                    entry_score, place = item(found, cluster), worst
                    if entry_score > scores[row, worst]:
                        while place and entry_score > scores[row, place - 1]:
                            scores[row, place] = scores[row, place - 1]
                            clusters[row, place] = clusters[row, place - 1]
                            place -= 1
                        scores[row, place], clusters[row, place] = entry_score, cluster
