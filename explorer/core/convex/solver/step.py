"""What a convex solver reports after each iteration."""

from dataclasses import dataclass
from typing import NamedTuple

from explorer.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class ConvexStep:
    """A mixture, and how far it is from the optimum. Iteration 0 is the starting point."""

    s: float
    iteration: int
    exemplars: Ints  # row numbers, ascending
    weights: Floats  # π of each exemplar; they sum to 1
    criterion: float  # the mean log-likelihood
    gap: float  # bounds the distance to the optimum
    change: float  # Σ |Δπ| since the previous step
    preview: bool = False  # criterion and gap are those of representatives, not of all rows


class Iterate(NamedTuple):
    """A mixture as a solver holds it, in the solver's own row numbers."""

    rows: Ints  # ascending
    weights: Floats
    mean_log: float  # of z: the criterion without the Gaussian's constant
    gap: float
