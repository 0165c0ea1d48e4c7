"""Random draws for whole columns at once."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np
import polars as pl
from numpy.random import Generator

from hustings_models.arrays import Floats, Ints

HOURLY_TRAFFIC = (3, 2, 1, 1, 1, 2, 4, 6, 8, 8, 8, 8, 9, 8, 8, 8, 8, 9, 10, 11, 12, 11, 8, 5)


@dataclass(frozen=True)
class Urns:
    """Many weighted choices, laid end to end so that one search draws from them all."""

    items: Ints
    edges: Floats
    """Those of urn `n` rise from `n` to `n + 1`."""

    @classmethod
    def holding(cls, urns: Iterable[tuple[Ints, Floats]]) -> Self:
        items, weights = zip(*urns, strict=True)
        sums = [np.cumsum(urn) for urn in weights]
        edges = [number + urn / urn[-1] for number, urn in enumerate(sums)]
        return cls(np.concatenate(items), np.concatenate(edges))

    @classmethod
    def of_rows(cls, weights: Floats) -> Self:
        """An urn for each row, holding the numbers of the columns."""
        return cls.holding((np.arange(len(row)), row) for row in weights)

    def draw(self, rng: Generator, urn: Ints) -> Ints:
        return self.items[np.searchsorted(self.edges, urn + rng.random(urn.shape))]


def choose(rng: Generator, weights: Iterable[float], count: int) -> Ints:
    chances = np.fromiter(weights, float)
    return rng.choice(len(chances), count, p=chances / chances.sum())


def zipf(count: int) -> Floats:
    return 1 / np.arange(2, count + 2)


def turns(rng: Generator, rates: Floats) -> Ints:
    """Who acts in each of a day's events, given how many events to expect of each."""
    return rng.permutation(np.repeat(np.arange(len(rates)), rng.poisson(rates)))


def moments(rng: Generator, day: date, count: int) -> pl.Series:
    """Times in order through a day in UTC, few at night and most in the evening."""
    passed = np.cumsum((0, *HOURLY_TRAFFIC)) / sum(HOURLY_TRAFFIC)
    hours = np.interp(np.sort(rng.random(count)), passed, np.arange(25))
    times = np.datetime64(day, "us") + (hours * 3600e6).astype("timedelta64[us]")
    return pl.Series(times).dt.replace_time_zone("UTC")
