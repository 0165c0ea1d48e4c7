"""What the polls on both sides of a shift say of its size, and so of the sources that saw it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hustings_models.arrays import Floats
from hustings_models.election import Polls
from hustings_models.polls.observations import decided, midpoints, novelty, variances
from hustings_models.polls.settings import Settings
from hustings_models.polls.shares import TINY
from hustings_models.shifts.posterior import UNEVEN, Shift, Trust

MISLEADS = 0.1
"""The prior chance that what a source shows is nothing that voters did."""
FACTORS = np.geomspace(1 / 3, 3, 25)
SPREAD = 0.3
"""How far, in logs, the part of a switch that a source shows may be from what was expected."""
POLL_DAYS = 21
"""Polls further than this from a day say nothing of a step on it."""


def polled_step(polls: Polls, levels: Floats, day: int, settings: Settings) -> tuple[Floats, float]:
    """By party, the polls from that day on less those before, each measured from its row of
    `levels`. With it the variance, for a party at one half, which is infinite without both.
    A party that none of those polls lists has NaN."""
    gaps = midpoints(polls) - day + 0.5
    near, missing = abs(gaps) < POLL_DAYS, np.isnan(polls.shares)
    unpolled = missing[near].all(0)
    usable = near & ~(missing & ~unpolled).any(1)
    usable &= (polls.starts >= day) | (polls.ends < day)
    noise = variances(polls, settings) / novelty(polls) + settings.house**2
    noise += (polls.regions >= 0) * settings.regional_error**2
    drift = settings.national_drift**2 * (1 + settings.trend**2) * abs(gaps)
    change, variance = np.zeros(levels.shape[1]), 0.0
    for sign in (-1, 1):
        weights = (usable & (sign * gaps > 0)) / (noise + 4 * drift)
        if not weights.any():
            return 0 * change, np.inf
        weights /= weights.sum()
        change += sign * weights @ (decided(polls) - levels)
        variance += float(weights**2 @ noise + weights @ drift / 2)
    return np.where(unpolled, np.nan, change), variance


def polled_size(shift: Shift, polls: Polls, shares: Floats, settings: Settings) -> Floats:
    """The shift's size by the polls alone, and its variance. `shares` is by place and party."""
    change, variance = polled_step(polls, shares[polls.regions], shift.since, settings)
    if np.isnan(change[[shift.loser, shift.gainer]]).any():
        return np.array([0, np.inf])
    pair = shares[-1, [shift.loser, shift.gainer]]
    sampling = pair.sum() - np.diff(pair)[0] ** 2  # of a difference, where 1 is two halves'
    return np.array([(change[shift.gainer] - change[shift.loser]) / 2, variance * sampling + TINY])


def updated(shift: Shift, polled: Floats) -> Shift:
    """Given the polls' size and variance. It may be that no voter moved."""
    size, variance = polled
    if np.isinf(variance):
        return shift
    real = _density(size - shift.size, variance + shift.variance) * (1 - MISLEADS)
    real /= real + _density(size, variance) * MISLEADS
    gain = shift.variance / (shift.variance + variance)
    mean = shift.size + gain * (size - shift.size)
    spread = real * (1 - gain) * shift.variance + real * (1 - real) * mean**2
    return replace(shift, size=float(max(real * mean, 0)), variance=float(spread))


def trust(expected: float, tests: Sequence[tuple[float, Floats]]) -> Trust:
    """From each shift's apparent size in a source, with the polls' size and variance.

    >>> trust(0.8, [])
    Trust(weight=1.0, shown=0.8)
    >>> round(trust(0.8, [(0.04, np.array([0.0, 0.01**2]))]).weight, 1)
    0.1
    >>> round(trust(0.8, [(0.04, np.array([0.1, 0.01**2]))] * 3).shown, 1)
    0.5
    """
    tests = [test for test in tests if np.isfinite(test[1][1])]
    if not tests:
        return Trust(1.0, expected)
    real = np.exp(-((np.log(FACTORS) / SPREAD) ** 2) / 2)
    odds = np.append(MISLEADS, (1 - MISLEADS) * real / real.sum())
    for apparent, (size, variance) in tests:
        sizes = np.append(0, apparent / (expected * FACTORS))
        odds *= _density(size - sizes, variance + (UNEVEN * sizes) ** 2)
        odds /= odds.sum()
    factor = np.exp(np.average(np.log(FACTORS), weights=odds[1:] + TINY * real))
    return Trust(float(min(odds[1:].sum() / (1 - MISLEADS), 1)), float(expected * factor))


def _density(gaps: Floats, variance: Floats) -> Floats:
    return np.asarray(np.exp(-(gaps**2) / variance / 2) / np.sqrt(variance) + TINY**3)
