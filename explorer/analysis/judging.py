"""How far apart any method's clusters are, and what they are if the method cannot tell."""

from dataclasses import replace

import numpy as np

from explorer.analysis.result import Fit, Space
from explorer.core.groups import sample_clusters
from explorer.core.silhouette import silhouette_values
from explorer.core.structure import Structure

JUDGED_ROWS, JUDGED_CLUSTERS = 600, 100
# Kaufman and Rousseeuw's marks for a reasonable and for a weak silhouette.
APART, WEAK = 0.5, 0.25
# Slices of an even spread can score 0.6 too, but more of their rows than this lie at a border.
BORDER_SHARE = 0.05


def judged(fit: Fit, space: Space) -> Fit:
    """The fit with its structure and, where it can be had quickly, its silhouette."""
    count = len(fit.centrals)
    if not 1 < count <= JUDGED_CLUSTERS:
        plain = Structure.SEGMENTS if count > 1 else Structure.NONE
        return replace(fit, structure=fit.structure or plain)
    rows = sample_clusters(fit.labels, JUDGED_ROWS, least=10)
    measured, values = silhouette_values(space.points[rows], fit.labels[rows], space.metric)
    labels = fit.labels[rows[measured]]
    sizes = np.bincount(labels, minlength=count).clip(1)
    means = np.bincount(labels, values, count) / sizes
    silhouette = float(np.average(means, weights=np.bincount(fit.labels + 1)[1:]))
    at_border = np.bincount(labels, values < WEAK, count) / sizes
    apart = silhouette >= APART and at_border.max() <= BORDER_SHARE
    structure = fit.structure or (Structure.NATURAL if apart else Structure.SEGMENTS)
    return replace(fit, structure=structure, silhouette=silhouette)
