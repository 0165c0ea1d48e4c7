"""Each source's records by the hour, with its gaps, and whether it has fallen silent."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from hustings.web.results_view import ResultsView, spell_time

HOUR = timedelta(hours=1)
MAX_HOURS = 24 * 120
LEAST_EXPECTED = 10
"""Silence is a gap where this many records were to be expected."""
hour, events = pl.col("hour"), pl.col("events")


@dataclass(frozen=True)
class Feed:
    source: str
    hours: pl.DataFrame
    last_record: str

    @property
    def is_silent(self) -> bool:
        return bool(self.hours["gap"][-1])


def feeds(results: ResultsView) -> list[Feed]:
    if (volume := results.table("volume")) is None:
        return []
    summary, found = results.raw.summary, []
    live, now = summary.get("live", {}), _now(results, volume)
    for part in volume.partition_by("source"):
        about = summary["sources"].get(source := part["source"][0], {})
        last = part["hour"].sort()[-1]
        # What is still in Kafka, or may be, is no gap in the feed.
        is_read = live.get("kafka", True) and not about.get("lag")
        newest = datetime.fromisoformat(about.get("last_record") or str(last + HOUR))
        when = spell_time(newest) if newest < last + HOUR else f"the hour after {spell_time(last)}"
        found.append(Feed(source, hours(part, now if is_read else None), when))
    return found


def hours(volume: pl.DataFrame, now: datetime | None = None) -> pl.DataFrame:
    """One source's every hour, with the empty ones filled in and the gaps marked.

    Empty hours in a row are a gap if together they were busy on the days before and after. So is
    the silence from the last record until `now`, if those hours together usually are.
    """
    recent = volume.filter(hour > hour.max() - MAX_HOURS * HOUR).group_by("hour").agg(events.sum())
    last = recent["hour"].sort()[-1]
    if now and now > last + HOUR:
        recent = pl.concat(
            [recent, recent.head(1).with_columns(hour=now - HOUR, events=events * 0)]
        )
    filled = recent.sort("hour").upsample("hour", every="1h").with_columns(events.fill_null(0))
    busy, since = events.replace(0, None), hour > last
    around = pl.min_horizontal(busy.forward_fill(), busy.backward_fill()).fill_null(0)
    # The nearest hour with any record has one at least, however quiet that hour is.
    missed = 1 + (pl.col("around") - 1).clip(0).sum().over("run")
    mean = events.filter(~since).mean()
    usual = mean.over(hour.dt.hour()).fill_null(mean)
    filled = filled.with_columns(run=(events == 0).rle_id(), around=around.over(hour.dt.hour()))
    return filled.select(
        hour,
        events,
        until=hour + HOUR,
        gap=pl.when(since)
        .then(usual.filter(since).sum() >= LEAST_EXPECTED)
        .otherwise((events == 0) & (pl.col("around") > 0) & (missed >= LEAST_EXPECTED)),
    )


def _now(results: ResultsView, volume: pl.DataFrame) -> datetime | None:
    """The clock's hour while a live campaign runs. Otherwise the hour that the feeds have reached,
    by more than a few records whose clocks may be wrong."""
    clock: datetime | None = results.raw.summary.get("live", {}).get("hour")
    if clock and results.start <= clock.date() <= results.end:
        return clock
    reached = volume.sort("hour").filter(events.cum_sum(reverse=True) >= LEAST_EXPECTED)
    return reached["hour"][-1] if len(reached) else None
