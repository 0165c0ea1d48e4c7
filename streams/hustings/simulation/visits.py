"""A browsing panel. Most visits say nothing of party, and habits outlast a change of mind."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.random import Generator

from hustings.simulation.chance import Urns, choose, moments, turns, zipf
from hustings.simulation.electorate import Electorate
from hustings.simulation.names import NEWS_SITES, OTHER_SITES, names
from hustings.simulation.people import People
from hustings_models.arrays import Ints

UNEVENNESS = 0.9
LIFESTYLES = 12
"""Groups with tastes of their own that cut across party, for a model to mistake for one."""
FAVOURITES = 10
HABIT = 0.45
"""The share of visits that go to a person's favourites."""
REFERRERS = pl.Series(
    ["https://t.co/", "https://www.facebook.com/", "https://search.example/", None]
)


def visits(
    rng: Generator, electorate: Electorate, panel: People, ids: pl.Series
) -> Iterator[pl.DataFrame]:
    """Each day's visits, in time order."""
    scenario = electorate.scenario
    news = scenario.sites // 20
    hosts = pl.concat([names(NEWS_SITES, news), names(OTHER_SITES, scenario.sites - news)])
    urls = "https://" + hosts + ".example/"
    urns = _tastes(rng, electorate, news)
    lifestyle = rng.integers(LIFESTYLES, size=scenario.users)
    interest = rng.beta(1.2, 4, scenario.users)

    def browse(who: Ints, party: Ints, weekend: bool) -> Ints:
        everyday = np.choose(
            choose(rng, (5, 3, 2), len(who)),
            [int(weekend), 2 + lifestyle[who], 2 + LIFESTYLES + panel.region[who]],
        )
        political = 2 + LIFESTYLES + scenario.regions + party[who]
        return urns.draw(rng, np.where(rng.random(len(who)) < interest[who], political, everyday))

    everyone = np.arange(scenario.users)
    favourites = np.array([browse(everyone, panel.first_party, False) for _ in range(FAVOURITES)])
    for day in range(scenario.days):
        mood = rng.gamma(1.5, 1 / 1.5, scenario.users)
        who = turns(rng, panel.rates(day, scenario.visits_per_day) * mood)
        habit = rng.random(len(who)) < HABIT
        site = favourites[choose(rng, zipf(FAVOURITES), len(who)), who]
        site[~habit] = browse(who[~habit], panel.party(day), scenario.is_weekend(day))
        social = np.where((site < news) & ~habit, 0.3, 0.03)
        referrer = np.where(rng.random(len(who)) < social, who % 2, 2 + habit)
        yield pl.DataFrame(
            {
                "user": ids[who],
                "time": moments(rng, scenario.date_of(day), len(who)),
                "url": urls[site],
                "region": electorate.regions[panel.region[who]],
                "referrer": REFERRERS[referrer],
            }
        )


def _tastes(rng: Generator, electorate: Electorate, news: int) -> Urns:
    """Urns of sites: for weekdays, for weekends, then for each lifestyle, region and party."""
    scenario = electorate.scenario
    others = np.arange(news, scenario.sites)
    general = [(others, zipf(len(others)) * rng.lognormal(0, 0.5, len(others))) for _ in range(2)]
    size = min(len(others) // 20, 500)
    niches = [(rng.choice(others, size), zipf(size)) for _ in range(LIFESTYLES + scenario.regions)]
    slant = electorate.appeal(rng.random(news), 1.0) ** rng.uniform(0, 3, news)
    readers = slant / slant.mean(axis=0) * zipf(news)
    return Urns.holding([*general, *niches, *((np.arange(news), row) for row in readers)])
