"""The switching test: do more people than usual plainly back one party before and another after?

News moves everyone a little. A change of mind moves a few people all the way, and so multiplies
the small number who contradict their own past with conviction.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import gammaln

from hustings_models.arrays import Floats, Ints, Tally
from hustings_models.shifts.window import LAGS, Window, split

DOUBT = 0.02
"""Added to a score before its log is taken, so that one overconfident day settles nothing."""
GRADES, GRADES_PER_DOUBLING, WEAKEST = 32, 3, 2.0**-6
"""Conviction, in log odds, is counted in grades of equal ratio."""
SUREST = np.array([0.5, 0.25, 0.1, 0.03])
"""Switching is counted among each of these surest parts of the people."""
DAYS_REMEMBERED = 30
FEWEST_DAYS_REMEMBERED = 3
STEADINESS = 10.0
"""The gamma shape of the rate from day to day: it may stray by a third without a cause."""


def tally(window: Window) -> Tally:
    """People by lag, grade of conviction, party before and party after."""
    parties = window.scores.shape[1]
    logs = np.log(window.scores * np.float32(1 / DOUBT) + np.float32(1))
    before, after = split(logs)
    (was, was_lead), (now, now_lead) = _favourites(before), _favourites(after)
    conviction = np.maximum(np.minimum(was_lead, now_lead), np.float32(WEAKEST))
    grades = np.ceil(np.log2(conviction / WEAKEST) * GRADES_PER_DOUBLING).astype(np.int32)
    cells = (np.minimum(grades, GRADES) * parties + was) * parties + now
    counts = [np.bincount(row, minlength=(GRADES + 1) * parties**2) for row in cells]
    shape = len(LAGS), GRADES + 1, parties, parties
    return {"switches": np.reshape(counts, shape)[:, 1:].astype(float)}


def _favourites(sums: Floats) -> tuple[Ints, Floats]:
    """The best party along the second axis, and its lead over the next."""
    best, second = sums[:, 0], np.zeros_like(sums[:, 0])
    party = np.zeros(best.shape, np.int8)
    for other in range(1, sums.shape[1]):
        party = np.maximum(party, (sums[:, other] > best) * np.int8(other))
        second = np.maximum(second, np.minimum(best, sums[:, other]))
        best = np.maximum(best, sums[:, other])
    return party, best - second


@dataclass(frozen=True)
class Habit:
    """How people switched on recent days, oldest first."""

    cuts: Floats
    """Days by lags by `SUREST`: the grade above which those people lay."""
    counts: Floats
    """The same, by party before and party after."""

    @classmethod
    def blank(cls, parties: int) -> Self:
        shape = 0, len(LAGS), len(SUREST)
        return cls(np.zeros(shape), np.zeros((*shape, parties, parties)))

    def then(self, switches: Floats) -> "Habit":
        cuts = _cuts(switches)
        return Habit(
            np.concatenate([self.cuts, [cuts]])[-DAYS_REMEMBERED:],
            np.concatenate([self.counts, [_above(switches, cuts)]])[-DAYS_REMEMBERED:],
        )

    def evidence(self, switches: Floats) -> Floats:
        """The log Bayes factor of a spike, by lag, party left and party joined."""
        parties = switches.shape[-1]
        evidence = np.zeros((len(LAGS), parties, parties))
        for row, (lag, cuts) in enumerate(zip(LAGS, _cuts(switches), strict=True)):
            past = self.counts[: max(len(self.counts) - lag + 1, 0), row]
            days = np.flatnonzero(past.any((1, 2, 3)))
            if len(days) >= FEWEST_DAYS_REMEMBERED:
                # A sharper model raises today's cuts and a quiet day lowers them. Under the higher
                # of today's and the usual, neither looks like switching.
                cuts = np.maximum(cuts, self.cuts[days, row].mean(0))
                counts = _above(switches[row, None], cuts[None])[0]
                # Windows overlap, so the same person is counted on several days running.
                by_part = _spike(counts, past.sum(0) / min(np.sqrt(lag), len(days)))
                evidence[row] = np.logaddexp.reduce(by_part) - np.log(len(SUREST))
        return evidence


def _cuts(switches: Floats) -> Floats:
    surer = np.pad(switches.sum((2, 3))[:, ::-1].cumsum(1), ((0, 0), (1, 0)))
    return np.array([np.interp(SUREST * row[-1], row, np.arange(GRADES, -1, -1)) for row in surer])


def _above(switches: Floats, cuts: Floats) -> Floats:
    """The people above each cut. A grade that a cut divides counts in proportion."""
    parts = np.clip(np.arange(1, GRADES + 1) - cuts[..., None], 0, 1)
    return np.asarray(np.einsum("ksg,kgab->ksab", parts, switches))


def _spike(counts: Floats, past: Floats) -> Floats:
    """Compare the counts with a rate like the past's, and with one several times as high."""
    parties = counts.shape[-1]
    moved = past.sum((1, 2)) - past.trace(axis1=1, axis2=2)
    any_pair = ((moved + 1) / (past.sum((1, 2)) + 2) / (parties - 1))[:, None, None]
    # Each pair's own record is shrunk to that of all pairs, which counts as one switcher.
    rates = (past + 1) / (past.sum(2, keepdims=True) + 1 / any_pair)
    expected = rates * counts.sum(2, keepdims=True) + 1e-9
    # News that pushes people one way also holds back those who would have strayed the other.
    expected *= np.maximum((expected + 2) / (counts + 2), 1).swapaxes(1, 2)
    counts = np.maximum(counts, expected * (expected > 1))  # a lull is no spike
    usual = _negative_binomial(counts, expected, 1 / (1 / (past + 1) + 1 / STEADINESS))
    return _negative_binomial(counts, 4 * expected + 3, np.array(2.0)) - usual


def _negative_binomial(counts: Floats, mean: Floats, shape: Floats) -> Floats:
    """The log probability, without the factorial that every hypothesis shares."""
    ways = gammaln(counts + shape) - gammaln(shape)
    return np.asarray(ways - shape * np.log1p(mean / shape) - counts * np.log1p(shape / mean))
