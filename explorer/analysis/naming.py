"""Names belong to sets of rows, so they come and go with the clusters as the settings move."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.analysis.result import Result
from explorer.arrays import Ints


@dataclass(frozen=True, eq=False)
class NamedRows:
    name: str
    rows: Ints


def _bearer(named: NamedRows, result: Result) -> int | None:
    """The cluster that shares over half of its union with the rows. There is at most one."""
    shared = np.bincount(result.row_labels[named.rows] + 1, minlength=result.cluster_count + 1)[1:]
    matches = np.flatnonzero(2 * shared > result.sizes + len(named.rows) - shared)
    return int(matches[0]) if len(matches) else None


def with_names(result: Result, names: tuple[NamedRows, ...]) -> Result:
    """The result with the names that fit its clusters. Later names win."""
    bearers = [(_bearer(named, result), named.name) for named in names]
    given = {result.identity(cluster): name for cluster, name in bearers if cluster is not None}
    return result if given == result.names else replace(result, names=given)


def renamed(
    names: tuple[NamedRows, ...], result: Result, cluster: int, name: str
) -> tuple[NamedRows, ...]:
    """The names after `cluster` is called `name`, or nothing if that is empty."""
    others = tuple(named for named in names if _bearer(named, result) != cluster)
    rows = np.flatnonzero(result.row_labels == cluster).astype(np.int32)
    return (*others, NamedRows(name, rows)) if name else others
