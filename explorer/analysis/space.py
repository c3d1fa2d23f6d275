"""From features to the points that a method measures between."""

from explorer.analysis.result import Space
from explorer.arrays import Matrix
from explorer.core.convex.selection.reduction import steady_axes
from explorer.core.matrices import unit_rows
from explorer.core.projections import Axes, principal_axes
from explorer.data.features.encoded import Features

# Methods that need dense rows see documents through this many components.
DOCUMENT_COMPONENTS = 10


def dense_components(features: Features, asked: int | None) -> int:
    """The components to keep for a method that needs dense rows; 0 keeps the columns."""
    if features.sparse:
        return min(asked or DOCUMENT_COMPONENTS, *features.matrix.shape)
    return min(asked, len(features.rows)) if asked and asked < len(features.names) else 0


def build_space(
    features: Features, metric: str, components: int, axes: Axes | None = None
) -> Space:
    """`axes` are those of a saved run; without them they are found."""
    # A reduced document is still a direction: its length says only how long the text was.
    directions = metric == "cosine" or (features.of_terms and components > 0)

    def normalise(matrix: Matrix) -> Matrix:
        return unit_rows(matrix) if directions else matrix

    points = normalise(features.matrix)
    if not components:
        return Space(points, metric, embed=normalise)
    axes = axes or (principal_axes if features.sparse else steady_axes)(points, components)

    def embed(matrix: Matrix) -> Matrix:
        return normalise(axes.apply(normalise(matrix)))

    unreduced = None if features.sparse else points
    return Space(normalise(axes.apply(points)), metric, components, embed, axes, unreduced)
