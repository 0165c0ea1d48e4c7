"""The last days' scores, side by side for the same people."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hustings_models.arrays import Floats, Ints, Mask, Users
from hustings_models.counts import DAYS_KEPT, NO_REGION, Scores

LAGS = (1, 2, 3, 5, 7, 10)
"""Each test compares this many latest days ("after") with the rest of the window ("before")."""


@dataclass(frozen=True)
class Window:
    """`DAYS_KEPT` days, oldest first, of people who are sorted by region with `NO_REGION` last."""

    users: Users
    regions: Ints
    active: Mask
    """Days by people."""
    scores: Floats
    """Days by parties by people; 0 on a day without activity."""

    @classmethod
    def of(cls, days: Sequence[Scores], parties: int) -> Self:
        """Line up the days. Someone who has moved counts in their latest region throughout."""
        everyone = np.concatenate([np.empty(0, np.uint64), *(day.users for day in days)])
        users, columns = np.unique(everyone, return_inverse=True)
        by_day = np.split(columns, np.cumsum([len(day.users) for day in days], dtype=int))
        regions = np.full(len(users), NO_REGION, np.int16)
        for day, column in zip(days, by_day, strict=False):
            placed = day.regions != NO_REGION
            regions[column[placed]] = day.regions[placed]
        order = np.argsort(regions.view(np.uint16), kind="stable")
        position = np.empty_like(order)
        position[order] = np.arange(len(order))
        active = np.zeros((DAYS_KEPT, len(users)), bool)
        scores = np.zeros((DAYS_KEPT, parties, len(users)), np.float32)
        for row, day, column in zip(range(-len(days), 0), days, by_day, strict=False):
            active[row, position[column]] = True
            scores[row][:, position[column]] = day.confidences.T
        return cls(users[order], regions[order], active, scores)

    def by_region(self, regions: int) -> list[slice]:
        """The people of each region, then those who have none."""
        edges = np.searchsorted(self.regions.astype(np.uint16), np.arange(regions + 1)).tolist()
        return [slice(*ends) for ends in zip(edges, [*edges[1:], None], strict=True)]


def split(days: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The sums over the first axis before and after each of `LAGS`.

    >>> before, after = split(np.arange(15.0))
    >>> before.tolist(), after.tolist()
    ([91.0, 78.0, 66.0, 45.0, 28.0, 10.0], [14.0, 27.0, 39.0, 60.0, 77.0, 95.0])
    """
    after = np.empty((len(LAGS), *days.shape[1:]), days.dtype)
    total = np.zeros_like(days[0])
    # Adding day by day gives each person the same bits whoever else is in the shard.
    for lag, day in enumerate(days[::-1], 1):
        total += day
        if lag in LAGS:
            after[LAGS.index(lag)] = total
    return total - after, after
