"""What the pipeline asks of a method."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Generic, TypeAlias, TypeVar

from explorer.analysis.history import Step
from explorer.analysis.methods.registry import Method
from explorer.analysis.result import Fit, Space
from explorer.core.model import Model
from explorer.data.features.encoded import Features

M = TypeVar("M", bound=Method)


@dataclass(frozen=True)
class Survey:
    """What lies along the method's slider."""

    low: float
    high: float
    positions: tuple[float, ...] = ()
    heights: tuple[float, ...] = ()
    height_name: str = ""
    best: tuple[tuple[float, int], ...] = ()  # position and cluster count, best first
    sampled: bool = False
    # Quality against the number of clusters, whose suggested values are those in `best`.
    counts: tuple[int, ...] = ()
    qualities: tuple[float, ...] = ()
    quality_name: str = ""


# A Fit among the steps is a quick look that is no part of the run's history.
Steps: TypeAlias = Generator[Step | Survey | Fit, None, Fit]


class Solver(ABC, Generic[M]):
    """A method at work on one space. It keeps whatever makes the next run quicker."""

    # The settings that cannot change without starting afresh.
    fixed: tuple[str, ...] = ()
    model: type[Model]  # its `from_arrays` reads a saved one

    def __init__(self, space: Space, spec: M) -> None:
        self.space, self.spec = space, spec

    def serves(self, spec: Method) -> bool:
        return type(spec) is type(self.spec) and all(
            getattr(spec, name) == getattr(self.spec, name) for name in self.fixed
        )

    @staticmethod
    @abstractmethod
    def geometry(features: Features, spec: M) -> tuple[str, int]:
        """The metric, and the number of components to reduce the features to (0 for none)."""

    @abstractmethod
    def run(self, spec: M, live: bool) -> Steps:
        """Cluster. With `live`, someone is watching, so a quick look is worth its time."""

    @abstractmethod
    def survey(self) -> Iterator[Survey]:
        """Fill in the slider's picture, a little at a time."""


def count_range(space: Space) -> tuple[int, int]:
    """The ends of a slider for k. A larger k can be typed."""
    return 1, max(2, min(space.points.shape[0], 100))


def with_counts(survey: Survey, scores: Mapping[int, float], name: str) -> Survey:
    """A survey of a slider for k, with each count's quality and the best three."""
    counts = tuple(sorted(scores))
    best = tuple((count, count) for count in sorted(counts, key=lambda count: -scores[count])[:3])
    qualities = tuple(scores[count] for count in counts)
    return replace(survey, best=best, counts=counts, qualities=qualities, quality_name=name)
