"""The figures and terms that describe clusters of documents, as CLUTO defines them."""

from dataclasses import dataclass

import numpy as np

from explorer.arrays import Floats, Ints, Matrix
from explorer.core.composites import composites
from explorer.core.groups import cluster_sizes
from explorer.monitor import checkpoint


@dataclass(frozen=True)
class ClusterTerms:
    isim: float  # the mean cosine within the cluster
    esim: float  # the mean cosine with the other rows
    descriptive: tuple[tuple[int, float], ...]  # (column, share), largest first
    discriminating: tuple[tuple[int, float], ...]


def describe(points: Matrix, labels: Ints, top: int = 10) -> list[ClusterTerms]:
    """Describe each cluster of the rows, taken at unit length. The label -1 is skipped.

    A discriminating term is one that the cluster has more of than the rest. Its share is of the
    whole difference, to which the terms that the cluster lacks add too.
    """
    sizes = cluster_sizes(labels)
    sums = composites(points, labels, len(sizes), unit=True)
    total = sums.sum(axis=0)
    total_square, rows = float(np.square(total).sum()), int(sizes.sum())
    described = []
    for cluster, size in enumerate(sizes.tolist()):
        checkpoint()
        if isinstance(sums, np.ndarray):
            columns, own = np.arange(len(total)), sums[cluster]
        else:
            span = slice(*sums.indptr[cluster : cluster + 2])
            columns, own = sums.indices[span], sums.data[span]
        rest = total[columns] - own
        square, between = float(np.square(own).sum()), float((own * rest).sum())
        rest_square = total_square - square - 2 * between if size < rows else 0.0
        if square == 0:
            described.append(ClusterTerms(0.0, 0.0, (), ()))
            continue
        discriminating: tuple[tuple[int, float], ...] = ()
        if rest_square > 1e-9:
            lead = np.maximum(own / square**0.5 - rest / rest_square**0.5, 0)
            distance = 2 - 2 * between / (square * rest_square) ** 0.5
            discriminating = _leading(columns, lead**2 / distance, top) if distance > 1e-12 else ()
        esim = between / (size * (rows - size)) if size < rows else 0.0
        descriptive = _leading(columns, own**2 / square, top)
        described.append(ClusterTerms(square / size**2, esim, descriptive, discriminating))
    return described


def _leading(columns: Ints, shares: Floats, top: int) -> tuple[tuple[int, float], ...]:
    least = np.partition(shares, -top)[-top] if len(shares) > top else 0
    kept = np.flatnonzero((shares >= least) & (shares > 0))
    kept = kept[np.lexsort((columns[kept], -shares[kept]))[:top]]
    return tuple(zip(columns[kept].tolist(), shares[kept].tolist(), strict=True))
