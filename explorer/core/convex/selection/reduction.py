"""Whether a wide table should be reduced before its width is chosen.

With many columns, each row's own kernel outweighs its neighbours before s is small enough to tell
clusters apart. The leading principal components keep the clusters and shed the noise.
"""

import numpy as np

from explorer.arrays import Floats
from explorer.core.convex.selection import tuning
from explorer.core.projections import principal_axes


def suggested_components(points: Floats) -> int:
    """How many principal components to keep; 0 keeps the columns as they are."""
    rows, columns = points.shape
    if columns <= tuning.WIDE or rows <= tuning.FEWEST_COMPONENTS:
        return 0
    shares = principal_axes(points, tuning.MOST_COMPONENTS).explained
    # The largest share that independent columns would show by chance (Marchenko and Pastur).
    chance = (1 + np.sqrt(columns / rows)) ** 2 / columns
    return max(int(np.count_nonzero(shares > chance)), tuning.FEWEST_COMPONENTS)
