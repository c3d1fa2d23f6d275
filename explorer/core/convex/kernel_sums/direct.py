"""Kernel sums over the pairs of rows that are close enough to matter, without storing any."""

from typing import Any, NamedTuple

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.compiling import fastmath_kernel, fastmath_subroutine
from explorer.core.convex.kernel_sums.exponentials import exp_minus
from explorer.core.convex.kernel_sums.kdtree import (
    KDTree,
    Nodes,
    TreeRows,
    enclose,
    find_near,
    in_batches,
    sizes,
)
from explorer.core.simd import Pointer, aligned, any_within, at, load, store, zeros

SHIFT = 4
WIDTH = 1 << SHIFT  # rows in a vector
SLAB_ROWS = 2**17


class Lanes(NamedTuple):
    """A group of neighbouring rows, laid out for vector instructions."""

    values: Floats  # vectors × columns × WIDTH
    box: Floats


def new_lanes(tree: KDTree) -> Lanes:
    columns = tree.points.shape[1]
    return Lanes(aligned((tree.leaf_rows // WIDTH, columns, WIDTH)), np.empty((2, columns)))


@fastmath_subroutine
def fill(lanes: Lanes, points: Floats, rows: Pointer, count: int) -> int:
    """Put rows in the lanes, repeating the last to fill its vector. Gives the number of vectors."""
    columns, vectors = points.shape[1], (count + WIDTH - 1) >> SHIFT
    for i in range(vectors * WIDTH):
        point, vector = (
            at(points, rows[i if i < count else count - 1]),
            at(lanes.values, i >> SHIFT),
        )
        enclose(at(lanes.box, 0), point, columns, i == 0)
        for k in range(columns):
            vector[k * WIDTH + (i & (WIDTH - 1))] = point[k]
    return vectors


@fastmath_subroutine
def squares(vector: Pointer, point: Pointer, columns: int, reach: float) -> Any:
    """The squared distances from a point to a vector of lanes, or part of them if out of reach."""
    result = zeros(vector, WIDTH)
    for begin in range(0, columns, 32):
        if begin and not any_within(result, reach):
            break
        for k in range(begin, begin + 32 if begin + 32 < columns else columns):
            difference = load(vector, k * WIDTH, WIDTH) - point[k]
            result += difference * difference
    return result


def slabs(sources: TreeRows, columns: int) -> list[TreeRows]:
    """The sources in parts, so that one group's work on a part is short enough to wait for."""
    size = min(SLAB_ROWS, 1 + 4_000_000 // columns)
    if len(sources.rows) <= size:
        return [sources]
    starts = range(0, len(sources.rows), size)
    return [TreeRows(sources.rows, sources.spans.clip(first, first + size)) for first in starts]


def kernel_sums(
    tree: KDTree,
    targets: TreeRows,
    sources: TreeRows,
    weights: Floats,
    s: float,
    depth: float,
) -> Floats:
    """Σ weight × kernel over the sources, for each target. May skip kernels under exp(-depth)."""
    sums = np.zeros(len(targets.rows))
    groups, scale = tree.groups(targets), 0.5 / (s * s)

    def add(part: slice) -> None:
        found, row = np.empty(len(weights), np.int64), np.empty(tree.leaf_rows)
        work = new_lanes(tree), found, row
        _add_sums(
            tree.nodes,
            targets.rows,
            groups[part],
            slab,
            weights,
            scale,
            depth / scale,
            *work,
            sums,
        )

    for slab in slabs(sources, tree.points.shape[1]):
        cost = 10 + (0.4 + 0.05 * tree.points.shape[1]) * (slab.spans[0, 1] - slab.spans[0, 0])
        in_batches(add, sizes(groups) * cost)
    return sums


@fastmath_kernel
def _add_sums(
    nodes: Nodes,
    targets: Ints,
    groups: Ints,
    sources: TreeRows,
    weights: Floats,
    scale: float,
    reach: float,
    lanes: Lanes,
    found: Ints,
    row: Floats,
    sums: Floats,
) -> None:
    """groups: (groups, 2); weights, found: (sources,); row: (leaf rows,); sums: (targets,)."""
    points, members, rows = nodes.points, at(found, 0), at(sources.rows, 0)
    for group in range(len(groups)):
        first, last = at(groups, group)[0], at(groups, group)[1]
        vectors = fill(lanes, points, at(targets, first), last - first)
        count = find_near(nodes, sources, lanes.box, reach, found)
        for vector in range(vectors):
            totals, values = zeros(row, WIDTH), at(lanes.values, vector)
            for index in range(count):
                member = members[index]
                distances = squares(values, at(points, rows[member]), points.shape[1], reach)
                if any_within(distances, reach):
                    totals += exp_minus(distances * scale) * at(weights, 0)[member]
            store(row, vector * WIDTH, totals)
        for i in range(last - first):
            at(sums, first)[i] += at(row, 0)[i]
