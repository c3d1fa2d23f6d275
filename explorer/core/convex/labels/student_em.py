"""Fitting shapes to a partition by EM, and scoring the fit.

Each cluster's scatter is drawn toward the pooled one as strongly as the evidence favours, so equal
clusters share one shape and small ones borrow it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explorer.arrays import Bools, Floats, Ints
from explorer.core.convex.labels.sample import Sample
from explorer.core.convex.labels.student_mixture import Moments, Shapes, Verdict

PRIOR_ROWS = np.array([1, 3, 10, 30, 100, 1000, 100_000.0])  # the strengths of pooling to try
CONVERGED = 2e-3  # a gain in log-likelihood per row
LEAST_KEPT = 0.25  # no step may leave a cluster under this share of the rows it began with
# At 0 the score is BIC's, which cuts up flat clusters. At about 2 it is ICL's, which merges
# touching ones.
DOUBT_COST = 0.8
JOIN_COST = 0.2  # of a cluster's parameters: many pieces can be joined to fit by chance
LABEL_COST = 0.02  # per nat of the labels' entropy: a split must matter at any number of rows


@dataclass(frozen=True, eq=False)
class ShapeFit:
    """Shapes, and what they make of the sample that they were fitted to."""

    sample: Sample
    shapes: Shapes
    scatters: Floats  # clusters x blocks x width x width
    pooling: "Pooling"
    verdict: Verdict
    moments: Moments
    passes: int
    joins: int = 0

    @cached_property
    def doubts(self) -> Floats:
        """Each row's weight times minus the log of its membership."""
        return -self.sample.weights * np.log(self.verdict.membership)

    @cached_property
    def likelihood(self) -> float:
        """The mean log-likelihood, less a constant."""
        shapes, weights = self.shapes, self.sample.weights
        tails = shapes.power * np.log1p(self.verdict.distances / shapes.freedom)
        value = (weights * (shapes.heights[self.verdict.labels] - tails) + self.doubts).sum()
        # The floor stands for noise in the rows, so its own spread counts against the fit.
        whiteners = shapes.whiteners.reshape(self.scatters.shape)
        blurs = ((whiteners @ self.sample.floor) * whiteners).sum(axis=(1, 2, 3))
        return float((value - self.moments.sizes @ blurs / 2) / weights.sum())

    @property
    def entropy(self) -> float:
        """Of the clusters' shares."""
        shares = self.moments.sizes / self.moments.sizes.sum() + 1e-300
        return float(-shares @ np.log(shares))

    @cached_property
    def score(self) -> float:
        """The likelihood less what the labels and parameters cost, per row; higher is better."""
        sizes = self.moments.sizes + 1e-9
        total = sizes.sum()
        # A small group is oversampled, and pays for its parameters only in proportion.
        drawn = np.bincount(self.verdict.labels, minlength=len(sizes)) / len(self.verdict.labels)
        charges = np.minimum(1, sizes / (drawn * total + 1e-9))
        each = self.sample.parameter_cost
        parameters = charges @ (self.pooling.occam_factors + each) + JOIN_COST * each * self.joins
        # In a tiny table each mean also uses up a large share of the rows.
        parameters /= max(1 - charges.sum() / total, 0.25)
        costs = DOUBT_COST * self.doubts.sum() + parameters
        return self.likelihood - LABEL_COST * self.entropy - float(costs / total)


@dataclass(frozen=True, eq=False)
class Pooling:
    prior: float  # how many rows' worth of the pooled scatter each cluster takes
    occam_factors: Floats  # what each cluster's own scatter then costs


def fit_shapes(sample: Sample, labels: Ints, inliers: Bools, passes: int) -> ShapeFit:
    """The shapes of the labelled inliers, improved by EM for up to `passes` passes in all."""
    labels = (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
    inliers = inliers | (np.bincount(labels, inliers) == 0)[labels]
    moments = _hard_moments(sample, labels, inliers)
    fit, least = _advance(sample, moments, None, 1), LEAST_KEPT * moments.sizes
    if not np.bincount(fit.verdict.labels, minlength=len(least)).all():
        return fit_shapes(sample, fit.verdict.labels, inliers, passes)
    while fit.passes < passes:
        # The pooling is slow both to find and to change, so it is renewed now and then.
        last, pooling = fit, fit.pooling if fit.passes % 3 else None
        fit = _advance(sample, fit.moments, pooling, fit.passes + 1)
        if (np.bincount(fit.verdict.labels, sample.weights, len(least)) < least).any():
            return last
        if abs(fit.likelihood - last.likelihood) < CONVERGED:
            break
    return fit


def improved_shapes(sample: Sample, fit: ShapeFit) -> Shapes:
    """The shapes after one EM step on another sample."""
    moments = fit.shapes.weigh(sample.points, sample.weights)[1]
    return _estimate(moments, sample.floor, fit.pooling)[0]


def _advance(sample: Sample, moments: Moments, pooling: Pooling | None, passes: int) -> ShapeFit:
    shapes, scatters, pooling = _estimate(moments, sample.floor, pooling)
    verdict, moments = shapes.weigh(sample.points, sample.weights)
    return ShapeFit(sample, shapes, scatters, pooling, verdict, moments, passes)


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


def _estimate(
    moments: Moments, floor: Floats, pooling: Pooling | None
) -> tuple[Shapes, Floats, Pooling]:
    """The M step: shapes, their scatters, and the pooling, which is found if none is given."""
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

    if pooling is None:
        whitener = _whiteners(pooled)
        relative = whitener @ squares @ whitener.swapaxes(1, 2)
        spectra = np.maximum(relative if width == 1 else np.linalg.eigvalsh(relative), 0)
        pooling = _pooling(spectra.reshape(clusters, columns), sizes, width)
    scatters = (squares + pooling.prior * pooled) / (sizes + pooling.prior)[:, None, None, None]
    whiteners = _whiteners(scatters)
    peaks = np.log(np.einsum("kbii->kbi", whiteners)).sum(axis=(1, 2))
    heights = np.log(sizes / sizes.sum()) + peaks
    shapes = Shapes(moments.origins + shifts, whiteners.reshape(moments.squares.shape), heights)
    return shapes, scatters, pooling


def _whiteners(scatters: Floats) -> Floats:
    if scatters.shape[-1] == 1:
        return scatters**-0.5
    # The margin covers rounding when one far row dwarfs a cluster's other directions.
    return np.linalg.inv(np.linalg.cholesky(scatters * (1 + 1e-10 * np.eye(scatters.shape[-1]))))


def _pooling(spectra: Floats, sizes: Floats, width: int) -> Pooling:
    """The inverse-Wishart prior with most evidence.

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
    return Pooling(float(priors[best, 0, 0]), fit - evidence[best])


def _log_gamma(values: Floats) -> Floats:
    """Stirling's series, less its constant; within 1e-3 from 1 up."""
    return (values - 0.5) * np.log(values) - values + 1 / (12 * values + 0.33 / values)
