"""A set of rows, ready to be solved at any width."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from explorer.arrays import Floats, Ints
from explorer.core.convex.kernel import kernel_table, squared_distances
from explorer.core.convex.step import ConvexStep
from explorer.errors import InputError
from explorer.monitor import checkpoint, finish
from explorer.parallel import blocks

PREVIEW_ROWS = 1000
EM_ROW_LIMIT = 10_000


@dataclass(frozen=True, eq=False)
class Representatives:
    """Real rows that stand for their neighbours."""

    rows: Ints  # ascending
    counts: Floats
    owner: Ints  # for each row, an index into `rows`
    problem: "ConvexProblem"


class ConvexProblem:
    def __init__(self, points: Floats, counts: Floats | None = None) -> None:
        points = np.asarray(points, dtype=np.float64)
        self.centre = np.median(points[:: 1 + len(points) // 1000], axis=0)
        self.points = np.ascontiguousarray(points - self.centre)
        self.counts = np.ones(len(points)) if counts is None else np.asarray(counts, dtype=float)
        self._representatives: dict[int, Representatives] = {}

    def width_range(self) -> tuple[float, float]:
        radii = np.linalg.norm(self.points[:: 1 + len(self.points) // 1000], axis=1)
        high = float(np.quantile(radii, 0.95)) or 1.0
        return high / (200 if self.points.shape[1] < 4 else 40), high

    def representatives(self, count: int) -> Representatives:
        if count not in self._representatives:
            rows = np.sort(np.random.default_rng(0).permutation(len(self.points))[:count])
            rows = np.sort(rows[np.unique(self.points[rows], axis=0, return_index=True)[1]])
            chosen = self.points[rows]
            parts = blocks(len(self.points), 1000)
            owner = np.concatenate(
                [squared_distances(self.points[part], chosen).argmin(axis=1) for part in parts]
            )
            counts = np.bincount(owner, self.counts, len(rows))
            problem = ConvexProblem(chosen, counts)
            self._representatives[count] = Representatives(rows, counts, owner, problem)
        return self._representatives[count]

    def preview(self, s: float, start: ConvexStep | None = None) -> ConvexStep | None:
        if len(self.points) <= 2 * PREVIEW_ROWS:
            return None
        few = self.representatives(PREVIEW_ROWS)
        step = finish(few.problem.solve(s, tol=1e-2))
        rows = few.rows[step.exemplars]
        return ConvexStep(s, 0, rows, step.weights, step.criterion, step.gap, 0.0, True)

    def solve(
        self,
        s: float,
        *,
        solver: str = "newton",
        tol: float = 1e-6,
        max_iter: int | None = None,
        start: ConvexStep | None = None,
    ) -> Generator[ConvexStep, None, ConvexStep]:
        x, mass = self.points, self.counts / self.counts.sum()
        if solver == "em" and len(x) > EM_ROW_LIMIT:
            raise InputError(f"Classic EM takes up to {EM_ROW_LIMIT:,} rows. Use Newton.")
        constant = x.shape[1] / 2 * np.log(2 * np.pi * s * s)
        active = np.arange(len(x)) if solver == "em" else _thin(x, np.arange(len(x)), 2 * s)
        pi = np.full(len(active), 1 / len(active))
        table = kernel_table(x, x[active], s)
        limit = max_iter if max_iter is not None else 1000 if solver == "em" else 100
        last = np.bincount(active, pi, len(x))
        for iteration in range(limit + 1):
            checkpoint()
            z = table @ pi
            if solver == "em":
                g = table @ (mass / z)
            else:
                parts = blocks(len(x), 200)
                g = np.concatenate([kernel_table(x[p], x, s) @ (mass / z) for p in parts])
            full = np.bincount(active, pi, len(x))
            rows, gap = np.flatnonzero(full), max(0.0, float(np.log(g.max())))
            value, change = float(mass @ np.log(z) - constant), float(np.abs(full - last).sum())
            step, last = ConvexStep(s, iteration, rows, full[rows], value, gap, change), full
            yield step
            if gap < tol:
                break
            if solver == "em":
                pi = pi * g
                continue
            order = np.argsort(-g)[: (g > 1).sum()]
            active = np.union1d(active, _thin(x, order[full[order] == 0], 0.7 * s))
            pi, table = full[active], kernel_table(x, x[active], s)
            scaled = table * (np.sqrt(mass) / z)[:, None]
            norms = np.linalg.norm(scaled, axis=0)
            scaled /= norms
            root = np.linalg.cholesky(scaled.T @ scaled + 1e-11 * np.eye(len(pi)))
            side = np.linalg.solve(root, (2 * g[active] - 1) / norms)
            move = nnls(root.T, side, maxiter=50 * len(pi))[0] / norms - pi
            while mass @ np.log(table @ (pi + move) / z + 1e-300) - move.sum() < -1e-15:
                move /= 2
            pi = pi + move
            active, table, pi = active[pi > 0], table[:, pi > 0], pi[pi > 0] / pi.sum()
        return step


def _thin(x: Floats, order: Ints, radius: float) -> Ints:
    kept = []
    while len(order):
        kept.append(order[0])
        order = order[((x[order] - x[order[0]]) ** 2).sum(axis=1) > radius**2]
    return np.array(kept, dtype=np.int64)
