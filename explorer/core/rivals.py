"""Second opinions from scikit-learn, which only a child process imports."""

from dataclasses import dataclass
from typing import NamedTuple

from explorer.arrays import Floats, Ints
from explorer.core.counting import tried_counts
from explorer.core.groups import sample_rows
from explorer.core.rival_models import SCIKIT_LEARN, Centres
from explorer.errors import InputError
from explorer.language import N_, _
from explorer.notes import Note

SEARCH_ROWS = 2_000


class Rival(NamedTuple):
    title: str
    row_limit: int | None = None
    quality: str = N_("silhouette")  # what it compares counts by; empty if it takes no count

    @property
    def takes_count(self) -> bool:
        return bool(self.quality)


RIVALS = {
    "kmeans": Rival(N_("k-means")),
    "gmm": Rival(N_("Gaussian mixture"), quality=N_("−BIC per row")),
    "ward": Rival(N_("Ward"), 20_000),  # holds every pair's distance
    "hdbscan": Rival(N_("HDBSCAN"), 50_000, quality=""),  # measures every pair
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
    scores: dict[int, float]  # of the counts that were tried, if none was given


def fit_rival(
    key: str, points: Floats, k: int | None, seed: int = 0, between: tuple[int, int] | None = None
) -> RivalFit:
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
    return SCIKIT_LEARN.call("fit", key, points, k or tried_counts(between), seed % 2**32, activity)


def score_counts(key: str, points: Floats, seed: int = 0) -> dict[int, float]:
    """The scores by which the method would choose a count."""
    # Ward cuts its tree of all rows. The others try counts on a sample.
    rows = points if key == "ward" else points[sample_rows(len(points), SEARCH_ROWS)]
    return fit_rival(key, rows, None, seed).scores
