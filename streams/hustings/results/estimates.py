"""Shares as rows of `estimates.csv`."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from hustings.campaign import NATIONAL, Campaign
from hustings.engine.state_schema import DayResult
from hustings.results import ESTIMATES
from hustings_models.arrays import Floats
from hustings_models.disclosure import published

ORDER = ["day", "source", "region", "party"]
MILLION = 10**6


def estimates(campaign: Campaign, source: str, days: Iterable[DayResult]) -> pl.DataFrame:
    """Days before the start, and regions with too little to go on, have no rows."""
    shown = [(f.day, f.shares) for f in days if f.shares is not None and f.day >= campaign.start]
    if not shown:
        return ESTIMATES.to_frame()
    regions, parties = [*campaign.region_ids, NATIONAL], campaign.party_ids
    share = _rounded(np.concatenate([shares.share for _, shares in shown])).ravel()
    low, high = (
        np.concatenate([getattr(shares, name) for _, shares in shown]).ravel()
        for name in ("low", "high")
    )
    users = np.concatenate([published(shares.users) for _, shares in shown])
    place = np.unravel_index(np.arange(len(share)), (len(shown), len(regions), len(parties)))
    columns = {
        "day": pl.Series([day for day, _ in shown]).gather(place[0]),
        "source": source,
        "region": pl.Series(regions).gather(place[1]),
        "party": pl.Series(parties).gather(place[2]),
        "share": share,
        "low": np.clip(low.round(6), 0, share),
        "high": np.clip(high.round(6), share, 1),
        "users": pl.Series(users.repeat(len(parties))).replace(0, None),
    }
    return pl.DataFrame(columns).filter(pl.col("share").is_not_nan()).sort(ORDER)


def _rounded(shares: Floats) -> Floats:
    """Six decimals that still sum to 1: the largest remainders are rounded up.

    >>> _rounded(np.full((1, 3), 1 / 3)).tolist()
    [[0.333334, 0.333333, 0.333333]]
    """
    millionths = (shares * MILLION).round(3)  # so that noise in the last bits breaks no tie
    whole = np.floor(millionths)
    ranks = np.argsort((whole - millionths).round(3), kind="stable").argsort()
    rounded: Floats = (whole + (ranks < MILLION - whole.sum(1, keepdims=True))) / MILLION
    return rounded
