"""The invented country, and what its voters really think."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from numpy.random import Generator

from hustings.errors import InputError
from hustings.simulation.names import PARTIES, REGIONS, names
from hustings.simulation.scenario import Scenario
from hustings_models.arrays import Floats

LOSER, WINNER = 0, 1


@dataclass(frozen=True)
class Electorate:
    scenario: Scenario
    parties: pl.Series
    regions: pl.Series
    population: Floats
    opening: Floats
    """Shares before the shift, by region and party."""
    leaving: float
    """The fraction of the losing party's voters who leave it in the shift."""

    @classmethod
    def invent(cls, rng: Generator, scenario: Scenario) -> Self:
        population = np.round(rng.lognormal(13.5, 0.6, scenario.regions), -3)
        strength = 1 / np.arange(3, scenario.parties + 3)
        opening = strength * rng.lognormal(0, 0.3, (scenario.regions, scenario.parties))
        opening /= opening.sum(axis=1, keepdims=True)
        held = np.average(opening[:, LOSER], weights=population)
        leaving = 1 / 6 if scenario.shift is None else float(scenario.shift / held)
        if leaving > 1:
            raise InputError(f"shift is {scenario.shift}, but the first party has only {held:.3f}")
        parties, regions = names(PARTIES, scenario.parties), names(REGIONS, scenario.regions)
        return cls(scenario, parties, regions, population, opening, leaving)

    def shares(self, day: int) -> Floats:
        """By region and party, with the nation as the last row."""
        shares = self.opening.copy()
        if day >= self.scenario.turning_day:
            moved = self.leaving * shares[:, LOSER]
            shares[:, LOSER] -= moved
            shares[:, WINNER] += moved
        return np.vstack([shares, np.average(shares, axis=0, weights=self.population)])

    def appeal(self, stances: Floats, sharpness: float) -> Floats:
        """How much each party's voters like things that stand at these points, from 0 to 1.

        The parties stand evenly round a circle, so each has neighbours that it resembles.
        """
        parties = np.arange(len(self.parties)) / len(self.parties)
        return np.exp(sharpness * np.cos(2 * np.pi * (parties[:, None] - stances)))
