"""Kernel columns as a sparse matrix, for when each row is near very many exemplars.

Forming H = SᵀS would then cost more than multiplying by S and Sᵀ in turn, so S stands for it.
"""

import math
from collections import defaultdict
from threading import get_ident

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.compiling import fastmath_kernel
from explorer.core.convex.kernel_sums.direct import WIDTH, Lanes, fill, new_lanes, squares
from explorer.core.convex.kernel_sums.exponentials import exp_minus
from explorer.core.convex.kernel_sums.kdtree import (
    KDTree,
    Nodes,
    TreeRows,
    find_near,
    in_batches,
    sizes,
)
from explorer.core.convex.solver.hessian import Hessian, Sparse, dot
from explorer.core.simd import any_within, at, store
from explorer.monitor import checkpoint
from explorer.parallel import blocks, parallel_map

MOST_STORED = 8_000_000  # entries of a whole kernel
LEAST_SHARE = 2e-4
ENTRIES_PER_ROW = 300
ENTRY_RANGE = 8_000_000, 30_000_000
PROBES = 64


def stored_kernel(tree: KDTree, s: float, depth: float) -> Sparse | None:
    """All kernels over exp(-depth). None if there are too many."""
    rows, count = tree.everything, len(tree.points)
    floors, unused = np.full(count, math.exp(-depth)), np.zeros(count)
    if count * count > MOST_STORED:
        probes = tree.subset(_probes(count))
        entries = _columns(tree, probes, rows, s, depth, floors, unused, unused).starts[-1]
        if entries * count > MOST_STORED * len(probes.rows):
            return None
    return _columns(tree, rows, rows, s, depth, floors, unused, unused)


def multiply(matrix: Sparse, vector: Floats) -> Floats:
    """matrixᵀ vector."""
    result = np.empty(len(matrix.starts) - 1)
    in_batches(
        lambda part: _multiply(matrix, part.start or 0, vector, result[part]),
        np.diff(matrix.starts),
    )
    return result


def factored_hessian(
    tree: KDTree,
    variables: TreeRows,
    weights: Floats,
    sample: TreeRows,
    masses: Floats,
    z: Floats,
    s: float,
    depth: float,
    stored: Sparse | None,
) -> Hessian:
    """Keep the entries of S that are a fair share of an exemplar's gradient or of a row's z.

    `masses` and `z` are those of the sample, which is all rows if the kernel is `stored`.
    """
    count, least = len(variables.rows), LEAST_SHARE

    def thresholds() -> tuple[Floats, Floats]:
        # Being under 1, the first always lets a row keep its own entry.
        return np.minimum(least * z / masses, 0.5), 1 / (least * z)

    budget = np.clip(ENTRIES_PER_ROW * len(z), *ENTRY_RANGE)
    if not stored and count * len(z) > budget:
        some = _probes(count)
        probes = tree.subset(variables.rows[some])
        starts, rows, kernels = _columns(
            tree, probes, sample, s, depth, *thresholds(), weights[some]
        )
        shares = kernels * np.maximum(masses[rows], weights[some].repeat(np.diff(starts))) / z[rows]
        if len(shares) > (kept := 1 + int(budget * len(some) / count)):
            least = float(np.partition(shares, -kept)[-kept])

    if stored:
        source, columns = stored, variables.rows
        room = np.empty_like(stored.indices), np.empty_like(stored.values)
        matrix = Sparse(np.zeros(count + 1, np.int64), *room)
    else:
        source, columns = (
            _columns(tree, variables, sample, s, depth, *thresholds(), weights),
            np.arange(count),
        )
        matrix = Sparse(np.zeros(count + 1, np.int64), *source[1:])
    norms, by_row = np.empty(count), (*thresholds(), np.sqrt(masses) / z)
    for part in blocks(count, 1 + int(5e6 * count / source.starts[-1])):
        checkpoint()
        _scale(source, columns, part.start, part.stop, weights, *by_row, matrix, norms)
    variable_at = np.full(len(z), -1)
    variable_at[sample.rows.searchsorted(variables.rows)] = np.arange(count)
    return Hessian(matrix, matrix, norms, variable_at)


def _probes(count: int) -> Ints:
    return np.linspace(0, count - 1, min(count, PROBES)).astype(np.int64)


