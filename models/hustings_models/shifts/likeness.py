"""Was an earlier day's model enough like today's for its rates of switching to be a guide?

A model is known by how it scores the days that have settled: each party's mean score, and how much
one person's score for it jitters from one day to the next.
"""

import numpy as np

from hustings_models.arrays import Floats, Mask, Tally
from hustings_models.shifts.window import Window

SETTLED = 3
"""So many of the latest days are left out, since a shift may have begun on them."""
TOLERANCE, CHANCE = 0.1, 8.0
"""As a log ratio: a fixed part, and a part to be divided by the root of the number of scores."""


def tally(window: Window) -> Tally:
    days, active = window.scores[:-SETTLED], window.active[:-SETTLED]
    running = active[1:] & active[:-1]
    moves, means = np.zeros_like(days[0]), np.zeros_like(days[0])
    for today, yesterday, both in zip(days[1:], days, running.astype(days.dtype), strict=False):
        moves += (today - yesterday) ** 2 * both
        means += today * both
    return {
        "traits": np.array([means.sum(1, dtype=float), moves.sum(1, dtype=float)]),
        "pairs": np.array([np.count_nonzero(running)], float),
    }


def traits(tally: Tally) -> Floats:
    """The logs of the means, and of the jitters, by party."""
    return np.log(tally["traits"] / max(tally["pairs"][0], 1) + 1e-6)


def alike(earlier: Floats, tally: Tally) -> Mask:
    """For each earlier day's traits. One that jittered more overstates the rates, which is safe."""
    tolerance = TOLERANCE + CHANCE / np.sqrt(max(tally["pairs"][0], 1))
    means, jitters = np.moveaxis(traits(tally) - earlier, 1, 0)
    return np.asarray((np.maximum(abs(means), jitters) < tolerance).all(1))
