"""Polls as they come: sampled, biased, partly undecided and published late."""

import numpy as np
import polars as pl
from numpy.random import Generator

from hustings.campaign import NATIONAL
from hustings.simulation.electorate import Electorate

POLLSTERS = ("Plumbline", "Tallyhouse", "Weathervane")
FIELD_DAYS, DELAY_DAYS = 3, 2
NATIONAL_SAMPLE, REGIONAL_SAMPLE = 1500, 600
UNDECIDED = 0.08
REGIONS_POLLED = 0.4
"""In each round after the first, which covers them all."""


def polls(rng: Generator, electorate: Electorate) -> pl.DataFrame:
    scenario = electorate.scenario
    shared_error = rng.lognormal(0, 0.03, scenario.parties)
    house_error = rng.lognormal(0, 0.03, (len(POLLSTERS), scenario.parties))
    rows = []
    for published in range(-1, scenario.days, scenario.poll_every or scenario.days + 1):
        fieldwork = range(published - DELAY_DAYS - FIELD_DAYS + 1, published - DELAY_DAYS + 1)
        opinion = np.mean([electorate.shares(day) for day in fieldwork], axis=0)
        for region, shares in zip([*electorate.regions, NATIONAL], opinion, strict=True):
            if published >= 0 and region != NATIONAL and rng.random() > REGIONS_POLLED:
                continue
            house = rng.integers(len(POLLSTERS))
            size = NATIONAL_SAMPLE if region == NATIONAL else REGIONAL_SAMPLE
            heard = shares * shared_error * house_error[house]
            answers = rng.multinomial(size, [*heard / heard.sum() * (1 - UNDECIDED), UNDECIDED])
            rows.append(
                {
                    "region": region,
                    "start": scenario.date_of(fieldwork[0]),
                    "end": scenario.date_of(fieldwork[-1]),
                    "published": scenario.date_of(published),
                    "pollster": POLLSTERS[house],
                    "sample_size": size,
                    **dict(
                        zip(electorate.parties, (100 * answers[:-1] / size).round(1), strict=True)
                    ),
                }
            )
    return pl.DataFrame(rows)
