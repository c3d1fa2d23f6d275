"""A result in bayon's and CLUTO's formats."""

from pathlib import Path

import numpy as np

from explorer.analysis.explain.units import unit_terms
from explorer.analysis.result import Result
from explorer.arrays import Floats
from explorer.core.bisection.assign import CentroidModel
from explorer.core.composites import composites
from explorer.core.groups import members_of
from explorer.core.matrices import unit_rows
from explorer.data.features.encoded import Features
from explorer.data.read import bayon, cluto
from explorer.data.roles import row_names
from explorer.data.table import Table
from explorer.monitor import checkpoint

RANKS = 20  # the clusters listed for each new row


def write_clusters(result: Result, path: Path, with_cosines: bool) -> None:
    ids = row_names(result.table, result.settings.features).gather(result.features.rows)
    bayon.write_clusters(path, ids.to_list(), result.fit.labels, _cosines(result), with_cosines)


def write_centroids(result: Result, path: Path) -> None:
    centroids = unit_rows(composites(unit_terms(result), result.fit.labels, result.cluster_count))
    bayon.write_centroids(path, centroids, result.features.names)


def write_cluto(result: Result, path: Path) -> None:
    cluto.write_clustering(path, result.row_labels)


def can_rank(result: Result) -> bool:
    return isinstance(result.fit.model, CentroidModel) and result.fit.model.cosine


def write_ranked(result: Result, table: Table, features: Features, path: Path) -> None:
    """A row that has no known terms keeps its line, with its id alone."""
    count = min(RANKS, result.cluster_count)
    clusters, cosines = np.full((table.row_count, count), -1), np.zeros((table.row_count, count))
    assert isinstance(result.fit.model, CentroidModel)
    found = result.fit.model.ranked(result.space.embed(features.matrix), count)
    clusters[features.rows], cosines[features.rows] = found
    ids = row_names(table, result.settings.features).to_list()
    bayon.write_assignments(path, ids, clusters, cosines)


def _cosines(result: Result) -> Floats:
    """Between each point and its cluster's centroid, over the terms, whatever was clustered."""
    if can_rank(result):
        return result.fit.membership
    points, labels = unit_terms(result), result.fit.labels
    centroids = unit_rows(composites(points, labels, result.cluster_count))
    cosines = np.zeros(len(labels))
    for cluster, rows in enumerate(members_of(labels, result.cluster_count)[1:]):
        checkpoint()
        cosines[rows] = points[rows] @ centroids[[cluster]].toarray()[0]
    return cosines
