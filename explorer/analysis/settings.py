"""Everything that decides a result, besides the table."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from explorer.data.options import FeatureSettings

if TYPE_CHECKING:
    from explorer.arrays import Ints


@dataclass(frozen=True, eq=False)
class Subset:
    """The rows to cluster again on their own."""

    title: str
    rows: Ints  # table rows, ascending


@dataclass(frozen=True)
class Settings:
    """`None` leaves the choice to the data."""

    features: FeatureSettings = field(default_factory=FeatureSettings)
    within: Subset | None = None
    method: str | None = None
    k: int | None = None
    seed: int = 0
    reduce: int | None = None  # the components to keep; 0 keeps the columns as they are
    # Convex clustering
    s: float | None = None
    solver: str = "newton"
    tol: float = 1e-6
    max_iter: int | None = None
    refine: bool = True
    # Repeated bisection
    metric: str | None = None
    criterion: str | None = None
    min_gain: float | None = None
    effort: int = 1
