"""The path of widths."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace

import numpy as np

from explorer.core.convex.clusters import partition
from explorer.core.convex.problem import PREVIEW_ROWS, ConvexProblem
from explorer.core.convex.step import ConvexStep
from explorer.monitor import finish


@dataclass(frozen=True, eq=False)
class PathPoint:
    s: float
    clusters: int
    score: float
    step: ConvexStep


class WidthPath:
    def __init__(self, problem: ConvexProblem, *, refine: bool = True) -> None:
        self.problem, self.refine = problem, refine
        self.sampled = len(problem.points) > PREVIEW_ROWS
        self.points: tuple[PathPoint, ...] = ()

    def explore(self) -> Iterator[None]:
        low, high = self.problem.width_range()
        few = self.problem.representatives(PREVIEW_ROWS)
        for s in np.geomspace(high, max(low, high / 60), 20)[len(self.points) :]:
            step = finish(few.problem.solve(float(s), tol=1e-2))
            labels = partition(few.problem, step).labels
            x, sizes = few.problem.points, np.bincount(labels, few.counts) + 1e-9
            means = np.stack([np.bincount(labels, few.counts * c) / sizes for c in x.T], axis=1)
            error = few.counts @ ((x - means[labels]) ** 2).sum(axis=1) / sizes.sum()
            shares = sizes / sizes.sum()
            score = shares @ np.log(shares) - x.shape[1] / 2 * np.log(error + 1e-3 * s * s)
            score -= len(sizes) * (x.shape[1] + 1) * 5 / len(x)
            step = replace(step, exemplars=few.rows[step.exemplars], preview=self.sampled)
            self.points = (PathPoint(float(s), len(sizes), float(score), step), *self.points)
            yield

    def choose(self) -> Generator[None, None, PathPoint]:
        yield from self.explore()
        return self.best(1)[0]

    def best(self, count: int = 3) -> list[PathPoint]:
        by_count = {p.clusters: p for p in sorted(self.points, key=lambda p: p.score)}
        return sorted(by_count.values(), key=lambda p: -p.score)[:count]

    def for_count(self, k: int) -> Generator[None, None, tuple[PathPoint, str]]:
        yield from self.explore()
        point = min(self.points, key=lambda p: (abs(p.clusters - k), -p.score))
        return point, "" if point.clusters == k else f"The nearest count is {point.clusters}."

    def nearest(self, s: float) -> ConvexStep | None:
        point = min(self.points, key=lambda p: abs(np.log(p.s / s)), default=None)
        return point and point.step
