"""The best cut of one cluster in two."""

import math
from dataclasses import dataclass

import numpy as np

from explorer.arrays import Bools, Floats, Ints
from explorer.core.bisection.lanes import LANES
from explorer.core.bisection.moves import Goal
from explorer.core.bisection.rows import Rows
from explorer.core.bisection.trials import ADD_UP, CUT, Trials
from explorer.core.criteria import H1, I1, LEAST_SQUARE, direction, value

# A rough cut is enough, since the refinement follows. Dense rows creep towards their best cut,
# and each pass over them is cheap.
_SPARSE_PASSES, _DENSE_PASSES = 2, 6
_SAMPLE = 4096


@dataclass(frozen=True, eq=False)
class Split:
    """A cut, as it stood at its start and after each pass over the rows."""

    packed_sides: Ints
    moved: list[int]
    changes: Floats  # 2 x passes: what the cut adds to the criterion's numerator and denominator
    size: int

    def gain(self, code: int, before: Floats) -> float:
        """How much the cut improves a criterion with this numerator and denominator."""
        change = self.changes[:, -1]
        if code < H1:
            return direction(code) * float(change[0])
        return float(value(code, before + change) - value(code, before))

    def sides(self, after: int = -1) -> Bools:
        """Which rows leave for the new cluster, the smaller of the two."""
        return np.unpackbits(self.packed_sides[after], count=self.size).view(bool)


def bisect(rows: Rows, goal: Goal, seed: int) -> Split | None:
    """The best of eight trials. None if the rows are all alike."""
    if rows.dense_euclidean and _is_remote(rows):
        rows = rows.copy(np.arange(len(rows)), origin=rows.values[slice(*rows.extents[0])])
    count, draw = len(rows), seed % 1_000_003 / 1_000_003
    sparse = rows.columns is not None
    passes = _SPARSE_PASSES if sparse else _DENSE_PASSES
    if count <= 2 * _SAMPLE:
        trials = Trials(rows, goal, draw, passes)
        trials.run(ADD_UP, trials.end)
    else:
        trials = Trials(rows, goal, draw, int(sparse))
        trials.run(ADD_UP, CUT)
        if trials.spreads.any():
            _aim_by_sample(trials, goal, draw, 2 * passes, np.random.default_rng(seed))
        trials.run(CUT, trials.end)
    lane = trials.best()
    if lane is None or trials.spreads.sum() <= 1e-13 * rows.squares.sum():
        return None
    history = trials.history[:, :, lane].tolist()
    kept = [
        number
        for number, (change, _, moved) in enumerate(history)
        if (moved or not number) and not math.isnan(change)
    ]
    size_a, size_b = trials.figures[:2, lane]
    smaller = 1 << lane if size_a <= size_b else 0
    return Split(
        np.packbits(trials.sides.take(kept, axis=0) & (1 << lane) == smaller, axis=1),
        [int(history[number][2]) for number in kept],
        np.array([history[number][:2] for number in kept]).T,
        count,
    )


def _is_remote(rows: Rows) -> bool:
    """Whether dense rows lie so close, for their distance from the origin, as to lose digits."""
    first = rows.values[rows.extents[:8, :1] + np.arange(rows.width)]
    return bool(np.square(first - first[0]).sum() <= 1e-5 * rows.squares[:8].sum())


def _aim_by_sample(
    trials: Trials, goal: Goal, draw: float, passes: int, rng: np.random.Generator
) -> None:
    """Run the trials on a sample, so as to start every row on the side of the nearer centroid."""
    rows, spreads, size = trials.rows, trials.spreads, _SAMPLE
    if rows.dense_euclidean:
        # Far rows decide a Euclidean cut however few they are, so the sample must not miss them.
        chances = spreads * (size / 2 / spreads.sum()) + size / 2 / len(rows)
        picked = np.flatnonzero(rng.random(len(rows), np.float32) < chances)
        weights = 1 / np.minimum(chances[picked], 1)
        sample = Trials(rows.copy(picked, weights=weights), goal, draw, passes, weights)
    else:
        sample = Trials(rows.view(np.arange(size)), goal, draw, passes)  # rows are in random order
    sample.run(ADD_UP, sample.end)
    if sample.best() is None:
        return
    sizes, squares = np.maximum(sample.figures[:4], LEAST_SQUARE).reshape(2, 2, LANES)
    by_means = goal[0] in (I1, H1)
    scale_a, scale_b = 1 / (sizes if by_means else np.sqrt(squares))
    planes = sample.table.reshape(-1, LANES) * (scale_a + scale_b)
    planes += sample.total[:, None] * (scale_a - scale_b)
    trials.aim(planes, (squares[0] * scale_a**2 - squares[1] * scale_b**2) * by_means)
