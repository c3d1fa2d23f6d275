"""Second opinions from scikit-learn, which only a child process imports."""

from dataclasses import dataclass

from explorer.arrays import Floats, Ints
from explorer.core.rival_models import SCIKIT_LEARN, Centres
from explorer.errors import InputError


@dataclass(frozen=True)
class Rival:
    title: str
    row_limit: int | None
    takes_count: bool


RIVALS = {
    "kmeans": Rival("k-means", None, True),
    "gmm": Rival("Gaussian mixture", None, True),
    "ward": Rival("Ward", 20_000, True),  # holds every pair's distance
    "hdbscan": Rival("HDBSCAN", 50_000, False),  # measures every pair
}


@dataclass(frozen=True, eq=False)
class RivalFit:
    labels: Ints  # int32, from 0 by falling size; -1 for noise
    membership: Floats  # from 0 to 1
    centrals: Ints  # per cluster: the member nearest its mean
    criterion: float
    criterion_name: str
    iterations: int
    notes: tuple[str, ...]
    model: Centres


def fit_rival(key: str, points: Floats, k: int | None, seed: int = 0) -> RivalFit:
    """Cluster dense points. Without `k`, a method that takes a count looks for one."""
    rival = RIVALS[key]
    if rival.row_limit and len(points) > rival.row_limit:
        raise InputError(
            f"{rival.title} takes at most {rival.row_limit:,} rows, and there are "
            f"{len(points):,}. Choose another method, or cluster a selection."
        )
    return SCIKIT_LEARN.call("fit", key, points, k, seed % 2**32)
