from datetime import date, timedelta

import numpy as np
import pytest
from hustings_models.shifts.window import Window
from scipy.special import softmax

from hustings_models.counts import DAYS_KEPT, Scores
from hustings_models.shifts import detector


class Crowd:
    """Daily log odds, which a test may change before they are scored. Day 0 is a Monday."""

    start = date(2026, 4, 6)

    def __init__(self, users=4000, parties=3, regions=4, days=36, sharpness=2.0):
        self.rng = np.random.default_rng(users)
        self.days, self.parties, self.regions = days, parties, regions
        self.party = np.arange(users) % parties
        self.region = self.rng.integers(-1, regions, users)
        self.active = self.rng.random((days, users)) < 0.6
        self.sharpness = sharpness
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
        return detector.tally(Window.of(self.scores(day, **options), self.parties), self.regions)

    def shifts(self, **options):
        watch, found = detector.Detector.blank(self.regions, self.parties), []
        for day in range(self.days):
            tally = self.tally(day, **options)
            watch, shifts = watch.seal(tally, self.start + timedelta(day), 0.05 / self.days)
            found += [(day, shift) for shift in shifts]
        return found


@pytest.fixture
def crowd():
    return Crowd
