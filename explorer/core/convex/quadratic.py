"""The Newton step: minimise a quadratic over non-negative weights.

Sweeps over single weights are cheap and settle the exemplars that stand apart. Close ones are
nearly interchangeable, so each weight that is still off is then solved exactly with its neighbours.
"""

import math
from typing import NamedTuple

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.convex.hessian import Hessian, Sparse, dot
from explorer.core.convex.kernel import compiled, subroutine
from explorer.monitor import checkpoint

ROUNDS = 8
SWEEPS = 8
PATCH = 48
FACTORED_PATCH = 6  # each pair in it costs a product of two columns


class _State(NamedTuple):
    weights: Floats
    slopes: Floats  # the gradient at the start
    limits: Floats  # the slope that counts as level
    product: Floats  # right × the move so far


def minimise(hessian: Hessian, weights: Floats, slopes: Floats, tolerance: float) -> Floats:
    """The weights at which the slopes, given at `weights`, are level to about `tolerance`."""
    left, right, norms, variable_at = hessian
    state = _State(weights * norms, slopes / norms, tolerance / norms, np.zeros(len(variable_at)))
    size = PATCH if left is not right else FACTORED_PATCH
    # Strides of the golden ratio scatter the visits; in spatial order, sweeps converge slowly.
    places = np.arange(len(weights))
    order = (places // 256 + places * 0.6180339887 % 1).argsort()
    stride = max(1, int(len(order) * 2e6 / (right.starts[-1] + 500 * len(order))))
    chunks = [order[first : first + stride] for first in range(0, len(order), stride)]
    patch, system, column = (
        np.empty(size + 1, np.int64),
        np.empty((size + 1, size)),
        np.zeros(len(variable_at)),
    )
    factor, vectors, free = (
        np.empty((size, size)),
        np.empty((5, size + 1)),
        np.empty(size, np.int64),
    )
    for _ in range(ROUNDS):
        for _ in range(SWEEPS):
            checkpoint()
            if not _sweep(left, right, state, order):
                return state.weights / norms
        visited = np.zeros(len(order), bool)
        for chunk in chunks:
            checkpoint()
            _sweep_patches(
                left,
                right,
                variable_at,
                state,
                chunk,
                visited,
                patch,
                system,
                column,
                factor,
                vectors,
                free,
            )
    return state.weights / norms


@subroutine
def _add(matrix: Sparse, column: int, factor: float, vector: Floats) -> None:
    if factor != 0:
        for entry in range(np.uint64(matrix.starts[column]), np.uint64(matrix.starts[column + 1])):
            vector[np.uint32(matrix.indices[entry])] += factor * matrix.values[entry]


@compiled
def _sweep(left: Sparse, right: Sparse, state: _State, order: Ints) -> int:
    """Minimise over each weight in turn. Gives the number that were off."""
    off = 0
    for j in order:
        slope, weight = state.slopes[j] + dot(left, j, state.product), state.weights[j]
        if slope < -state.limits[j] or (slope > state.limits[j] and weight > 0):
            move = -slope if slope < weight else -weight
            state.weights[j] += move
            _add(right, j, move, state.product)
            off += 1
    return off


@compiled
def _sweep_patches(
    left: Sparse,
    right: Sparse,
    variable_at: Ints,
    state: _State,
    order: Ints,
    visited: Ints,
    patch: Ints,
    system: Floats,
    column: Floats,
    factor: Floats,
    vectors: Floats,
    free: Ints,
) -> None:
    """Minimise over each weight that is off, together with those most correlated with it."""
    weights, slopes, strengths = vectors[0], vectors[1], vectors[2]
    for j in order:
        if visited[j]:
            continue
        slope = state.slopes[j] + dot(left, j, state.product)
        if not (slope < -state.limits[j] or (slope > state.limits[j] and state.weights[j] > 0)):
            continue
        patch[0], strengths[0], size = j, 2.0, 1
        for entry in range(right.starts[j], right.starts[j + 1]):
            other, strength = variable_at[right.indices[entry]], right.values[entry]
            if other >= 0 and other != j and strength > 1e-4:
                place = size
                while strengths[place - 1] < strength:
                    patch[place], strengths[place] = patch[place - 1], strengths[place - 1]
                    place -= 1
                patch[place], strengths[place] = other, strength
                size += size < len(free)
        for a in range(size):
            k = patch[a]
            visited[k] |= a < len(free) // 3
            weights[a], slopes[a] = state.weights[k], state.slopes[k] + dot(left, k, state.product)
            _add(right, k, 1.0, column)
            for b in range(a + 1):
                system[a, b] = system[b, a] = dot(left, patch[b], column)
            _add(right, k, -1.0, column)
        _solve_patch(
            system,
            size,
            weights,
            slopes,
            0.1 * state.limits[j],
            factor,
            free,
            vectors[3],
            vectors[4],
        )
        for a in range(size):
            _add(right, patch[a], weights[a] - state.weights[patch[a]], state.product)
            state.weights[patch[a]] = weights[a]


@subroutine
def _solve_patch(
    system: Floats,
    size: int,
    weights: Floats,
    slopes: Floats,
    limit: float,
    factor: Floats,
    free: Ints,
    forward: Floats,
    move: Floats,
) -> None:
    """The active-set method, on a Cholesky factor that is updated as weights are freed or fixed."""
    count = factored = 0
    for a in range(size):
        free[count] = a
        count += weights[a] > 0
    for _ in range(3 * size):
        for a in range(factored, count):
            line = factor[a]
            for b in range(a + 1):
                rest, above = system[free[a], free[b]], factor[b]
                for c in range(b):
                    rest -= line[c] * above[c]
                line[b] = rest / above[b] if b < a else math.sqrt(rest if rest > 1e-11 else 1e-11)
        factored = count
        for a in range(count):
            rest, line = -slopes[free[a]], factor[a]
            for c in range(a):
                rest -= line[c] * forward[c]
            forward[a] = rest / line[a]
        share, blocker = 1.0, -1
        for a in range(count - 1, -1, -1):
            line = factor[a]
            step = move[a] = forward[a] / line[a]
            for c in range(a):
                forward[c] -= step * line[c]
            if weights[free[a]] + share * step < 0:
                share, blocker = -weights[free[a]] / step, a
        for a in range(count):
            step, line, weight = share * move[a], system[free[a]], weights[free[a]]
            weights[free[a]] = weight + step if a != blocker and weight + step > 0 else 0.0
            for c in range(size):
                slopes[c] += step * line[c]
        if blocker >= 0:
            count = factored = count - 1
            for a in range(blocker, count):
                free[a] = free[a + 1]
                for c in range(a + 2):
                    factor[a, c] = factor[a + 1, c]
            for a in range(blocker, count):
                length = math.sqrt(
                    factor[a, a] * factor[a, a] + factor[a, a + 1] * factor[a, a + 1]
                )
                cosine, sine = factor[a, a] / length, factor[a, a + 1] / length
                for b in range(a, count):
                    one, two = factor[b, a], factor[b, a + 1]
                    factor[b, a], factor[b, a + 1] = (
                        cosine * one + sine * two,
                        cosine * two - sine * one,
                    )
            continue
        steepest, entering = -limit, -1
        for a in range(size):
            if weights[a] == 0 and slopes[a] < steepest:
                steepest, entering = slopes[a], a
        if entering < 0 or count == size:
            return
        free[count] = entering
        count += 1
