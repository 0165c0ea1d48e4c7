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

from hustings_models.arrays import Floats, Ints, Mask, Tally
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


def tally(days: Sequence[Scores], earlier: Scores, weights: Floats, places: int) -> Tally:
    """`earlier` is what was known of everyone before the first of the `days`, and the `weights` go
    with it. `places` is the number of regions, and one more for those without."""
    seen, evidence, active = _running_sums(days, earlier)
    whole = evidence[-1] + _log_likelihood(earlier.confidences[seen])
    weights, regions, parties = weights[seen], earlier.regions[seen], whole.shape[1]

    ratios = np.zeros((LAGS, 2, 2, parties, parties, BINS))
    margins = np.zeros((LAGS, 2, parties, parties + 1))
    moves, clarity = np.zeros((LAGS, places, parties + 3)), np.zeros((LAGS, 2))
    for lag in range(1, LAGS + 1):
        moved, blocks = np.zeros(whole.shape), np.zeros(len(whole))
        before = softmax(whole - evidence[2 * lag]) > KNOWN / parties
        for is_placebo, (start, end) in enumerate([(0, lag), (lag, 2 * lag)]):
            rows = np.flatnonzero(active[end] > active[start])
            block = evidence[end].take(rows, 0) - evidence[start].take(rows, 0)
            prior = softmax(whole.take(rows, 0) - block)
            is_known = (prior > KNOWN / parties).any(1)
            rows, block, prior = rows[is_known], block[is_known], prior[is_known]
            likelihood, own = softmax(block), weights[rows]
            ratios[lag - 1, is_placebo] = _histogram(prior, likelihood, own)
            logs = np.column_stack([block, np.ones(len(rows))])
            margins[lag - 1, is_placebo] = before[rows].T.astype(float) @ logs
            net, shown = _expected_moves(prior, likelihood)
            moved[rows] += (1 - 2 * is_placebo) * own[:, None] * net
            blocks[rows] += 0.5
            clarity[lag - 1] += is_placebo * own @ shown
        columns = moved, np.einsum("np,np->n", moved, moved), blocks * weights, blocks > 0
        moves[lag - 1] = sum_by(np.column_stack(columns), regions, places)
    sides = softmax(whole).astype(float)
    return {
        "ratios": ratios,
        "margins": margins,
        "moves": moves,
        "clarity": clarity,
        "heads": np.diff(active.sum(1, dtype=float)),
        "sides": (weights * (sides.max(1, initial=0) - 1 / parties)) @ sides,
        "weights": np.array([weights.sum(), weights @ weights]),
    }


def _running_sums(days: Sequence[Scores], everyone: Scores) -> tuple[Mask, Floats, Ints]:
    """Who is in any of the days. For those, over the last 0, 1, 2 and more days: the sum of their
    log likelihoods, and the number of days on which they were active."""
    found = [np.searchsorted(everyone.users, day.users) for day in days]
    seen = np.zeros(len(everyone.users), bool)
    seen[np.concatenate(found)] = True
    rows, parties = seen.cumsum() - 1, everyone.confidences.shape[1]
    evidence = np.zeros((DAYS_KEPT + 1, seen.sum(), parties), np.float32)
    active = np.zeros(evidence.shape[:2], np.int8)
    for back in range(1, DAYS_KEPT + 1):
        if back <= len(days):
            evidence[back, rows[found[-back]]] = _log_likelihood(days[-back].confidences)
            active[back, rows[found[-back]]] = 1
        evidence[back] += evidence[back - 1]
        active[back] += active[back - 1]
    return seen, evidence, active


def _log_likelihood(confidences: Floats) -> Floats:
    odds = (1 - STRAY) * confidences.shape[1] * confidences + STRAY
    return np.asarray(np.log(odds.astype(np.float32)))


def _relative(prior: Floats, likelihood: Floats, churn: float) -> Floats:
    """`churn` is the chance of having gone to each party."""
    chances = (1 - prior.shape[1] * churn) * prior + churn
    return np.asarray(likelihood / (chances * likelihood).sum(1, keepdims=True))


def _histogram(prior: Floats, likelihood: Floats, weights: Floats) -> Floats:
    """By origin, destination and bin: how many people, and the sum of their r."""
    parties = prior.shape[1]
    relative = _relative(prior, likelihood, CHURN / parties)
    person, origin = np.nonzero(prior > KNOWN / parties)
    ratios = relative[person] - relative[person, origin, None]
    ratios *= prior[person, origin, None]
    bins = BINS_BELOW + BINS_A_DOUBLING * np.log2(np.maximum(1 + ratios, 1e-3))
    cells = (origin[:, None] * parties + np.arange(parties)) * BINS
    cells += bins.clip(0, BINS - 1).astype(int)
    own = weights[person].repeat(parties)
    sums = [np.bincount(cells.ravel(), by, parties**2 * BINS) for by in (own, own * ratios.ravel())]
    return np.reshape(sums, (2, parties, parties, BINS))


def _expected_moves(prior: Floats, likelihood: Floats) -> tuple[Floats, Floats]:
    """How the block changes each person's expected net move to each party. With it, the part of a
    real move that would be seen, in two ways that both err low: by how far the expected moves
    fall if nobody moved, and by the Fisher information."""
    parties = prior.shape[1]
    churn = REGIONAL_CHURN / max(1, REGIONAL_CHURN * 2 * parties)
    relative = _relative(prior, likelihood, churn)
    total = relative.sum(1)
    net = churn * (relative - 1 - prior * (total - parties)[:, None])
    fallen = 1 - (total - (prior * relative).sum(1)) / (parties - 1)
    information = np.einsum("np,np->n", net, net) / (2 * churn * (parties - 1))
    return net, np.column_stack([fallen, information])
