"""Whether a wide table should be reduced before its width is chosen.

With many columns, each row's own kernel outweighs its neighbours before s is small enough to tell
clusters apart. The leading principal components keep the clusters and shed the noise.
"""

import numpy as np

from explorer.arrays import Floats
from explorer.core.convex.selection import tuning
from explorer.core.projections import Axes, principal_axes
from explorer.parallel import blocks, parallel_map

FAR = 100  # times as far from the middle as most rows


def steady_axes(points: Floats, count: int) -> Axes:
    """Principal axes, with far rows drawn in first: each would take an axis, or hide them all."""
    few = points[:: 1 + len(points) // 1000]
    middle = np.median(few, axis=0)
    parts = blocks(len(points), 1 + 200_000 // points.shape[1])
    radii = np.concatenate(parallel_map(lambda p: np.abs(points[p] - middle).max(axis=1), parts))
    usual = np.quantile(radii[radii > 0], 0.75, method="lower") if radii.any() else 0
    if (far := radii > FAR * usual).any():
        points = points.copy()
        points[far] = middle + (points[far] - middle) / radii[far, None] * usual
    return principal_axes(points, count)


def suggested_components(points: Floats) -> int:
    """How many principal components to keep; 0 keeps the columns as they are."""
    rows, columns = points.shape
    if columns <= tuning.WIDE or rows <= tuning.FEWEST_COMPONENTS:
        return 0
    shares = steady_axes(points, tuning.MOST_COMPONENTS).explained
    # The largest share that independent columns would show by chance (Marchenko and Pastur).
    chance = (1 + np.sqrt(columns / rows)) ** 2 / columns
    return max(int(np.count_nonzero(shares > chance)), tuning.FEWEST_COMPONENTS)
