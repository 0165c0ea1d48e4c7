"""How many people it takes to see a shift, by the real test on simulated daily scores.

People's activity is log-normal, and each event adds Gaussian evidence of their party. Crowds are
resampled from small groups, whose sums add up.
"""

from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cache
from math import comb

import numpy as np
from scipy.special import ndtri

from hustings_models.arrays import Floats, Ints, Mask, Tally
from hustings_models.counts import DAYS_KEPT, NO_REGION, Scores
from hustings_models.polls.shares import softmax
from hustings_models.shifts import switching
from hustings_models.shifts.posterior import REGIONAL_SIZE, Trust
from hustings_models.shifts.reading import MEMORY, Reading, read
from hustings_models.shifts.tracker import NATIONAL_PART, REGIONAL_PART, Tracker, passes

POWER = 0.8
GROUPS, GROUP, TRIALS = 400, 125, 20
MAX_PEOPLE = 4_000_000
EARLIER_DAYS = 14
SIMULATED_PARTIES = 12
"""Time and memory go with its square. Smaller parties' people are taken to show no side."""


@dataclass(frozen=True)
class Crowd:
    shares: Floats
    """By party. The shift is from the largest to the next."""
    events_a_day: float
    unevenness: float
    """The standard deviation of the log of people's activity."""
    information: float
    """The mean log likelihood ratio of one event, for one who shows a side."""
    showing: float
    """The part of the people who do."""


def needed(
    crowd: Crowd, shift: float, days: int, rate: float, regions: int
) -> tuple[int | None, int | None]:
    """In the nation, and in a region that shifts alone; None if no number will do. `rate` is a
    day's chance of a false alarm."""
    if (standing := len(crowd.shares)) > SIMULATED_PARTIES:
        largest = np.sort(crowd.shares)[-SIMULATED_PARTIES:]
        part = float(largest.sum())
        crowd, shift = (
            replace(crowd, shares=largest / part, showing=crowd.showing * part),
            shift / part,
        )
        rate *= comb(SIMULATED_PARTIES, 2) / comb(standing, 2)
    rng, lag = np.random.default_rng(0), min(days, switching.LAGS)
    groups = [_group(rng, crowd, shift, lag) for _ in range(GROUPS)]
    sums = {name: np.array([group[name] for group in groups]) for name in groups[0]}

    @cache
    def placebos(size: int) -> Floats:
        expected = {name: parts.mean(0) * size for name, parts in sums.items()}
        return read(expected, None, 1)[1] / (1 - MEMORY)

    def reading(size: int) -> Reading:
        times = rng.multinomial(size, np.full(GROUPS, 1 / GROUPS))
        tally = {name: np.tensordot(times, parts, 1) for name, parts in sums.items()}
        return read(tally, placebos(size), 1)[0]

    def is_seen(size: int) -> bool:
        trials = ({"": (reading(size), Trust(1, 1))} for _ in range(TRIALS))
        found = (Tracker().likeliest(0, witnesses)[0] for witnesses in trials)
        seen = sum(one is not None and passes(one, rate * NATIONAL_PART) for one in found)
        return seen >= POWER * TRIALS

    sizes = np.unique(np.geomspace(1, MAX_PEOPLE / GROUP, 58).round().astype(int)).tolist()
    at = bisect_left(sizes, True, key=is_seen)
    nation = sizes[at] * GROUP if at < len(sizes) else None

    parties = len(crowd.shares)
    odds = np.log(max(regions, 1) * parties * (parties - 1) / 2 / (rate * REGIONAL_PART))
    for size in sizes:
        precision = reading(size).precision[lag - 1, -1]
        bar = np.sqrt(2 * odds + np.log1p(precision * REGIONAL_SIZE**2)) + ndtri(POWER)
        if shift * np.sqrt(precision) >= bar:
            return nation, size * GROUP
    return nation, None


def _group(rng: np.random.Generator, crowd: Crowd, shift: float, lag: int) -> Tally:
    parties, users = len(crowd.shares), np.arange(GROUP, dtype=np.uint64)
    gainer, loser = np.argsort(crowd.shares, kind="stable")[-2:]
    before = rng.choice(parties, GROUP, p=crowd.shares)
    leaves = (before == loser) & (rng.random(GROUP) < shift / crowd.shares[loser])
    spread = crowd.unevenness
    rates = crowd.events_a_day * rng.lognormal(-(spread**2) / 2, spread, GROUP)
    rates *= rng.random(GROUP) < crowd.showing

    def scores(party: Ints, days: int) -> tuple[Scores, Mask]:
        events = rng.poisson(days * rates)
        information = crowd.information * events[:, None]
        logs = rng.normal(information * np.eye(parties)[party], np.sqrt(information))
        return Scores(users, np.full(GROUP, NO_REGION), softmax(logs)), events > 0

    after = np.where(leaves, gainer, before)
    days = (scores(before if back >= lag else after, 1) for back in reversed(range(DAYS_KEPT)))
    active = [day.without(users[~some]) for day, some in days]
    return switching.tally(active, scores(before, EARLIER_DAYS)[0], np.ones(GROUP), 1)
