"""Refining a partition: fit shapes, and rejoin the pieces that a round kernel cut from one."""

from dataclasses import replace

import numpy as np

from explorer.arrays import Bools, Ints
from explorer.core.convex.labels.sample import Sample
from explorer.core.convex.labels.student_em import ShapeFit, fit_shapes

PASSES = 16
JOIN_PASSES = 4
# A joined cluster's deviations, in units of s. Past them the pieces stay apart, so that a smaller
# s always finds more clusters.
LONGEST = 8.0
THICKEST = (2.0, 1.7, 1.4)  # in two, three and more columns, where the useful widths end sooner
NEIGHBOURS = 3


def refine_shapes(sample: Sample, labels: Ints, inliers: Bools, s: float, passes: int) -> ShapeFit:
    """Fit shapes to the labelled inliers, in at most `passes` passes over the sample."""
    fit = fit_shapes(sample, labels, inliers, min(passes, PASSES))
    passes, pieces = passes - fit.passes, len(fit.scatters)
    pairs = _pieces(sample, fit, s) if passes else []
    while pairs and passes >= 2:
        joined = np.arange(len(fit.scatters))
        for first, second in pairs:
            joined[second] = first
        trial = fit_shapes(sample, joined[fit.verdict.labels], inliers, min(passes, JOIN_PASSES))
        passes -= trial.passes
        if trial.score > fit.score:
            fit, pairs = trial, _pieces(sample, trial, s)
        else:
            pairs = pairs[: len(pairs) // 2]
    return replace(fit, joins=pieces - len(fit.scatters))


def _pieces(sample: Sample, fit: ShapeFit, s: float) -> list[tuple[int, int]]:
    """Disjoint pairs of clusters that one thin shape should fit better, the likeliest first."""
    means, scatters, sizes = fit.shapes.means, fit.scatters[:, 0], fit.moments.sizes + 1e-9
    if len(means) < 2 or scatters.shape[2] == 1:
        return []
    apart = sum((column[:, None] - column) ** 2 for column in means.T)
    close = np.zeros((len(means), len(means)), np.bool_)
    close[np.arange(len(means))[:, None], np.argsort(apart, axis=1)[:, : 1 + NEIGHBOURS]] = True
    first, second = np.nonzero(np.triu(close | close.T, 1))
    together = sizes[first] + sizes[second]
    share, line = (sizes[first] / together)[:, None, None], means[first] - means[second]
    unions = share * scatters[first] + (1 - share) * scatters[second]
    unions += share * (1 - share) * line[:, :, None] * line[:, None, :]
    own = sizes * (np.log(sizes) - np.linalg.slogdet(scatters)[1] / 2)
    gains = together * (np.log(together) - np.linalg.slogdet(unions)[1] / 2)
    gains += sample.parameter_cost - own[first] - own[second]
    # That gain counts the doubt between the two in full, and the score does not.
    doubts = np.bincount(fit.verdict.labels, fit.doubts, len(means))
    gains -= np.minimum(doubts[first], doubts[second])

    hopeful = np.argsort(-gains / together, kind="stable")[: np.count_nonzero(gains > 0)]
    if not len(hopeful):
        return []
    spreads = np.sqrt(np.abs(np.linalg.eigvalsh(unions[hopeful] - sample.floor)))
    thickest = THICKEST[min(means.shape[1] - 2, 2)]
    thin = (spreads[:, -1] <= LONGEST * s) & (spreads[:, -2] <= thickest * s)
    pairs: list[tuple[int, int]] = []
    taken: set[int] = set()
    for pair in zip(first[hopeful[thin]].tolist(), second[hopeful[thin]].tolist(), strict=True):
        if taken.isdisjoint(pair):
            pairs.append(pair)
            taken.update(pair)
    return pairs
