"""The certified solver: Newton steps on a few rows, adding those whose gradient asks for it.

It maximises Σ mass log z - Σπ over π ≥ 0, whose optimum sums to 1. There every z is at least its
row's own mass, so below that the logarithm is continued by a parabola: a step that strands a row
then has a finite cost, and the next step mends it.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.convex.kernel_sums.kdtree import NARROW, KDTree, TreeRows, sizes
from explorer.core.convex.kernel_sums.stored import factored_hessian
from explorer.core.convex.solver.gradient import Gradient
from explorer.core.convex.solver.hessian import Hessian, explicit_hessian
from explorer.core.convex.solver.qp import minimise
from explorer.core.convex.solver.step import Iterate
from explorer.core.convex.solver.thinning import kept_by, thin
from explorer.core.groups import totals
from explorer.monitor import checkpoint

# Rows in the Hessian for each kernel's volume. Near the optimum, its noise is what costs steps.
ROUGH_DENSITY, FINE_DENSITY = 300, 2000
FINE_UNREST = 1e-4
STEP_ACCURACY = 0.03  # a step may leave this share of the mean slope
ROUNDING = 1e-11  # added to every gap


class _Mixture(NamedTuple):
    rows: Ints  # ascending
    weights: Floats
    z: Floats
    floor: Floats  # z, or the row's mass if that is more
    stranded: Ints  # the rows where it is
    mean_log: float  # of the floor
    objective: float


class Newton:
    """One run at one width."""

    def __init__(self, tree: KDTree, masses: Floats, s: float, tol: float) -> None:
        self._tree, self._masses, self._s, self._tol = tree, masses, s, tol
        self._gradient = Gradient(tree, s, tol, masses.min())
        self._columns = tree.points.shape[1]

    def iterate(self, start: tuple[Ints, Floats] | None) -> Iterator[Iterate]:
        """Improve the mixture for as long as the caller asks."""
        rows, weights = start or self._cover()
        self._gradient.expect(len(rows))
        now = self._mixture(rows, weights, self._gradient.mixture(rows, weights))
        while True:
            pulls = self._masses / now.floor
            pulls[now.stranded] += 1 - now.z[now.stranded] / self._masses[now.stranded]
            checkpoint()
            self._gradient.update(pulls, len(now.rows))
            yield self._certified(now)
            now = self._step(now, self._tree.subset(self._with_candidates(now.rows, pulls)))

    def _cover(self) -> tuple[Ints, Floats]:
        """A few exemplars that leave no row far away."""
        rows, scores = self._tree.everything.rows, self._masses
        if self._columns > NARROW:
            # Only central rows cover much here. Scaled up, the density is above what the sums drop.
            self._gradient.update(self._masses * len(rows), 0)
            scores = self._gradient.values
        keepers = thin(self._tree, rows, scores, self._s * math.sqrt(min(max(self._columns, 2), 8)))
        kept = kept_by(keepers)
        return kept, totals(keepers, self._masses)[kept]

    def _mixture(self, rows: Ints, weights: Floats, z: Floats) -> _Mixture:
        stranded, floor, penalty = (z < self._masses).nonzero()[0], z, 0.0
        if len(stranded):
            floor, masses = np.maximum(z, self._masses), self._masses[stranded]
            short = masses - z[stranded]
            penalty = (short * (1 + short / masses / 2)).sum()
        mean_log = float(np.einsum("i,i", self._masses, np.log(floor)))
        used, objective = weights > 0, mean_log - penalty - weights.sum()
        return _Mixture(rows[used], weights[used], z, floor, stranded, mean_log, objective)

    def _certified(self, now: _Mixture) -> Iterate:
        """The mixture to report. A stranded row is given the weight that lifts z to its floor."""
        rows, weights, mean_log = now.rows, now.weights, now.mean_log
        if len(now.stranded):
            # Within this slack, the parabola's slope is the logarithm's to within ROUNDING.
            z, slack = now.z, min(self._tol / 10, 1e-6)
            stranded = now.stranded[z[now.stranded] < now.floor[now.stranded] * (1 - slack)]
            if len(stranded):
                lifts = now.floor[stranded] - z[stranded]
                z = z + self._gradient.mixture(stranded, lifts)
                rows, places = np.unique(np.concatenate((rows, stranded)), return_inverse=True)
                weights = totals(places, np.concatenate((weights, lifts)))
            mean_log = float(np.einsum("i,i", self._masses, np.log(z)))
        total = weights.sum()
        gap = math.log(total * self._gradient.largest) + ROUNDING
        return Iterate(rows, weights / total, mean_log - math.log(total), max(gap, 0.0))

    def _with_candidates(self, rows: Ints, pulls: Floats) -> Ints:
        tree, gradient = self._tree, self._gradient.values
        wanted = gradient > 1 + self._tol / 8
        wanted[rows] = False
        candidates = wanted.nonzero()[0]
        if len(candidates):
            scores = gradient[candidates]
            # Near the optimum, exemplars have only a little way to move.
            closeness = math.sqrt(min(max(10 * (scores.max() - 1), 0.01), 1))
            radius = self._s * closeness * min(0.4 * math.sqrt(self._columns + 2), 2)
            # Each region may about double its exemplars.
            quotas = 5 + sizes(tree.subset(rows).spans)
            # A row that mostly pulls on itself is sure to be an exemplar.
            chosen = pulls[candidates] > 0.7 * scores
            chosen[kept_by(thin(tree, candidates, scores, radius, quotas))] = True
            candidates = candidates[chosen]
        return np.sort(np.concatenate((rows, candidates)))

    def _step(self, now: _Mixture, variables: TreeRows) -> _Mixture:
        """Minimise the quadratic model on the variables, and back off until the objective gains."""
        rows, old = variables.rows, np.zeros(len(variables.rows))
        old[rows.searchsorted(now.rows)] = now.weights
        self._gradient.expect(len(rows))
        checkpoint()
        slopes = 1 - self._gradient.at(rows)
        unrest = np.abs(slopes[(old > 0) | (slopes < 0)]).mean()
        accuracy = max(self._tol / 10, STEP_ACCURACY * min(unrest, 1))
        density = FINE_DENSITY if unrest < FINE_UNREST else ROUGH_DENSITY
        new = minimise(self._hessian(variables, old, now.floor, density), old, slopes, accuracy)
        z = self._gradient.mixture(rows[new > 0], new[new > 0])
        noise = 1e-13 + self._gradient.error * np.abs(new - old).sum()
        for _ in range(20):
            checkpoint()
            after = self._mixture(rows, new, z)
            if after.objective > now.objective - noise:
                break
            new, z = (old + new) / 2, (now.z + z) / 2
        return after

    def _hessian(self, variables: TreeRows, weights: Floats, z: Floats, density: int) -> Hessian:
        """Blocks are 5 times quicker than the factor at 10,000 × 2, and 5 times slower when each
        of 10,000 × 10 is near many exemplars. Sampling the rows saves a third at 400,000 × 2.
        """
        tree, stored = self._tree, self._gradient.stored
        sample, masses = tree.everything, self._masses
        if len(z) > 5000 and not stored:
            chances = np.minimum(density * masses / z, 1)
            chances[variables.rows] = 1
            # Evenly along the tree's order, which is far more accurate than at random.
            drawn = np.diff(chances.cumsum().astype(np.int32), prepend=np.int32(0)) > 0
            drawn[variables.rows] = True
            sample = tree.subset(rows := drawn.nonzero()[0])
            masses, z = masses[rows] / chances[rows], z[rows]
        # Smaller kernels count for more with many columns, where few rows are close.
        depth = 10 + min(self._columns, 12) / 2
        if not stored:
            roots = np.sqrt(masses) / z
            if hessian := explicit_hessian(tree, variables, sample, roots, self._s, depth):
                return hessian
        return factored_hessian(tree, variables, weights, sample, masses, z, self._s, depth, stored)
