"""The last estimates against the election's returns, beside the polls early and late."""

from datetime import date
from typing import Any

import polars as pl

from hustings.campaign import NATIONAL, Campaign
from hustings.engine.calendar import number
from hustings.engine.model_inputs import election, polls_by
from hustings.engine.source import Diagnostics
from hustings.results import Results
from hustings.sources.polls import pooled
from hustings.sources.tables import by_place
from hustings_models.arrays import Floats
from hustings_models.polls.observations import usable
from hustings_models.polls.plain_mean import plain_mean
from hustings_models.scoring.regions import accuracy, battlegrounds


def score_returns(
    campaign: Campaign, results: Results, polls: pl.DataFrame, actual: pl.DataFrame
) -> Diagnostics:
    """Results are taken as shares of the campaign's parties, as the estimates are."""
    votes = actual.unpivot(campaign.party_ids, index="region", variable_name="party")
    counted = pl.col("value").fill_nan(0).fill_null(0)
    votes = votes.select("region", "party", actual=counted / counted.sum().over("region"))
    last = results.estimates.filter(pl.col("day") == pl.col("day").max().over("source"))
    predictions = [
        last.select(pl.col("source").alias("estimator"), "region", "party", predicted="share")
    ]
    predictions += _baselines(campaign, polls.filter(pl.col("published") <= campaign.end))
    table = pl.concat(predictions).join(
        votes.drop_nans(), ["region", "party"], maintain_order="left"
    )
    scores = {
        str(estimator): _scores(rows, campaign.party_ids)
        for (estimator,), rows in table.group_by("estimator", maintain_order=True)
    }
    notes = () if scores else ("The results name no region that has an estimate.",)
    return Diagnostics({"returns": table}, scores, notes)


def _baselines(campaign: Campaign, polls: pl.DataFrame) -> list[pl.DataFrame]:
    if polls.is_empty():
        return []
    first: date = polls["published"].sort()[0]
    days = {
        "polls at training": max(campaign.visits.freeze_polls or campaign.start, first),
        "last polls": campaign.end,
    }
    race, known = election(campaign), polls_by(campaign, polls, campaign.end)
    predicted = {}
    for name, day in days.items():
        opinion = pooled(campaign, race, usable(known, number(day)), day).opinion
        predicted[name] = opinion.shown(opinion.share)
    predicted["plain mean"] = plain_mean(known, race.regions)
    return [
        by_place(campaign, predicted=shares)
        .drop_nans()
        .select(pl.lit(name).alias("estimator"), pl.all())
        for name, shares in predicted.items()
    ]


def _scores(rows: pl.DataFrame, parties: list[str]) -> dict[str, Any]:
    regional = rows.filter(pl.col("region") != NATIONAL)
    rows = regional if len(regional) else rows
    wide = rows.pivot("party", index="region", values="predicted")
    actual = rows.pivot("party", index="region", values="actual").select(parties).to_numpy()
    regions, predicted = wide["region"], wide.select(parties).to_numpy()
    close = battlegrounds(actual)
    among_close = (
        _accuracy(regions.filter(close), predicted[close], actual[close], parties)
        if close.any()
        else None
    )
    about = {"national": not len(regional), "battlegrounds": among_close}
    return _accuracy(regions, predicted, actual, parties) | about


def _accuracy(
    regions: pl.Series, predicted: Floats, actual: Floats, parties: list[str]
) -> dict[str, Any]:
    found = accuracy(predicted, actual)
    return {
        "regions": len(regions),
        "correlation": found.correlation,
        "mean_absolute_error": found.error,
        "bias": dict(zip(parties, found.bias.tolist(), strict=True)),
        "called_wrongly": regions.filter(found.wrong).to_list(),
    }
