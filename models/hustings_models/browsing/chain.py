"""A chained index of support: each day's panelists against their own earlier days.

Who happens to be online, and what each of them always reads, cancel out. So does a new model,
because both sides of every comparison are scored by the same one. Weekdays and weekends make
a chain each.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hustings_models.arrays import Floats, Mask, Tally
from hustings_models.browsing.daily import in_context
from hustings_models.browsing.turnover import LAGS, meet, with_nation
from hustings_models.counts import Scores
from hustings_models.polls.shares import TINY

DAYS_CHAINED = 120


def tally(
    scores: Sequence[Scores], weekends: Mask, histories: Floats, weights: Floats, rows: int
) -> Tally:
    """`weekends` goes with `scores`. `histories` (confidences from all their days) and `weights`
    go with the last day's panelists."""
    today = scores[-1]
    seen = np.zeros((LAGS, len(weights)))
    before = np.zeros(today.confidences.shape[::-1])
    for lag, other in enumerate(reversed(scores[:-1])):
        if weekends[-2 - lag] != weekends[-1]:
            continue
        here, there = meet(today.users, other.users)
        seen[lag, here] = 1
        before[:, here] += in_context(other.confidences[there], histories[here]).T
    days = seen.sum(0)
    changes = in_context(today.confidences, histories) - (before / np.maximum(days, 1)).T
    steadiness = days / (days + 1)  # a change from one earlier day is twice as noisy
    trust = weights * steadiness
    return {
        "change": with_nation(trust[:, None] * changes, today.regions, rows),
        "compared": with_nation(np.sign(trust), today.regions, rows),
        "lags": with_nation((seen * (weights / (days + 1))).T, today.regions, rows),
        "trust squared": with_nation(trust * weights, today.regions, rows),
        # Unweighted, or one heavy panelist's quiet day would pass for everybody's.
        "scatter": steadiness @ changes**2,
        "steadiness": steadiness.sum(keepdims=True),
    }


@dataclass(frozen=True)
class Chain:
    """The latest days, by regions and then everybody."""

    index: Floats
    """By parties: the change in share since the chain began."""
    people: Floats
    """The effective number of panelists behind each link; 0 where there is none."""
    scatter: Floats
    """Days by parties: the variance of one panelist's link."""
    weekends: Mask

    @staticmethod
    def empty(rows: int, parties: int) -> "Chain":
        index = np.zeros((0, rows, parties))
        return Chain(index, np.zeros((0, rows)), np.zeros((0, parties)), np.zeros(0, bool))

    def then(self, sums: Tally, weekend: bool, gain: float) -> "Chain":
        """One day longer. `gain` turns a change in confidence into a change in share."""
        earlier, alike = self.index[::-1][:LAGS], self.weekends == weekend
        trust, squared = sums["lags"].sum(1), np.maximum(sums["trust squared"], TINY)
        base = np.einsum("rl,lrp->rp", sums["lags"][:, : len(earlier)], earlier)
        index = (base + gain * sums["change"]) / np.maximum(trust, TINY)[:, None]
        if alike.any():
            index = np.where(trust[:, None] > 0, index, self.index[alike][-1])
        people = trust**2 / squared * (gain > 0)
        if not self.people[alike].any():  # the day that the others are measured from
            people = np.where(people > 0, people, sums["users"])
        scatter = gain**2 * sums["scatter"] / np.maximum(sums["steadiness"], TINY)
        day = index, people, scatter, weekend
        whole = zip((self.index, self.people, self.scatter, self.weekends), day, strict=True)
        return Chain(
            *(np.concatenate([old, np.array([new])])[-DAYS_CHAINED:] for old, new in whole)
        )
