"""A run's iterations: the figures of each, and a bounded set of steps to play back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from explorer.analysis.result import Fit
from explorer.arrays import Floats, Ints

# The names of the columns that several modules read.
ITERATION = "iteration"
CRITERION = "criterion"
COMPOSITE = "composite_criterion"
GAP = "gap"
CHANGE = "weight_change"
MOVED = "rows_moved"
CLUSTERS = "clusters"
SPLIT = "split"
PREVIEW = "preview"

MOST_FRAMES = 1024
MOST_BYTES = 48_000_000
TRACES = 10


@dataclass(frozen=True, eq=False)
class Step:
    """One iteration of any method."""

    figures: dict[str, float]
    fit: Callable[[], Fit]  # the clusters as they stood; made on demand
    exemplars: Ints | None = None  # ascending
    weights: Floats | None = None

    @property
    def size(self) -> int:
        return sum(part.nbytes for part in (self.exemplars, self.weights) if part is not None)


@dataclass(frozen=True, eq=False)
class Frame:
    iteration: int
    step: Step


@dataclass(frozen=True, eq=False)
class Recording:
    """A history at one moment, safe to hand to another thread."""

    columns: dict[str, Floats]
    frames: tuple[Frame, ...] = ()
    leaders: Ints | None = None  # the points with the largest π at the end
    traces: Floats | None = None  # leaders × frames


class History:
    def __init__(self) -> None:
        self._figures: list[dict[str, float]] = []
        self._frames: list[Frame] = []
        self._stride = 1
        self.size = 0

    def add(self, step: Step) -> None:
        """Record a step. When over budget, every other frame goes; the ends always stay."""
        if self._frames and self._frames[-1].iteration % self._stride:
            self.size -= self._frames.pop().step.size
        self._frames.append(Frame(len(self._figures), step))
        self._figures.append(step.figures)
        self.size += step.size
        while len(self._frames) > MOST_FRAMES or (self.size > MOST_BYTES and len(self._frames) > 2):
            self._stride *= 2
            *earlier, last = self._frames
            self._frames = [*(f for f in earlier if f.iteration % self._stride == 0), last]
            self.size = sum(frame.step.size for frame in self._frames)

    @property
    def last(self) -> Step | None:
        return self._frames[-1].step if self._frames else None

    def lacking(self, figure: str) -> Iterator[Step]:
        """The kept steps whose figure is still NaN, spread over the run first."""
        # By falling lowest set bit: 0, then 512, then 256 and 768, and so on.
        order = sorted(range(len(self._frames)), key=lambda index: -(index & -index or MOST_FRAMES))
        steps = (self._frames[index].step for index in order)
        return (step for step in steps if np.isnan(step.figures.get(figure, 0.0)))

    def columns(self) -> dict[str, Floats]:
        if not self._figures:
            return {}
        columns: dict[str, Floats] = {ITERATION: np.arange(len(self._figures), dtype=float)}
        for name in self._figures[0]:
            columns[name] = np.array([figures[name] for figures in self._figures], float)
        return columns

    def recording(self) -> Recording:
        frames, last = tuple(self._frames), self.last
        if last is None or last.exemplars is None or last.weights is None:
            return Recording(self.columns(), frames)
        leaders = last.exemplars[np.argsort(-last.weights, kind="stable")[:TRACES]]
        traces = np.array([_weights_of(leaders, frame.step) for frame in frames]).T
        return Recording(self.columns(), frames, leaders, traces)


def _weights_of(points: Ints, step: Step) -> Floats:
    assert step.exemplars is not None and step.weights is not None
    at = np.minimum(np.searchsorted(step.exemplars, points), len(step.exemplars) - 1)
    return np.where(step.exemplars[at] == points, step.weights[at], 0.0)
