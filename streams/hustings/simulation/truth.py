"""The hidden answers, which are for scoring and never for training."""

import numpy as np
import polars as pl

from hustings.campaign import NATIONAL, SourceName
from hustings.simulation.electorate import Electorate
from hustings.simulation.people import People
from hustings_models.arrays import Floats


def final_parties(electorate: Electorate, people: People, ids: pl.Series) -> pl.DataFrame:
    party = people.party(electorate.scenario.days - 1)
    return pl.DataFrame({"user": ids, "party": electorate.parties[party]})


def results(electorate: Electorate) -> pl.DataFrame:
    percent = 100 * electorate.shares(electorate.scenario.days - 1)[:-1]
    votes = pl.DataFrame(percent.round(2), electorate.parties.to_list(), orient="row")
    return votes.insert_column(0, electorate.regions.alias("region"))


def daily_shares(electorate: Electorate, source: SourceName, users: People) -> pl.DataFrame:
    """What a source tries to measure: the electorate for visits, and its own users for posts."""
    scenario = electorate.scenario
    days = range(scenario.days)
    shares = [electorate.shares(day) if source == "visits" else _among(users, day) for day in days]
    return (
        pl.DataFrame({"day": [scenario.date_of(day) for day in days], "source": source})
        .with_columns(region=[*electorate.regions, NATIONAL], party=electorate.parties.to_list())
        .explode("region")
        .explode("party")
        .with_columns(share=np.ravel(shares))
        .drop_nans()
    )


def _among(users: People, day: int) -> Floats:
    heads = np.zeros((users.scenario.regions + 1, users.scenario.parties))
    np.add.at(heads, (users.region, users.party(day)), 1)
    heads[-1] = heads.sum(axis=0)
    with np.errstate(invalid="ignore"):
        shares: Floats = heads / heads.sum(axis=1, keepdims=True)
    return shares
