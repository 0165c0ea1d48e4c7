"""Figures by place and party as tables, and those of the `combined` source."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from hustings.campaign import NATIONAL, Campaign
from hustings.engine.model_inputs import election
from hustings.engine.shifts.alert import figures
from hustings.engine.source import Tables
from hustings_models.arrays import Floats, Ints
from hustings_models.polls.opinion import Opinion
from hustings_models.polls.shares import TINY, ballots
from hustings_models.shifts.posterior import changes
from hustings_models.shifts.reading import Reading
from hustings_models.shifts.tracker import Tracker

SPANS = 3, 7
"""The days over which `readings` gives the change."""


def by_place(campaign: Campaign, **columns: Floats | Ints) -> pl.DataFrame:
    """Arrays of regions (and then the nation) by parties, as a long table."""
    regions, parties = [*campaign.region_ids, NATIONAL], campaign.party_ids
    shape = len(regions), len(parties)
    return pl.DataFrame(
        {
            "region": [region for region in regions for _ in parties],
            "party": parties * len(regions),
            **{name: np.broadcast_to(values, shape).ravel() for name, values in columns.items()},
        }
    )


def poll_average(campaign: Campaign, polled: Opinion) -> pl.DataFrame:
    share, low, high = (polled.shown(v).round(6) for v in (polled.share, *polled.interval))
    return by_place(campaign, share=share, low=low, high=high).drop_nans()


def movement(campaign: Campaign, tracker: Tracker, readings: Mapping[str, Reading]) -> Tables:
    found: Tables = {}
    if tracker.shifts:
        # One over a Bayes factor bounds a p-value.
        shifts = pl.DataFrame(
            figures(campaign, shift) | {"p": round(float(np.exp(-max(shift.odds, 0))), 6)}
            for shift in tracker.shifts
        )
        found["shifts"] = shifts.with_columns(pl.col("since").str.to_date())
    if readings:
        trust = [(name, tracker.trust[name], bool(r.usable.any())) for name, r in readings.items()]
        rows = [(name, round(t.weight * used, 4), round(t.shown, 4)) for name, t, used in trust]
        found["blend"] = pl.DataFrame(rows, ["source", "weight", "shown"], orient="row")
    if heard := {name: (r, tracker.trust[name]) for name, r in readings.items() if r.usable.any()}:
        change, precision = changes(heard)
        found["readings"] = pl.concat(
            _readings(campaign, days, change[days - 1], precision[days - 1]) for days in SPANS
        )
    return found


def _readings(campaign: Campaign, days: int, change: Floats, precision: Floats) -> pl.DataFrame:
    """The last days less as many before. A region's is what it has beyond the rest's."""
    # One party's change varies more than half the gap between two does.
    variance = (2 - 2 / len(campaign.parties)) / np.maximum(precision, TINY)
    error = np.where(precision > 0, np.sqrt(variance), np.nan)[:, None]
    change = np.where(ballots(election(campaign)), change, np.nan)
    table = by_place(campaign, change=change.round(6) + 0.0, error=error.round(6))
    return table.drop_nans().select(pl.lit(days, pl.Int64).alias("days"), pl.all())
