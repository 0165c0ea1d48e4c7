"""The panel as one more poll of each region: of how it stands to the others, and no more.

This matters most where a region has many panelists and few polls, or none.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from hustings_models.arrays import Floats, Mask, Tally
from hustings_models.browsing.turnover import with_nation
from hustings_models.counts import Scores
from hustings_models.election import MIN_PEOPLE, Election
from hustings_models.polls.opinion import Opinion
from hustings_models.polls.shares import TINY, normalised, population_weights

QUIRKS = np.array([0.0, 0.01, 0.02, 0.04, 0.08, 0.16])
"""How far a region's panel may mislead beyond chance, through local tastes or recruitment."""
MIN_REGIONS = 4
SUMS = "panelists", "weight", "weight squared", "confidence", "confidence squared"


@dataclass(frozen=True)
class Panel:
    sums: Tally
    priors: Floats
    """The polls that the confidences started from."""


def tally(everyone: Scores, weights: Floats, rows: int) -> Tally:
    weighted = weights[:, None] * everyone.confidences
    columns = np.ones(len(weights)), weights, weights**2, weighted, weighted * everyone.confidences
    return {
        name: with_nation(values, everyone.regions, rows)
        for name, values in zip(SUMS, columns, strict=True)
    }


def corrected(now: Opinion, panel: Panel, lag: Floats, election: Election) -> Opinion:
    """The confidences come from whole histories, and `lag` is how far opinion stands today from
    its mean over those."""
    sums, priors = panel.sums, panel.priors
    seen: Mask = sums["panelists"][:-1] >= MIN_PEOPLE
    if seen.sum() < MIN_REGIONS:
        return now
    rows = np.flatnonzero(seen)
    weight = sums["weight"][rows, None] + TINY
    people = weight[:, 0] ** 2 / (sums["weight squared"][rows] + TINY) + TINY
    mean = sums["confidence"][rows] / weight
    spread = people @ (sums["confidence squared"][rows] / weight - mean**2).sum(1)
    variety = people @ (mean * (1 - mean)).sum(1) + TINY
    # Confidences show this part of a difference between a region and its prior.
    clarity = spread / variety
    surprise = mean - priors[rows] - clarity * (now.share - lag - priors)[rows]

    poll_variance = now.own[rows].sum(1)
    chance = spread / people.sum() / people
    noise = chance + QUIRKS[:, None] ** 2 * 4 * variety / people.sum()
    precision = 1 / (clarity**2 * poll_variance + noise + TINY)
    surprises = surprise - (precision @ surprise / precision.sum(1, keepdims=True))[:, None]
    misfit = (precision * (surprises**2).sum(2) - np.log(precision)).sum(1)
    odds = softmax(-(election.parties - 1) * (misfit + np.log(precision.sum(1))) / 2)
    trust = odds[:, None] * clarity * poll_variance * precision

    share, own = now.share.copy(), now.own.copy()
    moved = share[rows] + np.einsum("qr,qrp->rp", trust, surprises)
    share[rows] = normalised(moved, election.stands[rows])
    own[rows] *= 1 - clarity * trust.sum(0)[:, None]
    share[-1] = population_weights(election) @ share[:-1]
    unknown = None if now.unknown is None else now.unknown & np.append(~seen, False)
    return replace(now, share=share, own=own, unknown=unknown)
