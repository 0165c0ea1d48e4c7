from datetime import date

import numpy as np
import pytest
from scipy.special import softmax

from hustings_models.counts import DAYS_KEPT, Scores
from hustings_models.shifts import switching
from hustings_models.shifts.posterior import Trust
from hustings_models.shifts.reading import read
from hustings_models.shifts.tracker import Tracker


class Crowd:
    """Daily log odds, which a test may change before they are scored. Day 0 is a Monday."""

    start = date(2026, 4, 6)

    def __init__(self, users=4000, parties=3, regions=4, days=36, sharpness=2.0):
        self.rng = np.random.default_rng(users)
        self.days, self.parties, self.regions = days, parties, regions
        self.party = np.arange(users) % parties
        self.region = self.rng.integers(-1, regions, users)
        self.active = self.rng.random((days, users)) < 0.6
        self.sharpness, self.weights = sharpness, np.ones(users)
        self.odds = self.rng.normal(0, sharpness**0.5, (days, users, parties))
        self.odds += sharpness * np.eye(parties)[self.party]

    def switch(self, day, fraction, among=True, to=1):
        """That fraction of party 0 goes over. Returns their share of everyone."""
        followers = np.flatnonzero((self.party == 0) & among)
        who = followers[: round(fraction * len(followers))]
        self.odds[day:, who, 0] -= self.sharpness
        self.odds[day:, who, to] += self.sharpness
        return len(who) / len(self.party)

    def scores(self, day, model=lambda day, odds: odds, among=True):
        window = []
        for past in range(max(day + 1 - DAYS_KEPT, 0), day + 1):
            who = np.flatnonzero(self.active[past] & among)
            confidences = softmax(model(day, self.odds[past, who]), axis=1)
            window.append(Scores(who.astype(np.uint64), self.region[who], confidences))
        return window

    def tally(self, day, **options):
        everyone = np.arange(len(self.party), dtype=np.uint64)
        unknown = np.full((len(everyone), self.parties), 1 / self.parties)
        earlier = Scores(everyone, self.region, unknown)
        return switching.tally(self.scores(day, **options), earlier, self.weights, self.regions + 1)

    def readings(self, **options):
        placebos = None
        for day in range(self.days):
            reading, placebos = read(self.tally(day, **options), placebos, 1.0)
            yield reading

    def shifts(self, **options):
        """Each with the day on which it was found. The last day's tracker is kept."""
        self.tracker, found = Tracker(), []
        for day, reading in enumerate(self.readings(**options)):
            witnesses = {"posts": (reading, Trust(1, 1))}
            self.tracker, shifts = self.tracker.then(day, witnesses, 0.05 / self.days)
            found += [(day, shift) for shift in shifts]
        return found


@pytest.fixture
def crowd():
    return Crowd
