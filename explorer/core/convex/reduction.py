"""Whether a wide table should be reduced before its width is chosen."""

from explorer.arrays import Floats


def suggested_components(points: Floats) -> int:
    """How many principal components to keep; 0 keeps the columns as they are."""
    return min(6, len(points) - 1) if points.shape[1] > 10 and len(points) > 2 else 0
