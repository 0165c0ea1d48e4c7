"""A source's part in finding shifts: its shards' sums, and the day's report made from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from hustings.campaign import Campaign
from hustings.engine.shifts import evidence
from hustings.engine.source import AnySource
from hustings_models.arrays import Floats, Tally
from hustings_models.counts import History, Scores
from hustings_models.shifts import switching
from hustings_models.shifts.reading import Reading, read


@dataclass(frozen=True)
class Report:
    reading: Reading
    evidence: pl.DataFrame
    """`region, name, party, excess`: the features that moved most where a shift is suspected."""


def tally(
    campaign: Campaign, source: AnySource, model: Any, history: History, scores: Sequence[Scores]
) -> Tally:
    """A shard's partial sums for the history's last day, sealed or open."""
    places = len(campaign.regions) + 1
    features = evidence.followed(campaign, source.top_features(model))
    total = history.total
    earlier = Scores(total.users, total.regions, source.earlier(model, history))
    sums = switching.tally(scores, earlier, source.weights(model, total), places)
    return sums | evidence.tally(features, history, places)


def report(
    campaign: Campaign, source: AnySource, model: Any, tally: Tally, placebos: Floats | None
) -> tuple[Report, Floats]:
    """With the `placebos` for the next day."""
    reading, placebos = read(tally, placebos, source.shown)
    features = evidence.followed(campaign, source.top_features(model))
    return Report(reading, evidence.moved(features, tally, reading)), placebos
