"""Which side each person was on before and after each lag, and how plainly."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hustings_models.arrays import Floats, Ints
from hustings_models.shifts.window import Window, split

DOUBT = 0.02
"""Added to a score before its log is taken, so that one overconfident day settles nothing."""


@dataclass(frozen=True)
class Sides:
    before: Floats
    after: Floats
    """Lags by parties by people: the log scores, summed over the days."""
    was: Ints
    now: Ints
    conviction: Floats
    """Lags by people: the best party's lead over the next, before or after, whichever is less."""

    @classmethod
    def of(cls, window: Window) -> Self:
        before, after = split(np.log(window.scores * np.float32(1 / DOUBT) + np.float32(1)))
        (was, was_lead), (now, now_lead) = _favourites(before), _favourites(after)
        return cls(before, after, was, now, np.minimum(was_lead, now_lead))


def _favourites(sums: Floats) -> tuple[Ints, Floats]:
    # With few parties and many people, this loop is several times as fast as argmax.
    best, second = sums[:, 0], np.zeros_like(sums[:, 0])
    party = np.zeros(best.shape, np.int8)
    for other in range(1, sums.shape[1]):
        party = np.maximum(party, (sums[:, other] > best) * np.int8(other))
        second = np.maximum(second, np.minimum(best, sums[:, other]))
        best = np.maximum(best, sums[:, other])
    return party, best - second
