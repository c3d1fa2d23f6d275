"""Second opinions from scikit-learn, which only a child process imports."""

from dataclasses import dataclass
from typing import NamedTuple

from explorer.arrays import Floats, Ints
from explorer.core.rival_models import SCIKIT_LEARN, Centres
from explorer.errors import InputError
from explorer.language import N_, _
from explorer.notes import Note


class Rival(NamedTuple):
    title: str
    row_limit: int | None = None
    takes_count: bool = True


RIVALS = {
    "kmeans": Rival(N_("k-means")),
    "gmm": Rival(N_("Gaussian mixture")),
    "ward": Rival(N_("Ward"), 20_000),  # holds every pair's distance
    "hdbscan": Rival(N_("HDBSCAN"), 50_000, takes_count=False),  # measures every pair
}


@dataclass(frozen=True, eq=False)
class RivalFit:
    labels: Ints  # int32, from 0 by falling size; -1 for noise
    membership: Floats  # from 0 to 1
    centrals: Ints  # per cluster: the member nearest its mean
    criterion: float
    criterion_name: str
    iterations: int
    notes: tuple[Note, ...]
    model: Centres


def fit_rival(key: str, points: Floats, k: int | None, seed: int = 0) -> RivalFit:
    """Cluster dense points. Without `k`, a method that takes a count looks for one."""
    rival = RIVALS[key]
    if rival.row_limit and len(points) > rival.row_limit:
        raise InputError(
            _(
                "{method} takes at most {limit:,} rows, and there are {rows:,}. "
                "Choose another method, or cluster a selection."
            ).format(method=_(rival.title), limit=rival.row_limit, rows=len(points))
        )
    activity = _("Running {method}").format(method=_(rival.title))
    return SCIKIT_LEARN.call("fit", key, points, k, seed % 2**32, activity)
