"""The curvature of the criterion in the weights of some rows: H = SᵀS, with S = root × kernel.

It only steers the Newton step, so small kernels are dropped. They are dropped from S and not from
H, which stays positive semidefinite even where two exemplars almost coincide.
"""

from typing import NamedTuple

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.compiling import fastmath_kernel, fastmath_subroutine
from explorer.core.convex.kernel_sums.direct import WIDTH, Lanes, fill, new_lanes, squares
from explorer.core.convex.kernel_sums.exponentials import exp_minus
from explorer.core.convex.kernel_sums.kdtree import (
    NARROW,
    KDTree,
    TreeRows,
    find_near,
    in_batches,
    separation,
    sizes,
)
from explorer.core.simd import Pointer, aligned, any_within, at, load, store, total, zeros
from explorer.monitor import checkpoint
from explorer.parallel import blocks

BLOCK_VARIABLES = 160
MOST_NEIGHBOURS = 600  # variables near the average row
# The blocks' budget. It is higher with few columns, where the factored form converges slowly.
SPARE_ENTRIES, SPARE_NARROW_ENTRIES = 3_000_000, 16_000_000
ENTRIES_PER_ROW = 150
ENTRY_CEILING = 64_000_000
NEGLIGIBLE = 1e-11  # a correlation


class Sparse(NamedTuple):
    """A matrix by compressed columns."""

    starts: Ints
    indices: Ints
    values: Floats


class Hessian(NamedTuple):
    """leftᵀ right, which has a unit diagonal: H with each variable multiplied by its `norm`."""

    left: Sparse
    right: Sparse
    norms: Floats
    variable_at: Ints  # the variable that each index of `right` stands for, or -1


@fastmath_subroutine
def dot(matrix: Sparse, column: int, vector: Pointer) -> float:
    result, span = 0.0, at(matrix.starts, column)
    for entry in range(span[0], span[1]):
        result += at(matrix.values, 0)[entry] * vector[at(matrix.indices, 0)[entry]]
    return result


