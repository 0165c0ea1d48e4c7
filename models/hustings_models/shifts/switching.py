"""Each person's likelihood of having switched party, as sums that add over shards.

A person's other days give the chance p(a) that they were with party a, and a block of days gives
the likelihood L(b) of each party b. If a fraction f of a's people went to b as the block began,
the likelihood of the block grows by the factor 1 + f r, where

    r = p(a) (L(b) - L(a)) / (the sum of p L over the parties).

News moves everybody a little, and gives small r. A change of mind gives a few people a large r.
A histogram of r is all that it takes to fit f. It is made for the last 1 to 7 days and, as a
placebo, for as many days before them.
"""

from collections.abc import Sequence

import numpy as np

from hustings_models.arrays import Floats, Mask, Tally
from hustings_models.counts import DAYS_KEPT, Scores, sum_by
from hustings_models.polls.shares import softmax

LAGS = DAYS_KEPT // 2
STRAY = 0.01
"""The chance that a day says nothing of its author, so that no one day is proof."""
CHURN = 0.005
"""The chance of having chosen afresh anyway, which bounds r."""
KNOWN = 1.1
"""A person counts for a party whose chance is this many times an even one. So newcomers, who may
lean any way, do not pass for converts."""
BINS, BINS_BELOW, BINS_A_DOUBLING = 18, 3, 1.5
"""Of 1 + r, on a log scale."""
REGIONAL_CHURN = 0.03
"""Regions have too few people for histograms. Theirs is a score test, at this f for every pair."""


def tally(days: Sequence[Scores], earlier: Scores, places: int) -> Tally:
    """`earlier` is what was known of everyone before the first of the `days`. `places` is the
    number of regions, and one more for those without."""
    found = [np.searchsorted(earlier.users, day.users) for day in days]
    is_seen = np.zeros(len(earlier.users), bool)
    is_seen[np.concatenate(found)] = True
    earlier = Scores(*(part[is_seen] for part in vars(earlier).values()))
    (people, parties), row_of = earlier.confidences.shape, is_seen.cumsum() - 1
    evidence = np.zeros((DAYS_KEPT + 1, people, parties), np.float32)
    active = np.zeros((DAYS_KEPT + 1, people), np.int8)
    for back, day in enumerate(reversed(days), 1):
        rows = row_of[found[-back]]
        evidence[back, rows], active[back, rows] = _log_likelihood(day.confidences), 1
    heads = active[1:].sum(1, dtype=float)
    for back in range(DAYS_KEPT):  # several times faster than cumsum along this axis
        evidence[back + 1] += evidence[back]
        active[back + 1] += active[back]
    whole = evidence[-1] + _log_likelihood(earlier.confidences)

    ratios = np.zeros((LAGS, 2, 2, parties, parties, BINS))
    margins = np.zeros((LAGS, 2, parties, parties + 1))
    moves, clarity = np.zeros((LAGS, places, parties + 2)), np.zeros((LAGS, 2))
    for lag in range(1, LAGS + 1):
        moved = np.zeros((people, parties + 2))
        before = softmax(whole - evidence[2 * lag]) > KNOWN / parties
        for is_placebo, (start, end) in enumerate([(0, lag), (lag, 2 * lag)]):
            rows = np.flatnonzero(active[end] > active[start])
            block = evidence[end].take(rows, 0) - evidence[start].take(rows, 0)
            prior = softmax(whole.take(rows, 0) - block)
            is_known = (prior > KNOWN / parties).any(1)
            rows, block, prior = rows[is_known], block[is_known], prior[is_known]
            origins, likelihood = prior > KNOWN / parties, softmax(block)
            ratios[lag - 1, is_placebo] = _histogram(origins, prior, likelihood)
            logs = np.column_stack([block, np.ones(len(rows))])
            margins[lag - 1, is_placebo] = before[rows].T.astype(float) @ logs
            net, seen = _expected_moves(prior, likelihood)
            moved[rows, :parties] += -net if is_placebo else net
            moved[rows, -1] += 0.5
            clarity[lag - 1] += is_placebo * seen
        moved[:, -2] = np.einsum("np,np->n", moved[:, :parties], moved[:, :parties])
        moves[lag - 1] = sum_by(moved, earlier.regions, places)
    sides = softmax(whole).astype(float)
    return {
        "ratios": ratios,
        "margins": margins,
        "moves": moves,
        "clarity": clarity,
        "heads": heads,
        "sides": (sides.max(1, initial=0) - 1 / parties) @ sides,
    }


def _log_likelihood(confidences: Floats) -> Floats:
    odds = (1 - STRAY) * confidences.shape[1] * confidences + STRAY
    return np.asarray(np.log(odds.astype(np.float32)))


def _relative(prior: Floats, likelihood: Floats, churn: float) -> Floats:
    """`churn` is the chance of having gone to each party."""
    chances = (1 - prior.shape[1] * churn) * prior + churn
    return np.asarray(likelihood / (chances * likelihood).sum(1, keepdims=True))


def _histogram(origins: Mask, prior: Floats, likelihood: Floats) -> Floats:
    """By origin, destination and bin: how many people, and the sum of their r."""
    parties = prior.shape[1]
    relative = _relative(prior, likelihood, CHURN / parties)
    person, origin = np.nonzero(origins)
    ratios = relative[person] - relative[person, origin, None]
    ratios *= prior[person, origin, None]
    bins = BINS_BELOW + BINS_A_DOUBLING * np.log2(np.maximum(1 + ratios, 1e-3))
    cells = (origin[:, None] * parties + np.arange(parties)) * BINS
    cells += bins.clip(0, BINS - 1).astype(int)
    sums = [np.bincount(cells.ravel(), by, parties**2 * BINS) for by in (None, ratios.ravel())]
    return np.reshape(sums, (2, parties, parties, BINS))


def _expected_moves(prior: Floats, likelihood: Floats) -> tuple[Floats, Floats]:
    """How the block changes each person's expected net move to each party. With it, for how many
    of them a real move would be seen, in two ways that both err low: by how far the expected moves
    fall if nobody moved, and by the Fisher information."""
    parties = prior.shape[1]
    churn = REGIONAL_CHURN / max(1, REGIONAL_CHURN * 2 * parties)
    relative = _relative(prior, likelihood, churn)
    total = relative.sum(1)
    net = churn * (relative - 1 - prior * (total - parties)[:, None])
    fallen = 1 - (total - (prior * relative).sum(1)) / (parties - 1)
    information = (net**2).sum(dtype=float) / (2 * churn * (parties - 1))
    return net, np.array([fallen.sum(dtype=float), information])
