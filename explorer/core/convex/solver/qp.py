"""The Newton step: minimise a quadratic over non-negative weights.

Sweeps over single weights are cheap and settle the exemplars that stand apart. Close ones are
nearly interchangeable, so each weight that is still off is then solved exactly with its neighbours.
"""

from typing import NamedTuple

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.compiling import fastmath_kernel, fastmath_subroutine
from explorer.core.convex.solver.dense_qp import solve_patch
from explorer.core.convex.solver.hessian import Hessian, Sparse, dot
from explorer.core.simd import Pointer, at
from explorer.monitor import checkpoint

ROUNDS = 8
SWEEPS = 8
PATCH = 48
LARGE_PATCH, MANY_WEIGHTS = 96, 1200  # steps are then dear, so a better one pays
FACTORED_PATCH = 6  # each pair in it costs a product of two columns


class _State(NamedTuple):
    weights: Floats
    slopes: Floats  # at the start, less the damping's part
    limits: Floats  # the slope that counts as level
    damping: float  # added to the diagonal
    product: Floats  # right × the move so far


class _Scratch(NamedTuple):
    numbers: Ints
    vectors: Floats
    system: Floats
    factor: Floats
    column: Floats


def minimise(hessian: Hessian, weights: Floats, slopes: Floats, tolerance: float) -> Floats:
    """The weights at which the slopes, given at `weights`, are level to about `tolerance`."""
    left, right, norms, variable_at = hessian
    # Evenly spaced rows make the Hessian singular. Damping fades as the optimum nears.
    damping, scaled = min(tolerance / 3, 1e-3), weights * norms
    slopes, product = slopes / norms - damping * scaled, np.zeros(len(variable_at))
    state = _State(scaled, slopes, tolerance / norms, damping, product)
    size = LARGE_PATCH if len(weights) > MANY_WEIGHTS else PATCH
    size = FACTORED_PATCH if left is right else size
    # Strides of the golden ratio scatter the visits; in spatial order, sweeps converge slowly.
    places = np.arange(len(weights))
    order = (places // 256 + places * 0.6180339887 % 1).argsort()
    stride = max(1, int(len(order) * 2e6 / (right.starts[-1] + size * size / 4 * len(order))))
    chunks = [order[first : first + stride] for first in range(0, len(order), stride)]
    square, line = (size, size), size + 1
    scratch = _Scratch(
        np.empty((2, line), np.int64),
        np.empty((4, line)),
        np.empty(square),
        np.empty(square),
        np.zeros(len(variable_at)),
    )
    visited = np.zeros(len(order), np.int64)
    for _ in range(ROUNDS):
        for _ in range(SWEEPS):
            checkpoint()
            if not _sweep(left, right, variable_at, state, order, 1, visited, scratch):
                return state.weights / norms
        for chunk in chunks:
            checkpoint()
            _sweep(left, right, variable_at, state, chunk, size, visited, scratch)
        visited[:] = 0
    return state.weights / norms


@fastmath_subroutine
def _add(matrix: Sparse, column: int, factor: float, vector: Pointer) -> None:
    span = at(matrix.starts, column)
    for entry in range(span[0], span[1] if factor else 0):
        vector[at(matrix.indices, 0)[entry]] += factor * at(matrix.values, 0)[entry]


@fastmath_kernel
def _sweep(
    left: Sparse,
    right: Sparse,
    variable_at: Ints,
    state: _State,
    order: Ints,
    most: int,
    visited: Ints,
    scratch: _Scratch,
) -> int:
    """Minimise over each weight that is off, in a patch of up to `most` that correlate with it.

    Gives the number that were off.
    visited and the state: (variables,), but `product` is as long as `variable_at`.
    """
    weights, slopes, product = at(state.weights, 0), at(state.slopes, 0), at(state.product, 0)
    patch, column = at(scratch.numbers, 0), at(scratch.column, 0)
    own_weights, own_slopes = at(scratch.vectors, 0), at(scratch.vectors, 1)
    strengths, damping, off = at(scratch.vectors, 2), state.damping, 0
    for index in range(len(order)):
        j = at(order, 0)[index]
        if at(visited, 0)[j]:
            continue
        slope = slopes[j] + damping * weights[j] + dot(left, j, product)
        limit = at(state.limits, 0)[j]
        if slope > -limit and (slope < limit or weights[j] == 0):
            continue
        off += 1
        patch[0], strengths[0], own_weights[0] = j, 2.0, weights[j] - slope
        size = np.int64(1)  # as a literal, it would compile the patch solver twice
        if most > 1:
            for entry in range(at(right.starts, j)[0], at(right.starts, j)[1]):
                other = at(variable_at, 0)[at(right.indices, 0)[entry]]
                strength, place = at(right.values, 0)[entry], size
                if other >= 0 and other != j and strength > 1e-4:
                    while strengths[place - 1] < strength:
                        patch[place], strengths[place] = patch[place - 1], strengths[place - 1]
                        place -= 1
                    patch[place], strengths[place] = other, strength
                    size += size < most
            for a in range(size):
                k = patch[a]
                at(visited, 0)[k] |= 3 * a < most
                own_weights[a] = weights[k]
                own_slopes[a] = slopes[k] + damping * weights[k] + dot(left, k, product)
                _add(right, k, 1.0, column)
                for b in range(a + 1):
                    at(scratch.system, a)[b] = at(scratch.system, b)[a] = dot(
                        left, patch[b], column
                    )
                _add(right, k, -1.0, column)
                at(scratch.system, a)[a] += damping
            solve_patch(
                scratch.system,
                size,
                0.1 * limit,
                scratch.vectors,
                scratch.factor,
                at(scratch.numbers, 1),
            )
        for a in range(size):
            k, weight = patch[a], own_weights[a] if own_weights[a] > 0 else 0.0
            _add(right, k, weight - weights[k], product)
            weights[k] = weight
    return off
