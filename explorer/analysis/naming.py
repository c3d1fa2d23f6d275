"""Names belong to sets of rows, so they come and go with the clusters as the settings move."""

from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np

from explorer.analysis.result import Result
from explorer.arrays import Ints
from explorer.core.groups import cluster_sizes

# A name that fits less well than this was given to a part or a whole, and outlives a renaming.
_SAME_CLUSTER = 0.9


@dataclass(frozen=True, eq=False)
class NamedRows:
    name: str
    rows: Ints


def _bearer(named: NamedRows, result: Result) -> tuple[int | None, float]:
    """The cluster that shares over half of its union with the rows, if any, and that share."""
    shared = cluster_sizes(result.row_labels[named.rows], result.cluster_count)
    likeness = shared / (result.sizes + len(named.rows) - shared)
    matches = np.flatnonzero(likeness > 0.5)  # at most one
    return (int(matches[0]), float(likeness[matches[0]])) if len(matches) else (None, 0.0)


def with_names(result: Result, names: tuple[NamedRows, ...]) -> Result:
    """The result with the names that fit its clusters. The best fit wins, then the later name."""
    fits = sorted(((*_bearer(named, result), named.name) for named in names), key=itemgetter(1))
    given = {result.identity(cluster): name for cluster, _, name in fits if cluster is not None}
    return result if given == result.names else replace(result, names=given)


def renamed(
    names: tuple[NamedRows, ...], result: Result, cluster: int, name: str
) -> tuple[NamedRows, ...]:
    """The names after `cluster` is called `name`, or nothing if that is empty."""

    def replaced(named: NamedRows) -> bool:
        bearer, likeness = _bearer(named, result)
        return bearer == cluster and (likeness >= _SAME_CLUSTER or not name)

    others = tuple(named for named in names if not replaced(named))
    rows = np.flatnonzero(result.row_labels == cluster).astype(np.int32)
    return (*others, NamedRows(name, rows)) if name else others
