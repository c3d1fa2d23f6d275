"""Whether a wide table should be reduced before its width is chosen.

With many columns, each row's own kernel outweighs its neighbours before s is small enough to tell
clusters apart. The leading principal components keep the clusters and shed the noise.
"""

import numpy as np

from explorer.arrays import Floats
from explorer.core.distances import squared_distances
from explorer.core.groups import sample_rows
from explorer.monitor import checkpoint

MIDDLING, WIDE = 12, 32  # columns
FEWEST, MOST = 3, 12  # components
# A row's squared distance to its nearest neighbour, as a share of that between any two rows.
CRISP, NOISY = 0.04, 0.22
SAMPLE_CELLS = 250_000


def suggested_components(points: Floats) -> int:
    """How many principal components to keep; 0 keeps the columns as they are."""
    rows, columns = points.shape
    if columns <= MIDDLING or rows <= FEWEST:
        return 0
    few = points[sample_rows(rows, int(np.clip(SAMPLE_CELLS / columns, 200, 1000)))]
    few = few - np.median(few, axis=0)
    # The farthest rows are left out, since one of them can hold all of the variance.
    radii = np.einsum("ij,ij->i", few, few)
    few = few[radii <= 25 * np.quantile(radii, 0.9)]
    few -= few.mean(axis=0)
    squares = squared_distances(few[:200], few)
    usual = squares.mean()
    if not usual:
        return 0
    nearness = np.median(np.where(squares > 1e-9 * usual, squares, np.inf).min(axis=1)) / usual
    if columns <= WIDE and nearness < NOISY:
        return 0
    if nearness < CRISP:
        return min(2 * MOST, rows - 1)  # there is little noise to shed, so reduce only for speed

    checkpoint()
    variances = np.linalg.eigvalsh(few.T @ few if columns < len(few) else few @ few.T)
    # The largest variance that independent columns would show by chance (Marchenko and Pastur).
    chance = variances.sum() / columns * (1 + np.sqrt(columns / len(few))) ** 2
    return int(np.clip(np.count_nonzero(variances > chance), FEWEST, MOST))
