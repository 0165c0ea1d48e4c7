"""The chance of coming first, by simulating elections whose regional errors are correlated."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from hustings_models.arrays import Floats
from hustings_models.election import INTERVAL, Election
from hustings_models.polls.average import Opinion
from hustings_models.polls.shares import TINY

DRAWS = 2000
NUMBERS = 400_000
"""Fewer elections are drawn where there are very many regions and parties."""


@dataclass(frozen=True)
class Chances:
    """By parties."""

    first: Floats
    seats: Floats
    low: Floats
    high: Floats


def chances(opinion: Opinion, election: Election, winner_takes_all: bool) -> Chances:
    """First in seats if a region's winner takes them all, and otherwise first in votes."""
    if not (winner_takes_all and election.seats.any()):
        votes = _draw(opinion.share[-1:], opinion.own[-1:], opinion.common[-1:])[:, 0]
        return Chances(_first(votes).mean(1), *np.full((3, election.parties), np.nan))
    votes = _draw(opinion.share[:-1], opinion.own[:-1], opinion.common[:-1])
    seats = election.seats @ _first(np.where(election.stands.T[..., None], votes, -np.inf))
    low, high = np.quantile(seats, [(1 - INTERVAL) / 2, (1 + INTERVAL) / 2], 1, method="nearest")
    return Chances(_first(seats).mean(1), seats.mean(1), low, high)


def _draw(share: Floats, own: Floats, common: Floats) -> Floats:
    """Parties by regions by draws."""
    normal = _normal(*share.T.shape)
    # Sharing out the total keeps the sum at 1, and leaves 1 - share of the variance.
    own, common = (
        np.sqrt(part / np.maximum(1 - share, TINY)).T[..., None] for part in (own, common)
    )
    errors = own * normal[:, :-1] + common * normal[:, -1:]
    return np.asarray(share.T[..., None] * (1 - errors.sum(0)) + errors)


@cache
def _normal(parties: int, regions: int) -> Floats:
    """The same draws every day, so that chances move only when the estimates do."""
    draws = int(np.clip(NUMBERS // (parties * regions), 200, DRAWS))
    half = np.random.default_rng(0).normal(size=(parties, regions + 1, draws // 2))
    return np.concatenate([half, -half], axis=2)


def _first(totals: Floats) -> Floats:
    """1 for the party that comes first, shared out in a tie."""
    best = totals == totals.max(0)
    return np.asarray(best / best.sum(0))
