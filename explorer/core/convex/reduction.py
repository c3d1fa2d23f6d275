"""Whether a wide table should be reduced before its width is chosen.

With many columns, each row's own kernel outweighs its neighbours before s is small enough to tell
clusters apart. The leading principal components keep the clusters and shed the noise.
"""

import numpy as np

from explorer.arrays import Floats
from explorer.core.groups import sample_rows

WIDE = 32  # columns
FEWEST, MOST = 3, 12  # components
SAMPLE_ROWS = 1000


def suggested_components(points: Floats) -> int:
    """How many principal components to keep; 0 keeps the columns as they are."""
    if points.shape[1] <= WIDE or len(points) <= FEWEST:
        return 0
    few = points[sample_rows(len(points), SAMPLE_ROWS)]
    few = few - few.mean(axis=0)
    rows, columns = few.shape
    variances = np.linalg.eigvalsh(few.T @ few if columns < rows else few @ few.T)
    # The largest variance that independent columns would show by chance (Marchenko and Pastur).
    chance = variances.sum() / columns * (1 + np.sqrt(columns / rows)) ** 2
    return int(np.clip(np.count_nonzero(variances > chance), FEWEST, MOST))
