"""The best cut of one cluster in two."""

from dataclasses import dataclass

import numpy as np

from explorer.arrays import Bools, Floats, Ints
from explorer.core.bisection.lanes import LANES
from explorer.core.bisection.moves import LOWEST, Goal, new_table
from explorer.core.bisection.rows import Rows
from explorer.core.bisection.trials import Trials, planes_between, sides_of
from explorer.core.criteria import H1, I1, LEAST_SQUARE, direction, fraction, value

T = dict(seeds=16, passes=3, settle=0.02, sample=4096, big=2)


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


def bisect(rows: Rows, goal: Goal, rng: np.random.Generator) -> Split | None:
    """The best of eight trials. None if the rows are all alike."""
    count, whole = len(rows), rows.figures
    spreads = np.maximum(rows.squares - 2 / count * rows.affinities + whole[1, 0] / count**2, 0)
    if spreads.sum() <= 1e-13 * rows.squares.sum():
        return None
    if count > 2 * T["sample"]:
        sides, passes = _sides_from_sample(rows, spreads, goal, rng), T["big"]
    else:
        sides, passes = _seeded_sides(rows, spreads, rng), T["passes"]
    trials = Trials(rows, np.ones(count), goal, sides)
    history = _settle(trials, passes)
    lane = int(trials.worths.argmax())
    if trials.worths[lane] == LOWEST:
        return None
    all_sides, figures, moved = map(np.array, zip(*history, strict=True))
    chosen = figures[..., lane].transpose(1, 0, 2)
    smaller = 1 << lane if chosen[0, -1, 0] <= chosen[0, -1, 1] else 0
    # A trial may start with an empty side.
    first = 0 if chosen[0, 0].all() else 1
    return Split(
        np.packbits(all_sides[first:] & (1 << lane) == smaller, axis=1),
        moved[first:, lane].astype(int).tolist(),
        fraction(goal[0], chosen[:, first:]) - fraction(goal[0], whole)[:, None],
        count,
    )


def _settle(trials: Trials, passes: int) -> list[tuple[Ints, Floats, Floats]]:
    """Pass over the rows until few move. Gives the sides, figures and moves along the way."""
    history = [(trials.sides.copy(), trials.figures.copy(), np.zeros(LANES))]
    for _ in range(passes):
        moved = trials.improve()
        history.append((trials.sides.copy(), trials.figures.copy(), moved))
        if moved.sum() <= T["settle"] * LANES * len(trials.sides):
            break
    return history


def _seeded_sides(rows: Rows, spreads: Floats, rng: np.random.Generator) -> Ints:
    """Cuts between seed rows, which are drawn by their squared distance from the mean."""
    ladder = np.cumsum(spreads)
    seeds = ladder.searchsorted(rng.random(2 * LANES) * ladder[-1])
    return sides_of(rows, *planes_between(rows, seeds))


def _sides_from_sample(rows: Rows, spreads: Floats, goal: Goal, rng: np.random.Generator) -> Ints:
    """Run the trials on a sample, and give every row the side of the nearer centroid."""
    count, size = len(rows), T["sample"]
    if rows.movable:
        # Far rows decide a Euclidean cut however few they are, so the sample must not miss them.
        chances = np.minimum(spreads * (size / 2 / spreads.sum()) + size / 2 / count, 1)
        picked = np.flatnonzero(rng.random(count, np.float32) < chances)
        weights = 1 / chances[picked]
        sample, plain = rows.copy(picked, weights=weights), rows.view(picked)
    else:
        picked, weights = np.arange(size), np.ones(size)  # the rows are in random order
        sample = plain = rows.view(picked)
    trials = Trials(sample, weights, goal, _seeded_sides(plain, spreads[picked] + 1e-300, rng))
    _settle(trials, T["passes"])

    leads, total = trials.table.reshape(-1, LANES), sample.total[:, None]
    sizes, squares = np.maximum(trials.figures[:2], LEAST_SQUARE)
    by_means = goal[0] in (I1, H1)
    scale_a, scale_b = 1 / (sizes if by_means else np.sqrt(squares))
    planes = new_table(rows.width * LANES, rows.values.dtype)
    planes[:] = (leads * (scale_a + scale_b) + total * (scale_a - scale_b)).ravel()
    levels = (squares[0] * scale_a**2 - squares[1] * scale_b**2) * by_means
    return sides_of(rows, planes, levels)
