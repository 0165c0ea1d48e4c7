"""Who is online: head counts, and the Jaccard distances between daily sets of panelists."""

from collections.abc import Sequence

import numpy as np

from hustings_models.arrays import Floats, Ints, Tally, Users
from hustings_models.counts import DAYS_KEPT, Counts, sum_by

LAGS = DAYS_KEPT - 1


def with_nation(values: Floats, regions: Ints, rows: int) -> Floats:
    """Sums for each region, and then for everybody."""
    sums = sum_by(values, regions, rows)
    sums[-1] = sums.sum(0)
    return sums


def meet(today: Users, other: Users) -> tuple[Ints, Ints]:
    """Where those who are in both sorted lists stand in each."""
    if not len(other):
        return np.empty(0, int), np.empty(0, int)
    there = np.searchsorted(other, today)
    here = np.flatnonzero(other.take(there, mode="clip") == today)
    return here, there[here]


def tally(days: Sequence[Counts], rows: int) -> Tally:
    today = days[-1]
    both, sizes = np.zeros(LAGS), np.zeros(LAGS)
    for lag, other in enumerate(reversed(days[:-1])):
        both[lag], sizes[lag] = len(meet(today.users, other.users)[0]), len(other.users)
    users = with_nation(np.ones(len(today.users)), today.regions, rows)
    return {"users": users, "both": both, "earlier users": sizes}


def jaccard(sums: Tally) -> Floats:
    """The distance from today's panelists to those of yesterday, the day before, and so on.

    >>> sums = {"users": np.array([3]), "earlier users": np.array([3]), "both": np.array([2])}
    >>> jaccard(sums).tolist()  # 1 - 2 / 4
    [0.5]
    """
    either = sums["users"][-1] + sums["earlier users"] - sums["both"]
    return np.asarray(1 - sums["both"] / np.maximum(either, 1))
