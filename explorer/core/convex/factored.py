"""The Hessian as its sparse factor S, for when each row is near too many exemplars to form SᵀS."""

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.convex.hessian import Hessian, Sparse
from explorer.core.convex.kernel import compiled
from explorer.core.convex.simd import any_within, decay, store
from explorer.core.convex.sums import WIDTH, Lanes, fill, new_lanes, squares
from explorer.core.convex.tree import Nodes, Subset, Tree, find_near
from explorer.parallel import blocks, parallel_map

LEAST_SHARE = 1e-5
ENTRIES_PER_ROW = 300
ENTRY_RANGE = 8_000_000, 30_000_000


def factored_hessian(
    tree: Tree,
    variables: Subset,
    sample: Subset,
    roots: Floats,
    weights: Floats,
    pulls: Floats,
    mixture: Floats,
    s: float,
    depth: float,
) -> Hessian:
    """Keep the entries that are the largest shares of an exemplar's gradient or a row's mixture.

    `weights` are those of the variables; `roots`, `pulls` and `mixture` are of the sample's rows.
    """
    scale, count = 0.5 / (s * s), len(variables.rows)
    by_row = np.column_stack((roots, pulls, 1 / mixture))

    def collect(
        rows: Ints, weights: Floats, groups: Ints, least: float
    ) -> tuple[Ints, Ints, Floats]:
        room = (WIDTH, len(roots) + 1)
        work = (
            new_lanes(tree),
            np.empty(len(roots), np.int64),
            np.empty(WIDTH),
            np.empty(room, np.int32),
            np.empty(room),
        )
        lengths = np.zeros(groups[-1, 1] - groups[0, 0], np.int64)
        # Only the pages that get filled take memory.
        indices, values = (
            np.empty(len(lengths) * len(roots), np.int32),
            np.empty(len(lengths) * len(roots)),
        )
        filled = _collect(
            tree.nodes,
            rows,
            weights,
            groups,
            sample,
            by_row,
            scale,
            depth / scale,
            least,
            *work,
            lengths,
            indices,
            values,
        )
        return lengths, indices[:filled].copy(), values[:filled].copy()

    least, budget = LEAST_SHARE, np.clip(ENTRIES_PER_ROW * len(roots), *ENTRY_RANGE)
    if count * len(roots) > budget:
        probe = np.linspace(0, count - 1, min(count, tree.leaf_rows)).astype(np.int64)
        lengths, indices, values = collect(
            variables.rows[probe], weights[probe], np.array([[0, len(probe)]]), least
        )
        shares = (
            values
            / roots[indices]
            * np.maximum(pulls[indices], weights[probe].repeat(lengths) / mixture[indices])
        )
        if len(shares) > (room := int(budget * len(probe) / count)):
            least = float(np.partition(shares, -room)[-room])

    groups = tree.groups(variables, tree.leaf_rows)
    batches = blocks(len(groups), max(1, min(len(groups) // 4, 30_000 // len(roots))))
    parts = parallel_map(
        lambda batch: collect(variables.rows, weights, groups[batch], least), batches
    )
    lengths, indices, values = map(np.concatenate, zip(*parts, strict=True))
    del parts
    matrix = Sparse(np.concatenate(([0], lengths.cumsum())), indices, values)
    norms = np.empty(count)
    _normalise(matrix, norms)
    variable_at = np.full(len(roots), -1)
    variable_at[sample.rows.searchsorted(variables.rows)] = np.arange(count)
    return Hessian(matrix, matrix, norms, variable_at)


@compiled
def _normalise(matrix: Sparse, norms: Floats) -> None:
    for j in range(len(norms)):
        column, square = matrix.values[matrix.starts[j] : matrix.starts[j + 1]], 0.0
        for i in range(len(column)):
            square += column[i] * column[i]
        norms[j] = square**0.5
        for i in range(len(column)):
            column[i] /= norms[j]


@compiled
def _collect(
    nodes: Nodes,
    rows: Ints,
    weights: Floats,
    groups: Ints,
    sample: Subset,
    by_row: Floats,
    scale: float,
    reach: float,
    least: float,
    lanes: Lanes,
    found: Ints,
    kernels: Floats,
    lane_indices: Ints,
    lane_values: Floats,
    lengths: Ints,
    indices: Ints,
    values: Floats,
) -> int:
    """Write the columns of S for some groups of variables, end to end. Gives the entries written."""
    filled = 0
    for group in range(len(groups)):
        first, last = groups[group, 0], groups[group, 1]
        vectors = fill(lanes, nodes.points, rows[first:last])
        count = find_near(nodes, sample, lanes.box, reach, found)
        for vector in range(vectors):
            begin = first + vector * WIDTH
            width = WIDTH if begin + WIDTH < last else last - begin
            own_weights, own_lengths = weights[begin:], lengths[begin - groups[0, 0] :]
            for member in found[:count]:
                distances = squares(lanes.values, vector, nodes.points[sample.rows[member]])
                if any_within(distances, reach):
                    store(kernels, 0, decay(distances * scale))
                    root, pull, ratio = by_row[member, 0], by_row[member, 1], by_row[member, 2]
                    for lane in range(width):
                        kernel, place = kernels[lane], np.uint64(own_lengths[lane])
                        lane_indices[lane, place], lane_values[lane, place] = member, kernel * root
                        # A row's own entry is always kept.
                        own_lengths[lane] += (
                            (kernel * pull >= least)
                            | (kernel * own_weights[lane] * ratio >= least)
                            | (kernel > 0.99)
                        )
            for lane in range(width):
                for i in range(own_lengths[lane]):
                    indices[filled], values[filled] = lane_indices[lane, i], lane_values[lane, i]
                    filled += 1
    return filled
