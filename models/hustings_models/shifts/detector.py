"""Watch a whole campaign on one budget of false alarms.

As in Shin, Ramdas and Rinaldo's "E-detectors", each day starts a new bet that a shift began on it.
Where nothing changes, a fair bet reaches `1 / p` with a chance of at most `p` however long it is
watched. So each day, place and pair of parties can be given a part of the campaign's budget.
"""

from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np

from hustings_models.arrays import Ints, Tally
from hustings_models.shifts import defection, level, likeness, switching
from hustings_models.shifts.series import Series
from hustings_models.shifts.sides import Sides
from hustings_models.shifts.switching import Habit
from hustings_models.shifts.trial import Shift, Trial
from hustings_models.shifts.window import Window

NATIONAL_PART, REGIONAL_PART, EARLY_PART = 0.7, 0.2, 0.1


def tally(window: Window, regions: int) -> Tally:
    sides = Sides.of(window)
    scores = level.tally(window, regions) | likeness.tally(window)
    return scores | switching.tally(sides) | defection.tally(sides)


@dataclass(frozen=True)
class Detector:
    habit: Habit
    alerted: Ints
    """For each region, then the nation: the ordinal of the day of its last alert."""
    chain: Series | None = None
    """The nation's levels, from further back than one window reaches."""

    @classmethod
    def blank(cls, regions: int, parties: int) -> Self:
        return cls(Habit.blank(parties), np.zeros(regions + 1, np.int64))

    def seal(self, tally: Tally, day: date, budget: float) -> tuple["Detector", list[Shift]]:
        """The day's shifts. `budget` is its part of the campaign's chance of a false alarm."""
        trial, shifts = Trial(tally, day, self.habit, self.alerted, self.chain), []
        if budget:
            shift = trial.national(NATIONAL_PART * budget)
            shifts = [trial.localised(shift)] if shift else trial.regional(REGIONAL_PART * budget)
        alerted = self.alerted.copy()
        alerted[[shift.region for shift in shifts]] = day.toordinal()
        habit = self.habit if trial.recent.any() else self.habit.then(tally)
        return Detector(habit, alerted, trial.chain), shifts

    def early(self, tally: Tally, day: date, budget: float) -> Shift | None:
        """A national shift that began on the open day. `budget` is this look's part."""
        trial = Trial(tally, day, self.habit, self.alerted, self.chain)
        return trial.national(EARLY_PART * budget, lags=1)