def _columns(
    tree: KDTree,
    columns: TreeRows,
    rows: TreeRows,
    s: float,
    depth: float,
    floors: Floats,
    gains: Floats,
    weights: Floats,
) -> Sparse:
    """The kernels that reach their row's floor, or 1 once times its gain and their weight."""
    scale, count, groups = 0.5 / (s * s), len(rows.rows), tree.groups(columns)
    lengths = np.zeros(len(columns.rows), np.int64)
    size = max(1, min(len(groups) // 6, 500_000 // (count * (20 + tree.points.shape[1]))))
    shapes = (WIDTH, count + 1), size * int(sizes(groups).max()) * count
    # Each thread keeps its room: clearing and freeing so many pages holds up the window.
    rooms: dict[int, list[np.ndarray]] = defaultdict(
        lambda: [np.empty(shape, kind) for shape in shapes for kind in (np.int32, float)]
    )

    def collect(batch: slice) -> tuple[Ints, Floats]:
        *by_lane, indices, values = rooms[get_ident()]
        work = new_lanes(tree), np.empty(count, np.int64), np.empty(WIDTH), *by_lane
        keep, out = (floors, gains, weights), (lengths, indices, values)
        filled = _collect(
            tree.nodes, columns.rows, groups[batch], rows, scale, depth / scale, *keep, *work, *out
        )
        return indices[:filled].copy(), values[:filled].copy()

    parts = parallel_map(collect, blocks(len(groups), size))
    indices, values = np.empty(lengths.sum(), np.int32), np.empty(lengths.sum())
    end = len(values)
    while parts:  # part by part, so that a cancel need not wait for the whole copy
        checkpoint()
        start = end - len(parts[-1][0])
        indices[start:end], values[start:end] = parts.pop()
        end = start
    return Sparse(np.concatenate(([0], lengths.cumsum())), indices, values)


@fastmath_kernel
def _multiply(matrix: Sparse, first: int, vector: Floats, result: Floats) -> None:
    """vector: (rows,); result: one for each column from `first`."""
    for j in range(len(result)):
        span = at(matrix.starts, first + j)
        if span[1] - span[0] < len(vector):
            result[j] = dot(matrix, first + j, at(vector, 0))
            continue
        column, total = at(matrix.values, span[0]), 0.0  # a full column needs no indices
        for i in range(len(vector)):
            total += column[i] * at(vector, 0)[i]
        result[j] = total


@fastmath_kernel
def _scale(
    source: Sparse,
    columns: Ints,
    first: int,
    last: int,
    weights: Floats,
    floors: Floats,
    gains: Floats,
    roots: Floats,
    matrix: Sparse,
    norms: Floats,
) -> None:
    """Turn columns of kernels into unit-length columns of S. The two may share their arrays.

    columns, weights, norms: (variables,); floors, gains, roots: (rows,).
    """
    low_floor, top_gain = 1.0, 0.0
    for i in range(len(floors)):
        low_floor = floors[i] if floors[i] < low_floor else low_floor
        top_gain = gains[i] if gains[i] > top_gain else top_gain
    for j in range(first, last):
        filled, weight = matrix.starts[j], weights[j]
        least = 1 / (top_gain * weight) if top_gain * weight * low_floor > 1 else low_floor
        begin, end = source.starts[columns[j]], source.starts[columns[j] + 1]
        for entry in range(np.uint64(begin), np.uint64(end)):
            row, kernel = np.uint32(source.indices[entry]), source.values[entry]
            if kernel < least:
                continue
            matrix.indices[np.uint64(filled)] = row
            matrix.values[np.uint64(filled)] = kernel * roots[row]
            filled += (kernel >= floors[row]) | (kernel * gains[row] * weight >= 1)
        column, square = matrix.values[matrix.starts[j] : filled], 0.0
        for i in range(len(column)):
            square += column[i] * column[i]
        matrix.starts[j + 1], norms[j] = filled, math.sqrt(square)
        inverse = 1 / norms[j]
        for i in range(len(column)):
            column[i] *= inverse


@fastmath_kernel
def _collect(
    nodes: Nodes,
    columns: Ints,
    groups: Ints,
    rows: TreeRows,
    scale: float,
    reach: float,
    floors: Floats,
    gains: Floats,
    weights: Floats,
    lanes: Lanes,
    found: Ints,
    kernels: Floats,
    lane_indices: Ints,
    lane_values: Floats,
    lengths: Ints,
    indices: Ints,
    values: Floats,
) -> int:
    """Write the columns of some groups end to end. Gives the number of entries.

    floors, gains: (rows,); weights, lengths: (columns,); lane_*: (WIDTH, rows + 1).
    """
    filled = 0
    for group in range(len(groups)):
        first, last = groups[group, 0], groups[group, 1]
        vectors = fill(lanes, nodes.points, at(columns, first), last - first)
        count = find_near(nodes, rows, lanes.box, reach, found)
        for vector in range(vectors):
            begin = first + vector * WIDTH
            end = begin + WIDTH if begin + WIDTH < last else last
            own_weights, own_lengths = weights[begin:end], lengths[begin:end]
            for member in found[:count]:
                point = at(nodes.points, rows.rows[member])
                distances = squares(at(lanes.values, vector), point, nodes.points.shape[1], reach)
                if any_within(distances, reach):
                    store(kernels, 0, exp_minus(distances * scale))
                    floor, gain = floors[member], gains[member]
                    for lane in range(len(own_lengths)):
                        kernel, place = kernels[lane], np.uint64(own_lengths[lane])
                        lane_indices[lane, place], lane_values[lane, place] = member, kernel
                        own_lengths[lane] += (kernel >= floor) | (
                            kernel * gain * own_weights[lane] >= 1
                        )
            for lane in range(len(own_lengths)):
                to_indices, to_values = indices[filled:], values[filled:]
                for i in range(own_lengths[lane]):
                    to_indices[i], to_values[i] = lane_indices[lane, i], lane_values[lane, i]
                filled += own_lengths[lane]
    return filled