def explicit_hessian(
    tree: KDTree, variables: TreeRows, sample: TreeRows, roots: Floats, s: float, depth: float
) -> Hessian | None:
    """Sum dense blocks, one for each region. None if they would be too large."""
    scale, count = 0.5 / (s * s), len(variables.rows)
    rows = sizes(sample.spans)
    few = (sizes(variables.spans) <= BLOCK_VARIABLES) & (rows <= max(3000, len(roots) // 16))
    regions = tree.largest(few | (rows <= tree.leaf_rows))
    regions = regions[rows[regions] > 0]
    spare = SPARE_ENTRIES if tree.points.shape[1] > NARROW else SPARE_NARROW_ENTRIES
    budget = min(spare + ENTRIES_PER_ROW * len(tree.points), ENTRY_CEILING)
    found, members, entries = np.empty(count, np.int64), [], 0
    for box in tree.boxes[regions]:
        checkpoint()
        members.append(found[: find_near(tree.nodes, variables, box, depth / scale, found)].copy())
        entries += len(members[-1]) ** 2
        if entries > budget:
            return None
    widths = np.array([len(near) for near in members])
    if (rows[regions] @ widths**2.0) > MOST_NEIGHBOURS * (rows[regions] @ widths) + 1e8:
        return None

    groups = tree.groups(sample)
    firsts, lasts = groups[:, 0].searchsorted(sample.spans[regions].T)
    values, offsets = np.zeros(entries), np.concatenate(([0], (widths**2).cumsum()))
    group_costs = tree.leaf_rows * widths * (1 + widths / 25 + tree.points.shape[1] / 12)
    # A region's groups are taken a few at a time, so that the work can be cancelled.
    strides = (2e7 // (group_costs + 1)).astype(np.int64) + 1

    def add(part: slice) -> None:
        for region in range(len(regions))[part]:
            near, width = variables.rows[members[region]], widths[region]
            block = values[offsets[region] : offsets[region + 1]].reshape(width, width)
            work = (
                new_lanes(tree),
                aligned((width + 5, tree.leaf_rows)),
                np.zeros(width + 4, np.int64),
            )
            some = groups[firsts[region] : stops[region]]
            _add_products(
                tree.points, sample.rows, roots, some, near, scale, depth / scale, *work, block
            )

    while (firsts < lasts).any():
        stops = np.minimum(firsts + strides, lasts)
        in_batches(add, (stops - firsts) * group_costs)
        firsts = stops
    return _assembled(np.concatenate(members), widths, values, offsets, count)


def _assembled(members: Ints, widths: Ints, values: Floats, offsets: Ints, count: int) -> Hessian:
    width, first = widths.repeat(widths), (widths.cumsum() - widths).repeat(widths)
    place = np.arange(len(members)) - first
    start = offsets[:-1].repeat(widths) + place * width
    norms = np.sqrt(np.bincount(members, values[start + place], count))
    # Each row of each block, in the order of the variables.
    pieces = np.column_stack((members, start, first, width))[members.argsort(kind="stable")]
    matrix = Sparse(
        np.zeros(count + 1, np.int64),
        np.empty(len(values) + 1, np.int32),
        np.empty(len(values) + 1),
    )
    ends = pieces[:, 0].searchsorted(np.arange(count + 1))
    for part in blocks(count, 1 + int(5e6 * count / len(values))):
        checkpoint()
        some = pieces[ends[part.start] : ends[part.stop]]
        _add_pieces(some, members, values, 1 / norms, np.zeros(count), matrix)
    each = np.arange(count + 1)
    return Hessian(Sparse(each, each.astype(np.int32), np.ones(count)), matrix, norms, each)


@fastmath_kernel
def _add_products(
    points: Floats,
    rows: Ints,
    roots: Floats,
    groups: Ints,
    near: Ints,
    scale: float,
    reach: float,
    lanes: Lanes,
    table: Floats,
    kept: Ints,
    block: Floats,
) -> None:
    """Add to `block` the products of the columns `near` of S, over some groups of rows.

    rows, roots: (sample,); table: (near + 5, leaf rows); kept: (near + 4,); block: (near, near).
    """
    columns, stride, members = points.shape[1], table.shape[1], at(kept, 0)
    spare, tile = at(table, len(table) - 1), at(table, len(table) - 2)
    for group in range(len(groups)):
        first, size = at(groups, group)[0], at(groups, group)[1] - at(groups, group)[0]
        vectors = fill(lanes, points, at(rows, first), size)
        for i in range(vectors * WIDTH):
            spare[i] = at(roots, first)[i] if i < size else 0.0
        count = 0
        for member in range(len(near)):
            point, reached = at(points, at(near, 0)[member]), False
            if separation(point, np.int64(0), at(lanes.box, 0), columns) <= reach:
                for vector in range(vectors):
                    distances = squares(at(lanes.values, vector), point, columns, reach)
                    column = zeros(spare, WIDTH)
                    if any_within(distances, reach):
                        column = exp_minus(distances * scale) * load(spare, vector * WIDTH, WIDTH)
                        reached = True
                    store(at(table, count), vector * WIDTH, column)
                members[count] = member
                count += reached
        # Tiles of 4 × 2 products stay in registers. The last may run into the table's spare rows.
        for a in range(0, count, 4):
            for b in range(0, a + 4, 2):
                four, two = at(table, a), at(table, b)
                p0 = p1 = p2 = p3 = q0 = q1 = q2 = q3 = zeros(spare, 4)
                for i in range(0, size, 4):
                    p, q = load(two, i, 4), load(two, stride + i, 4)
                    x0, x1 = load(four, i, 4), load(four, stride + i, 4)
                    x2, x3 = load(four, 2 * stride + i, 4), load(four, 3 * stride + i, 4)
                    p0, p1, p2, p3 = p0 + p * x0, p1 + p * x1, p2 + p * x2, p3 + p * x3
                    q0, q1, q2, q3 = q0 + q * x0, q1 + q * x1, q2 + q * x2, q3 + q * x3
                tile[0], tile[1], tile[2], tile[3] = total(p0), total(p1), total(p2), total(p3)
                tile[4], tile[5], tile[6], tile[7] = total(q0), total(q1), total(q2), total(q3)
                for u in range(4):
                    if a + u < count:
                        line = at(block, members[a + u])
                        line[members[b]] += tile[u] if b < count else 0.0
                        line[members[b + 1]] += tile[4 + u] if b + 1 < count else 0.0
    for a in range(len(near)):
        for b in range(a):
            at(block, b)[a] = at(block, a)[b]


@fastmath_kernel
def _add_pieces(
    pieces: Ints, members: Ints, values: Floats, scales: Floats, sums: Floats, matrix: Sparse
) -> None:
    """Sum the rows of the blocks into one matrix with a unit diagonal.

    pieces: (n, 4) of variable, first value, first member and width; scales, sums: (variables,).
    """
    filled, begin = at(matrix.starts, 0)[at(pieces, 0)[0]], 0
    gathered, scale = at(sums, 0), at(scales, 0)
    for end in range(1, len(pieces) + 1):
        variable = at(pieces, begin)[0]
        if end < len(pieces) and at(pieces, end)[0] == variable:
            continue
        for index in range(begin, end):
            piece = at(pieces, index)
            line, others = at(values, piece[1]), at(members, piece[2])
            for i in range(piece[3]):
                gathered[others[i]] += line[i]
        for index in range(begin, end):
            piece = at(pieces, index)
            for i in range(piece[3]):
                other = at(members, piece[2])[i]
                value, gathered[other] = gathered[other] * (scale[other] * scale[variable]), 0.0
                at(matrix.indices, 0)[filled], at(matrix.values, 0)[filled] = other, value
                filled += value > NEGLIGIBLE
        at(matrix.starts, 1)[variable], begin = filled, end
