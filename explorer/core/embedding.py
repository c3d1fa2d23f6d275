"""The neighbour embedding: t-SNE on a sample, with the other rows placed among their neighbours."""

import numpy as np

from explorer.arrays import Floats, Matrix
from explorer.core.groups import sample_rows
from explorer.core.projections import principal_axes
from explorer.core.rivals import SCIKIT_LEARN
from explorer.language import _
from explorer.monitor import checkpoint
from explorer.parallel import blocks

EMBEDDING_ROWS = 2_500
_COLUMNS = 30  # wider rows are reduced first, which also removes noise
_FEWEST_ROWS = 5


def embed(points: Matrix) -> tuple[Floats, int]:
    """float32 coordinates of every row, and the number of rows that t-SNE itself placed."""
    count = points.shape[0]
    fitted = sample_rows(count, EMBEDDING_ROWS)
    sparse = not isinstance(points, np.ndarray)
    axes = principal_axes(points[fitted], _COLUMNS)

    def reduced(rows: Matrix) -> Floats:
        scores = axes.apply(rows)
        if sparse:  # Length in a few components tells how typical a document is, not its topic.
            scores /= np.maximum(np.linalg.norm(scores, axis=1, keepdims=True), 1e-12)
        return scores

    landmarks = reduced(points[fitted])
    xy = np.zeros((count, 2), np.float32)
    if count < _FEWEST_ROWS or not axes.explained.any():
        xy[:, : landmarks.shape[1]] = reduced(points)[:, :2]
        return xy, count
    places = SCIKIT_LEARN.call("t_sne", landmarks)
    if len(fitted) < count:
        for rows in blocks(count, 50_000):
            checkpoint(_("Placing the other rows"), rows.start / count)
            xy[rows] = SCIKIT_LEARN.call("place", reduced(points[rows]), landmarks, places)
    xy[fitted] = places
    return xy, len(fitted)
