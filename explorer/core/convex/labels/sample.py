"""The rows that shapes are fitted to and widths are scored on: the same rows at every width."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from explorer.arrays import Floats, Ints
from explorer.core.convex.problem import PREVIEW_ROWS, ConvexProblem
from explorer.monitor import checkpoint

FULL_COLUMNS = 32  # above this, shapes keep to the axes
ROWS_PER_COLUMN = 4  # and so they do with fewer rows than this
LEAST_PER_CELL = 3
LEAST_EVIDENCE = 24  # rows; discounting copies stops here
SURVEYED_CELLS = 100_000
FLAT = 1e-4  # a direction with this share of the average spread holds nothing


@dataclass(frozen=True, eq=False)
class Sample:
    rows: Ints
    points: Floats
    weights: Floats  # they sum to the number of independent rows that the sample is worth
    parameter_cost: float  # of one more cluster's mean and share, in log-likelihood
    floor: Floats  # scatter that every cluster has: blocks x width x width


_samples: WeakKeyDictionary[ConvexProblem, dict[int, Sample]] = WeakKeyDictionary()
_copies: WeakKeyDictionary[ConvexProblem, float] = WeakKeyDictionary()


def sample_of(problem: ConvexProblem, size: int) -> Sample:
    """All rows, or about `size`, with some from around each representative however few it has."""
    known = _samples.setdefault(problem, {})
    total = len(problem.points)
    size = total if total <= 1.5 * size else size
    if size not in known:
        rows, weights = (
            (np.arange(total), problem.counts) if size == total else _draw(problem, size)
        )
        points = problem.points if size == total else problem.points[rows]
        evidence = min(total, max(total / copies(problem), LEAST_EVIDENCE))
        worth = min(len(rows), evidence)
        # The sample's share of BIC's penalty on all rows, and AIC's for fitting its own noise.
        share = worth / evidence
        cost = (points.shape[1] + 1) * float(share * np.log(evidence) / 2 + 1 - share)
        floor = next(iter(known.values())).floor if known else _floor(problem.points)
        known[size] = Sample(rows, points, weights * (worth / weights.sum()), cost, floor)
    return known[size]


def copies(problem: ConvexProblem) -> float:
    """How many times over the table holds its rows: 1 unless even its rare rows are repeated."""
    if problem not in _copies:
        points = problem.points
        mixer = np.random.default_rng(0).uniform(1, 2, points.shape[1])
        keys = np.einsum("ij,j->i", points, mixer)
        checkpoint()
        repeats = np.unique(keys, return_counts=True)[1]
        _copies[problem] = float(_lower_quartile(repeats))
    return _copies[problem]


def _draw(problem: ConvexProblem, size: int) -> tuple[Ints, Floats]:
    few = problem.representatives(PREVIEW_ROWS)
    cells = few.cells
    chances = np.maximum(size / len(cells), LEAST_PER_CELL / few.counts).astype(np.float32)
    drawn = np.random.default_rng(0).random(len(cells), np.float32) < chances[cells]
    drawn[few.rows[np.bincount(cells[drawn], minlength=len(chances)) == 0]] = True
    rows = np.flatnonzero(drawn)
    return rows, (few.counts / np.bincount(cells[rows]))[cells[rows]]


def _floor(points: Floats) -> Floats:
    """Scatter that stops rounding and redundant columns from passing for tight clusters.

    A column recorded in steps is blurred by one step. A direction in which the rows do not vary
    gets so much scatter that it no longer counts.
    """
    total, columns = points.shape
    size = min(total, 1000, max(100, SURVEYED_CELLS // columns))
    few = points[np.random.default_rng(0).choice(total, size, replace=False)]
    steps = _least_typical(np.diff(np.sort(few, axis=0), axis=0))
    steps *= min(1, total / LEAST_EVIDENCE)  # among a handful of rows, ties say little
    moves = np.diff(few, axis=0)
    scales = _least_typical(np.abs(moves))
    unit = scales.max() or 1.0
    varied = scales > 1e-100 * unit
    scales = np.where(varied, scales, unit)
    variances = steps**2 / 12 + np.where(varied, 1e-8, 1) * scales**2 + 1e-290
    if columns > FULL_COLUMNS or total < ROWS_PER_COLUMN * columns:
        return variances[:, None, None]
    # Only the moves' directions count, so that a far row cannot make the rest look flat.
    moves /= scales
    moves /= np.abs(moves).max(axis=1, keepdims=True) + 1e-300
    spreads, axes = np.linalg.eigh(moves.T @ moves)
    flat = axes[:, spreads < FLAT * spreads.mean()] * scales[:, None]
    return (np.diag(variances) + flat @ flat.T)[None]


def _least_typical(gaps: Floats) -> Floats:
    """The lower quartile of each column's positive gaps, or 0 if it has none."""
    gaps = np.sort(np.vstack([gaps, np.zeros(gaps.shape[1])]), axis=0)
    positive = np.count_nonzero(gaps, axis=0)
    places = np.minimum(len(gaps) - positive + positive // 4, len(gaps) - 1)
    return gaps[places, np.arange(gaps.shape[1])]


def _lower_quartile(values: Ints) -> int:
    return int(np.searchsorted(np.cumsum(np.bincount(values)), len(values) / 4))
