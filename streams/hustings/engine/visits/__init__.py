"""The visits source: a browsing panel, calibrated on polls."""

from collections.abc import Callable

import polars as pl

from hustings.campaign import Campaign
from hustings.engine.source import AnySource
from hustings.engine.visits.best import Best
from hustings.engine.visits.paper import Paper


def source(campaign: Campaign, pseudonyms: Callable[[pl.Series], pl.Series]) -> AnySource:
    return Paper(campaign) if campaign.method == "paper" else Best(campaign)
