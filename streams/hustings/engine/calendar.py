"""A campaign's days, in its own time zone."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import polars as pl

from hustings.campaign import Campaign

EPOCH = date(1970, 1, 1)
DAY = timedelta(days=1)
BURN_IN = 14 * DAY
"""Days before the start that are sealed, to train the models. Earlier events join the first."""


@dataclass(frozen=True)
class Calendar:
    first: date
    last: date
    zone: ZoneInfo
    grace: timedelta

    @staticmethod
    def of(campaign: Campaign) -> "Calendar":
        grace = timedelta(minutes=campaign.grace_minutes)
        return Calendar(campaign.start - BURN_IN, campaign.end, ZoneInfo(campaign.timezone), grace)

    @property
    def eve(self) -> date:
        """The last day done, before anything is."""
        return self.first - DAY

    def day(self, instant: datetime) -> date:
        return instant.astimezone(self.zone).date()

    def days(self, instants: pl.Expr) -> pl.Expr:
        return instants.dt.convert_time_zone(self.zone.key).dt.date().clip(lower_bound=self.first)

    def end(self, day: date) -> datetime:
        return datetime.combine(day + DAY, time(), self.zone).astimezone(UTC)

    def closes(self, day: date) -> datetime:
        """The watermark at which nothing more is taken for `day`."""
        return self.end(day) + self.grace

    def closed(self, watermark: datetime | None) -> date:
        if watermark is None:
            return self.eve
        return min(max(self.day(watermark - self.grace) - DAY, self.eve), self.last)


def number(day: date) -> int:
    """As the models count days."""
    return (day - EPOCH).days


def numbered(day: int) -> date:
    return EPOCH + timedelta(day)
