"""The state-space model of opinion, written as independent effects and the loadings on them.

    opinion = last result + national walk + trends + regional level + regional walk
    poll = opinion(its region, the middle of its fieldwork) + house effect + biases + noise

A walk is its first level and its increments between knots. Knots are a day apart in the recent
past and further apart before, so the size of the model hardly grows with the campaign.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from hustings_models.arrays import Floats, Ints, Mask
from hustings_models.polls.mixed_model import Design
from hustings_models.polls.shares import TINY

NATIONAL_KNOTS = np.unique(np.append(np.arange(14.0), (14 * 1.15 ** np.arange(60)).round()))
REGIONAL_KNOTS = np.append(0, 7 * 2.0 ** np.arange(14))
"""Ages in days. Both reach back over a century."""


class Part(IntEnum):
    """The variance components. Each but the first is named after its setting."""

    FLAT = 0
    NATIONAL_DRIFT = 1
    REGIONAL_DRIFT = 2
    HOUSE = 3
    SWING = 4
    SPREAD = 5
    REGIONAL_ERROR = 6
    LEVEL_ERROR = 7
    AXIS_ERROR = 8
    AXIS_SWING = 9


FIXED = Part.FLAT, Part.LEVEL_ERROR, Part.AXIS_SWING, Part.AXIS_ERROR
"""The first global effects, which do not change with time. Trends and increments follow."""


@dataclass(frozen=True)
class Layout:
    """Which effects there are. A region has a level, its polls' error, and its increments."""

    newest: float
    oldest: float
    """The ages of the observations."""
    houses: int
    axis: Floats
    """Each region's place on the main axis of the last election; zeros without one."""
    trend_days: Floats
    """Trends end at the newest observation. To carry them further did worse on real elections."""
    trend: float

    def opinion(self, region: Ints, age: Floats) -> Design:
        """The rows that give opinion in these regions, so many days ago."""
        return self._rows(region, age, np.full(len(age), -1), 0)

    def polls(self, region: Ints, age: Floats, house: Ints) -> Design:
        return self._rows(region, age, house, 1)

    def parts(self, has_previous: Mask, polled: bool) -> Ints:
        """Each effect's variance component, for a party that has a last result in these regions."""
        national, regional = map(len, self._spans)
        local = np.tile(
            [Part.SPREAD, Part.REGIONAL_ERROR, *[Part.REGIONAL_DRIFT] * regional],
            (len(self.axis), 1),
        )
        local[has_previous, 0] = Part.SWING
        drifts = [Part.NATIONAL_DRIFT] * (len(self.trend_days) + national)
        # A party that no poll lists is held near its last result.
        first = Part.FLAT if polled else Part.SWING
        return np.append([first, *FIXED[1:], *drifts, *[Part.HOUSE] * self.houses], local)

    @cached_property
    def multiples(self) -> Floats:
        """Of its part's variance that each effect has: an increment's length in days, or 1."""
        national, regional = self._spans
        local = np.tile([1, 1, *regional], len(self.axis))
        trends = self.trend**2 * self.trend_days + TINY
        return np.concatenate([np.ones(len(FIXED)), trends, national, np.ones(self.houses), local])

    @cached_property
    def increments(self) -> Mask:
        """Which effects are increments of a walk."""
        national, regional = map(len, self._spans)
        common = np.repeat(
            [False, True, False], [len(FIXED) + len(self.trend_days), national, self.houses]
        )
        return np.append(common, np.tile(np.arange(2 + regional) >= 2, len(self.axis)))

    @property
    def _spans(self) -> list[Floats]:
        return [np.diff(self._knots(knots)) for knots in (NATIONAL_KNOTS, REGIONAL_KNOTS)]

    def _rows(self, region: Ints, age: Floats, house: Ints, polled: int) -> Design:
        ones, regional = np.ones(len(age)), region >= 0
        level = (regional - 0.5) * (0 < regional.sum() < len(age))
        axis = np.append(self.axis, 0)[region]
        trends = np.clip(1 - (age[:, None] - self.newest) / self.trend_days, 0, 1)
        walk = self._walk(NATIONAL_KNOTS, age)
        common = [ones, polled * level, axis, polled * axis, trends, walk]
        local = [ones, polled * ones, self._walk(REGIONAL_KNOTS, age)]
        return Design(
            np.column_stack(common),
            house,
            self.houses,
            np.column_stack(local),
            region,
            len(self.axis),
        )

    def _walk(self, knots: Floats, age: Floats) -> Floats:
        """How much of each increment had happened by then."""
        knots = self._knots(knots)
        return np.clip((knots[1:] - age[:, None]) / np.diff(knots), 0, 1)

    def _knots(self, knots: Floats) -> Floats:
        return np.append(knots[knots < self.oldest], self.oldest)
