"""A small, dense quadratic programme over non-negative weights, solved exactly."""

import math

from explorer.arrays import Floats
from explorer.compiling import fastmath_subroutine
from explorer.core.simd import Pointer, at

LEAST_PIVOT = 1e-11  # rows that coincide to rounding would give zero


@fastmath_subroutine
def solve_patch(
    system: Floats, size: int, limit: float, vectors: Floats, factor: Floats, free: Pointer
) -> None:
    """The active-set method, on a Cholesky factor that is updated as weights are freed or fixed.

    `system` has a diagonal near 1. The four `vectors` are the weights and their slopes, which are
    updated until no slope is under -`limit`, and two for scratch, as are `factor` and `free`.
    """
    weights, slopes, forward, move = at(vectors, 0), at(vectors, 1), at(vectors, 2), at(vectors, 3)
    count = factored = 0
    for a in range(size):
        free[count] = a
        count += weights[a] > 0
    for _ in range(3 * size):
        for a in range(count):
            line = at(factor, a)
            for b in range(a + 1 if a >= factored else 0):
                rest, above = at(system, free[a])[free[b]], at(factor, b)
                for c in range(b):
                    rest -= line[c] * above[c]
                line[b] = (
                    rest / above[b]
                    if b < a
                    else math.sqrt(rest if rest > LEAST_PIVOT else LEAST_PIVOT)
                )
            rest = -slopes[free[a]]
            for c in range(a):
                rest -= line[c] * forward[c]
            forward[a] = rest / line[a]
        factored, share, blocker = count, 1.0, -1
        for a in range(count - 1, -1, -1):
            line = at(factor, a)
            step = move[a] = forward[a] / line[a]
            for c in range(a):
                forward[c] -= step * line[c]
            if weights[free[a]] + share * step < 0:
                share, blocker = -weights[free[a]] / step, a
        for a in range(count):
            step, line = share * move[a], at(system, free[a])
            weight = weights[free[a]] + step
            weights[free[a]] = weight if a != blocker and weight > 0 else 0.0
            for c in range(size):
                slopes[c] += step * line[c]

        if blocker >= 0:
            # Rotations make the factor triangular again without the blocker's row.
            count = factored = count - 1
            for a in range(blocker, count):
                line, below, free[a] = at(factor, a), at(factor, a + 1), free[a + 1]
                length = math.sqrt(below[a] * below[a] + below[a + 1] * below[a + 1])
                cosine, sine = below[a] / length, below[a + 1] / length
                for b in range(a + 1, count + 1):
                    turned = at(factor, b)
                    one, two = turned[a], turned[a + 1]
                    turned[a], turned[a + 1] = cosine * one + sine * two, cosine * two - sine * one
                for c in range(a + 1):
                    line[c] = below[c]
            continue
        steepest, entering = -limit, -1
        for a in range(size):
            if weights[a] == 0 and slopes[a] < steepest:
                steepest, entering = slopes[a], a
        if entering < 0 or count == size:
            break
        free[count] = entering
        count += 1
