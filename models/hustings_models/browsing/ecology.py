"""Which habits go with which party, from how their regional means follow the polls."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from hustings_models.arrays import Floats, Ints
from hustings_models.polls.shares import by_region

REGIONALITY = {0.0: 0.3, 0.04: 0.25, 0.08: 0.2, 0.16: 0.15, 0.3: 0.07, 0.6: 0.03}
"""How far a habit's regional means stray for reasons of their own, with a prior for each."""
GAPS = (0.1, 0.6, 1.2)
"""How far parties differ in a habit: the first if it is not political, else one of the others."""
POLL_NOISE = 0.025


@dataclass(frozen=True)
class Gaps:
    gaps: Floats
    """Parties by habits: each party's mean, if the habit is political."""
    evidence: Floats
    """The log Bayes factor for each habit's being political."""


def find_gaps(habits: Floats, regions: Ints, shares: Floats) -> Gaps:
    """Bayesian regression of each habit on the polls. Habits have variance 1 within regions."""
    sizes = np.bincount(regions % len(shares), minlength=len(shares))
    means = by_region(habits, regions, len(shares))[sizes > 0] / sizes[sizes > 0, None]
    polls, sizes = shares[sizes > 0], sizes[sizes > 0]
    fits = [
        [_regress(means, polls, 1 / sizes + stray**2, gap) for stray in REGIONALITY] for gap in GAPS
    ]
    slopes = np.array([[slope for slope, _ in row] for row in fits])
    likelihood = np.array([[value for _, value in row] for row in fits])
    likelihood += np.log(list(REGIONALITY.values()))[:, None]
    political = softmax(likelihood[1:], axis=(0, 1))
    gaps = np.einsum("gsh,gsph->ph", political, slopes[1:])
    evidence = logsumexp(likelihood[1:], axis=(0, 1)) - logsumexp(likelihood[0], axis=0)
    return Gaps(gaps - sizes @ polls / sizes.sum() @ gaps, evidence - np.log(len(GAPS) - 1))


def _regress(means: Floats, polls: Floats, noise: Floats, gap: float) -> tuple[Floats, Floats]:
    """The posterior slopes and the log marginal likelihood, with a flat prior on the intercept."""
    weights = 1 / (noise + (gap * POLL_NOISE) ** 2)
    x, y = (values - weights @ values / weights.sum() for values in (polls, means))
    precision = x.T @ (weights[:, None] * x) + np.eye(x.shape[1]) / gap**2
    moments = x.T @ (weights[:, None] * y)
    slopes = np.linalg.solve(precision, moments)
    misfit = weights @ y**2 - (moments * slopes).sum(0)
    volume = np.linalg.slogdet(precision * gap**2)[1] + np.log(weights.sum())
    return slopes, (np.log(weights).sum() - volume - misfit) / 2
