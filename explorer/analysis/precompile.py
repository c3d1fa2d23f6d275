"""Run in a child process on the first launch, to fill Numba's cache from the other end."""

import numpy as np

from explorer.core.composites import composite_criterion
from explorer.core.convex.clusterer import ConvexClusterer
from explorer.core.convex.solver.step import ConvexStep


def label_some_rows() -> None:
    """Use the loops that follow a solve, while the window's process compiles the solver's."""
    points = np.random.default_rng(0).normal(size=(60, 2)) + np.arange(60)[:, None] % 3 * 9
    step = ConvexStep(1.0, 0, np.arange(12), np.full(12, 1 / 12), 0.0, 0.0, 0.0)
    composite_criterion(points, ConvexClusterer(points).partition(step).labels)
