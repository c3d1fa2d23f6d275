"""The certified solver: Newton steps on a few rows, adding those whose gradient asks for it.

It minimises Σπ - Σ mass log z over π ≥ 0, whose optimum sums to 1. There every z is at least its
row's own mass, so below that the logarithm is continued by a parabola: a step that strands a row
then has a finite cost, and the next step mends it.
"""

import math
from collections.abc import Iterator

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.convex.factored import factored_hessian
from explorer.core.convex.hessian import Hessian, explicit_hessian
from explorer.core.convex.pricing import Pricer
from explorer.core.convex.quadratic import minimise
from explorer.core.convex.step import Iterate
from explorer.core.convex.sums import kernel_sums
from explorer.core.convex.thinning import thin
from explorer.core.convex.tree import Subset, Tree

SAMPLE_DENSITY = 1000  # rows in the Hessian for each kernel's volume
TUNE = dict(radius=0.7, power=0.0, force=0.01, dual=1, cap=1.0, start=2.0, merge=0.0)
LOG = None


class Newton:
    """One run at one width."""

    def __init__(self, tree: Tree, masses: Floats, s: float, tol: float) -> None:
        self._tree, self._masses, self._s, self._tol = tree, masses, s, tol
        self._pricer = Pricer(tree, s, tol)
        self._depth = -math.log(masses.min() * min(tol / 100, 1e-8))

    def iterate(self, start: tuple[Ints, Floats] | None) -> Iterator[Iterate]:
        """Improve the mixture for as long as the caller asks."""
        columns = self._tree.points.shape[1]
        if start:
            rows, weights = self._merged(*start, TUNE["merge"])
        else:
            spacing = min(math.sqrt(TUNE["start"] * max(columns, 2)), 6.0)
            rows, weights = self._merged(self._tree.everything.rows, self._masses, spacing)
        z = self._mixture(rows, weights)
        while True:
            floor = np.maximum(z, self._masses)
            pulls = (self._masses / floor) + (floor - z) / self._masses
            gradient = self._pricer.price(pulls, rows)
            yield self._certified(rows, weights, z, floor, gradient)

            variables = self._tree.subset(self._with_candidates(rows, gradient, pulls))
            old = np.zeros(len(variables.rows))
            old[variables.rows.searchsorted(rows)] = weights
            slopes = 1 - gradient[variables.rows]
            hessian = self._hessian(variables, old, floor, gradient)
            off = np.abs(slopes[(old > 0) | (slopes < 0)])
            new = minimise(
                hessian, old, slopes, max(self._tol / 10, TUNE["force"] * min(1, off.mean()))
            )
            nnz = hessian.right.starts[-1], hessian.left is hessian.right
            del hessian
            target = self._mixture(variables.rows[new > 0], new[new > 0])
            share = self._step_length(z, target, new.sum() - old.sum())
            if LOG:
                LOG(len(rows), len(old), share, nnz, int((z < self._masses).sum()), off.mean())
            if share < 1:
                new, target = old + share * (new - old), z + share * (target - z)
            rows, weights, z = variables.rows[new > 0], new[new > 0], target

    def _mixture(self, rows: Ints, weights: Floats) -> Floats:
        tree = self._tree
        return kernel_sums(tree, tree.everything, tree.subset(rows), weights, self._s, self._depth)

    def _merged(self, rows: Ints, weights: Floats, spacing: float) -> tuple[Ints, Floats]:
        """Give the weights of rows within `spacing` widths of a heavier one to that one."""
        kept, keepers = thin(self._tree, rows, weights, spacing * self._s)
        return rows[kept], np.bincount(keepers, weights)

    def _certified(
        self, rows: Ints, weights: Floats, z: Floats, floor: Floats, gradient: Floats
    ) -> Iterate:
        """The mixture to report. A stranded row is given the weight that lifts z to its floor."""
        stranded = (z < self._masses * (1 - self._tol / 10)).nonzero()[0]
        if len(stranded):
            lifts = floor[stranded] - z[stranded]
            z = z + self._mixture(stranded, lifts)
            rows, places = np.unique(np.concatenate((rows, stranded)), return_inverse=True)
            weights = np.bincount(places, np.concatenate((weights, lifts)))
        total = weights.sum()
        mean_log = float(np.einsum("i,i", self._masses, np.log(z))) - math.log(total)
        gap = math.log(total * self._pricer.largest) + 1e-11
        return Iterate(rows, weights / total, mean_log, max(gap, 0.0))

    def _with_candidates(self, rows: Ints, gradient: Floats, pulls: Floats) -> Ints:
        wanted = gradient > 1 + self._tol / 4
        wanted[rows] = False
        candidates = wanted.nonzero()[0]
        if len(candidates):
            radius = TUNE["radius"] * self._s * min(1, 10 * (gradient.max() - 1)) ** TUNE["power"]
            candidates = candidates[thin(self._tree, candidates, gradient[candidates], radius)[0]]
        room = int(TUNE["cap"] * len(rows)) + 100
        if len(candidates) > room:
            scores = gradient[candidates]
            # A row that mostly pulls on itself is sure to be an exemplar.
            alone = pulls[candidates] > 0.7 * scores
            candidates = candidates[alone | (scores >= np.partition(scores, -room)[-room])]
        return np.sort(np.concatenate((rows, candidates)))

    def _hessian(
        self, variables: Subset, weights: Floats, floor: Floats, gradient: Floats
    ) -> Hessian:
        tree = self._tree
        pulls = self._masses / floor
        chances = np.minimum(SAMPLE_DENSITY * pulls, 1)
        chances[variables.rows] = 1
        sample = tree.everything
        if chances.mean() < 0.7:
            sample = tree.subset(np.diff(chances.cumsum().astype(np.int64), prepend=0).nonzero()[0])
            sample = tree.subset(np.union1d(sample.rows, variables.rows))
            pulls, floor, gradient = (
                pulls[sample.rows] / chances[sample.rows],
                floor[sample.rows],
                gradient[sample.rows],
            )
        # Newton alone would only double a weight that is far too small; this makes it EM's step.
        roots = np.sqrt(pulls / (floor * np.maximum(gradient, 1) ** TUNE["dual"]))
        depth = 10 + min(tree.points.shape[1], 12) / 2
        return explicit_hessian(tree, variables, sample, roots, self._s, depth) or factored_hessian(
            tree, variables, sample, roots, weights, pulls, floor, self._s, depth
        )

    def _step_length(self, z: Floats, target: Floats, added: float) -> float:
        share, before = 1.0, self._fit(z)
        while self._fit(z + share * (target - z)) - share * added < before - 1e-13 and share > 1e-6:
            share /= 2
        return share

    def _fit(self, z: Floats) -> float:
        floor = np.maximum(z, self._masses)
        short = (floor - z) / self._masses
        return float(np.einsum("i,i", self._masses, np.log(floor) - short * (1 + short / 2)))
