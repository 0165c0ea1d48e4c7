"""The visits source's tables. None holds a figure that rests on fewer than ten panelists."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import date, timedelta

import numpy as np
import polars as pl

from hustings.campaign import Campaign
from hustings.sources.tables import by_place
from hustings_models.arrays import Floats, Tally
from hustings_models.browsing import turnover
from hustings_models.browsing.classifier import Round
from hustings_models.disclosure import published
from hustings_models.election import MIN_PEOPLE
from hustings_models.polls.opinion import Opinion


def em(version: int, rounds: Sequence[Round], days: str) -> pl.DataFrame:
    schema = {"round": pl.Int64(), "changed": pl.Float64(), "loss": pl.Float64()}
    rows = [{"round": place, **asdict(one)} for place, one in enumerate(rounds, 1)]
    return _versioned(pl.DataFrame(rows, schema), version, days)


def thresholds(
    campaign: Campaign, version: int, bars: Floats, heads: Floats, days: str
) -> pl.DataFrame:
    table = by_place(campaign, threshold=bars, users=heads[:, None])
    return _versioned(table.filter(pl.col("users") >= MIN_PEOPLE).drop("users"), version, days)


def jaccard(sums: Tally, day: date) -> pl.DataFrame:
    others = [day - timedelta(lag + 1) for lag in range(turnover.LAGS)]
    table = pl.DataFrame({"other": others, "distance": turnover.jaccard(sums)})
    return table.filter(np.minimum(sums["earlier users"], sums["users"][-1]) >= MIN_PEOPLE)


def subgroups(
    campaign: Campaign, groups: pl.DataFrame, opinion: Opinion, users: Floats
) -> pl.DataFrame:
    """`users` are those of each group, and then of all."""
    low, high = opinion.interval
    counts = users[:-1].astype(int)
    for own in (
        np.equal(groups["attribute"].to_numpy(), name) for name in set(groups["attribute"])
    ):
        counts[own] = published(np.append(counts[own], users[-1]))[:-1]
    table = groups.select(pl.lit("visits").alias("source"), "attribute", "value").with_columns(
        party=pl.lit(campaign.party_ids),
        share=opinion.share,
        low=low,
        high=high,
        users=pl.Series(counts).replace(0, None),
    )
    shown = table.filter(pl.col("attribute") != "region", pl.Series(users[:-1] >= MIN_PEOPLE))
    return shown.explode("party", "share", "low", "high")


def _versioned(table: pl.DataFrame, version: int, days: str) -> pl.DataFrame:
    return table.select(pl.lit(version, pl.Int64).alias("version"), pl.all(), days=pl.lit(days))
