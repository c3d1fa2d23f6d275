"""Fitting shapes to a partition by EM, and scoring the fit.

Each cluster's scatter is drawn toward the pooled one as strongly as the evidence favours, so equal
clusters share one shape and small ones borrow it.
"""

from dataclasses import dataclass

import numpy as np

from explorer.arrays import Bools, Floats, Ints
from explorer.core.convex.sample import Sample
from explorer.core.convex.shapes import Moments, Shapes, Verdict

PRIOR_ROWS = np.array([1, 3, 10, 30, 100, 1000, 100_000.0])  # the strengths of pooling to try
CONVERGED = 5e-4  # a gain in log-likelihood per row
LEAST_KEPT = 0.25  # no step may leave a cluster under this share of the rows it began with
DOUBT_COST = 2.0  # makes the cost of doubtful rows about the entropy of their memberships
LABEL_COST = 0.04  # per nat of the labels' entropy: a split must matter at any number of rows


@dataclass(frozen=True, eq=False)
class ShapeFit:
    shapes: Shapes
    scatters: Floats  # clusters x blocks x width x width
    verdict: Verdict  # on the sample
    moments: Moments
    likelihood: float
    score: float  # per row
    passes: int


def fit_shapes(sample: Sample, labels: Ints, inliers: Bools, passes: int) -> ShapeFit:
    """The shapes of the labelled inliers, improved by EM for up to `passes` passes in all."""
    labels = (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
    inliers = inliers | (np.bincount(labels, inliers) == 0)[labels]
    fit = _advance(sample, _hard_moments(sample, labels, inliers), 1)
    if not np.bincount(fit.verdict.labels, minlength=len(fit.scatters)).all():
        return fit_shapes(sample, fit.verdict.labels, inliers, passes)
    least = LEAST_KEPT * np.bincount(labels, sample.weights * inliers)
    while fit.passes < passes:
        last, fit = fit, _advance(sample, fit.moments, fit.passes + 1)
        if (np.bincount(fit.verdict.labels, sample.weights, len(least)) < least).any():
            return last
        if abs(fit.likelihood - last.likelihood) < CONVERGED * sample.weights.sum():
            break
    return fit


def improved_shapes(sample: Sample, shapes: Shapes) -> Shapes:
    """The shapes after one EM step on `sample`."""
    return _estimate(shapes.weigh(sample.points, sample.weights)[1], sample.floor)[0]


def _advance(sample: Sample, moments: Moments, passes: int) -> ShapeFit:
    """One EM step, scored as an integrated completed likelihood."""
    weights = sample.weights
    shapes, scatters, complexity = _estimate(moments, sample.floor)
    verdict, moments = shapes.weigh(sample.points, weights)
    doubt = -(weights * np.log(verdict.membership)).sum()
    tails = shapes.power * np.log1p(verdict.distances / shapes.freedom)
    likelihood = (weights * (shapes.heights[verdict.labels] - tails)).sum() + doubt
    # The floor stands for noise in the rows, so its own spread counts against the fit.
    whiteners = shapes.whiteners.reshape(scatters.shape)
    likelihood -= moments.sizes @ ((whiteners @ sample.floor) * whiteners).sum(axis=(1, 2, 3)) / 2

    sizes = moments.sizes + 1e-9
    entropy = -sizes @ np.log(sizes / sizes.sum())
    # A small group is oversampled, and pays for its parameters only in proportion.
    drawn = np.bincount(verdict.labels, minlength=len(sizes)) * (sizes.sum() / len(weights))
    charges = np.minimum(1, sizes / (drawn + 1e-9))
    parameters = charges @ (complexity + parameter_cost(sample))
    # In a tiny table each mean also uses up a large share of the rows.
    parameters /= max(1 - charges.sum() / weights.sum(), 0.25)
    score = (likelihood - DOUBT_COST * doubt - LABEL_COST * entropy - parameters) / weights.sum()
    return ShapeFit(shapes, scatters, verdict, moments, float(likelihood), float(score), passes)


def parameter_cost(sample: Sample) -> float:
    """What one more cluster's mean and share cost, as in BIC."""
    return (sample.points.shape[1] + 1) / 2 * float(np.log(sample.weights.sum()))


def _hard_moments(sample: Sample, labels: Ints, inliers: Bools) -> Moments:
    order = np.flatnonzero(inliers)
    order = order[np.argsort(labels[order].astype(np.int16), kind="stable")]
    points, weights, labels = sample.points[order], sample.weights[order], labels[order]
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    sizes = np.add.reduceat(weights, starts)
    means = np.add.reduceat(points * weights[:, None], starts) / sizes[:, None]
    offsets = (points - means[labels]) * np.sqrt(weights)[:, None]
    if sample.floor.shape[2] == 1:
        squares = np.add.reduceat(offsets**2, starts)[:, :, None]
    else:
        squares = np.array([part.T @ part for part in np.split(offsets, starts[1:])])
    return Moments(means, sizes, sizes, np.zeros_like(means), squares)


def _estimate(moments: Moments, floor: Floats) -> tuple[Shapes, Floats, Floats]:
    """The shapes, their scatters, and the Occam factor of each scatter."""
    clusters, columns, width = moments.squares.shape
    sizes, pulls = moments.sizes + 1e-9, moments.pulls + 1e-9
    shifts = moments.sums / pulls[:, None]
    squares = moments.squares.reshape(clusters, -1, width, width)
    squares = np.where(np.tri(width, dtype=bool), squares, squares.swapaxes(2, 3))
    squares -= moments.sums.reshape(clusters, -1, width, 1) * shifts.reshape(clusters, -1, 1, width)
    # Dividing by the pulls, not the sizes, has the same fixed point and gets there sooner.
    squares *= (sizes / pulls)[:, None, None, None]
    # Losing a row's worth of correlation keeps the pooled scatter from going flat.
    pooled = squares.sum(axis=0) / sizes.sum()
    pooled += (np.abs(pooled) * np.eye(width) - pooled) / (sizes.sum() + 1) + floor
    squares += sizes[:, None, None, None] * floor

    whitener = _whiteners(pooled)
    relative = whitener @ squares @ whitener.swapaxes(1, 2)
    spectra = np.maximum(relative if width == 1 else np.linalg.eigvalsh(relative), 0)
    prior, complexity = _pooling(spectra.reshape(clusters, columns), sizes, width)
    scatters = (squares + prior * pooled) / (sizes + prior)[:, None, None, None]
    whiteners = _whiteners(scatters)
    peaks = np.log(np.einsum("kbii->kbi", whiteners)).sum(axis=(1, 2))
    heights = np.log(sizes / sizes.sum()) + peaks
    shapes = Shapes(moments.origins + shifts, whiteners.reshape(moments.squares.shape), heights)
    return shapes, scatters, complexity


def _whiteners(scatters: Floats) -> Floats:
    if scatters.shape[-1] == 1:
        return scatters**-0.5
    # The margin covers rounding when one far row dwarfs a cluster's other directions.
    return np.linalg.inv(np.linalg.cholesky(scatters * (1 + 1e-10 * np.eye(scatters.shape[-1]))))


def _pooling(spectra: Floats, sizes: Floats, width: int) -> tuple[float, Floats]:
    """The inverse-Wishart prior with most evidence, in rows, and the Occam factors under it.

    `spectra` holds the eigenvalues of each cluster's scatter relative to the pooled one.
    """
    priors = (PRIOR_ROWS + width)[:, None, None]
    rows, ranks = priors + sizes[:, None], np.arange(width)
    logs = np.log((priors + spectra) / rows)
    constants = _log_gamma((rows - ranks) / 2) - rows / 2 * np.log(rows / 2)
    constants -= _log_gamma((priors - ranks) / 2) - priors / 2 * np.log(priors / 2)
    evidence = spectra.shape[1] / width * constants.sum(axis=2) - (rows / 2 * logs).sum(axis=2)
    best = int(np.argmax(evidence.sum(axis=1)))
    fit = -(sizes[:, None] * logs[best] + spectra * np.exp(-logs[best])).sum(axis=1) / 2
    return float(priors[best, 0, 0]), fit - evidence[best]


def _log_gamma(values: Floats) -> Floats:
    """Stirling's series, less its constant; within 1e-3 from 1 up."""
    return (values - 0.5) * np.log(values) - values + 1 / (12 * values + 0.33 / values)
