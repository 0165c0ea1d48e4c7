"""The users of one source: a skewed sample of the electorate, who come and go."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from hustings.simulation.chance import Urns, choose
from hustings.simulation.electorate import LOSER, WINNER, Electorate
from hustings.simulation.scenario import Scenario
from hustings_models.arrays import Floats, Ints, Mask

TURNOVER = 0.15
"""The share who join late, and the share who leave early."""


@dataclass(frozen=True)
class People:
    scenario: Scenario
    region: Ints
    first_party: Ints
    second_party: Ints
    second_from: Ints
    """The day on which a person takes up their second party; past the end for most."""
    would_leave: Mask
    """Those who follow the shift, if theirs is the losing party."""
    joins: Ints
    leaves: Ints
    activity: Floats
    weekend: Floats
    """A person's activity at the weekend, as a multiple of that on weekdays."""

    @classmethod
    def sample(cls, rng: Generator, electorate: Electorate, unevenness: float) -> Self:
        scenario = electorate.scenario
        count, days = scenario.users, scenario.days

        def some_day(share: float, otherwise: int) -> Ints:
            return np.where(rng.random(count) < share, rng.integers(days, size=count), otherwise)

        region = choose(rng, electorate.population, count)
        parties = Urns.of_rows(electorate.opening * rng.lognormal(0, 0.15, scenario.parties))
        party = parties.draw(rng, region)
        ends = some_day(TURNOVER, 0), some_day(TURNOVER, days)
        # Some parties' voters are about more at weekends, which tempts a tracker to see a swing.
        weekend = rng.lognormal(-0.3, 0.25, scenario.parties)[party] * rng.lognormal(0, 0.6, count)
        return cls(
            scenario,
            region,
            first_party=party,
            second_party=parties.draw(rng, region),
            second_from=some_day(scenario.churn, days),
            would_leave=rng.random(count) < electorate.leaving,
            joins=np.minimum(*ends),
            leaves=np.maximum(*ends),
            activity=rng.lognormal(0, unevenness, count).clip(max=np.exp(3 * unevenness)),
            weekend=weekend,
        )

    def party(self, day: int) -> Ints:
        party = np.where(day < self.second_from, self.first_party, self.second_party)
        if day >= self.scenario.turning_day:
            party[(party == LOSER) & self.would_leave] = WINNER
        return party

    def rates(self, day: int, mean: float) -> Floats:
        """How many events to expect of each person, for about `mean` a head over the campaign."""
        stay = (self.leaves - self.joins + 1).clip(max=self.scenario.days) / self.scenario.days
        usual = np.mean(self.activity * stay * (5 + 2 * self.weekend) / 7)
        rates: Floats = self.activity * (self.joins <= day) * (day <= self.leaves) * mean / usual
        return rates * self.weekend if self.scenario.is_weekend(day) else rates
