"""What a campaign's inputs hold, found out without running it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from itertools import groupby
from pathlib import Path

import polars as pl

from hustings.campaign import NATIONAL, Campaign, SourceName
from hustings.errors import InputError
from hustings.inputs.batch import Batch, account
from hustings.inputs.events.files import stream_events
from hustings.inputs.ledger import Totals, describe
from hustings.inputs.lists import read_roster
from hustings.inputs.polls import read_polls

MOST_NAMES = 12
MOST_REASONS = 5


def survey_roster(campaign: Campaign) -> Iterator[str]:
    accounts = Counter(read_roster(campaign)["party"])
    yield ", ".join(f"{party} {accounts[party]:,}" for party in campaign.party_ids)
    yield from _listed(
        "parties without accounts", [p for p in campaign.party_ids if not accounts[p]]
    )


def survey_polls(path: Path, campaign: Campaign) -> Iterator[str]:
    batch, totals = read_polls(path, campaign), Totals("")
    totals.add(batch)
    polls = batch.records
    ends = polls["end"].sort()
    form = ", ".join(batch.formats) or "a row each"
    yield f"{polls.height:,} polls ({form}), {ends[0]} to {ends[-1]}"
    yield f"published by the first day: {(polls['published'] <= campaign.start).sum():,}"
    polled = set(polls.filter(pl.col("published") <= campaign.end)["region"])
    yield from _listed("regions without polls", [r for r in campaign.region_ids if r not in polled])
    if NATIONAL not in polled:
        yield "no national poll"
    yield from account_for(totals)
    yield from batch.notes


def survey_events(source: SourceName, inputs: Sequence[Path], campaign: Campaign) -> Iterator[str]:
    """An input that cannot be used is described as far as it was read before the error rises."""
    seen = _Seen(source, campaign)
    try:
        for batch in stream_events(source, inputs, campaign):
            seen.add(batch)
    except InputError:
        yield from account_for(seen.totals)
        raise
    yield from seen.findings()


def account_for(totals: Totals) -> Iterator[str]:
    if totals.skipped:
        yield "skipped: " + ", ".join(f"{why} {n:,}" for why, n in totals.skipped.most_common())
    for reason, count in totals.rejected.most_common(MOST_REASONS):
        yield f"set aside: {count:,} like {describe(totals.first[reason])}"


class _Seen:
    def __init__(self, source: SourceName, campaign: Campaign) -> None:
        self.source, self.campaign, self.totals = source, campaign, Totals("")
        self.days: Counter[date] = Counter()
        self.formats: set[str] = set()
        self.notes: list[str] = []
        self.regions: set[str] = set()
        self.silent = read_roster(campaign)

    def add(self, batch: Batch) -> None:
        self.totals.add(batch)
        self.formats |= batch.formats
        self.notes += batch.notes
        records = batch.records
        if self.source == "posts":
            records = records.filter(pl.col("deletes").is_null())
            names = pl.concat(records.select(account(pl.col("author", "author_handle")))).unique()
            posted = account(pl.col("account", "id")).is_in(names.implode()).fill_null(False)
            self.silent = self.silent.filter(~pl.any_horizontal(posted))
        times = records["created_at" if self.source == "posts" else "time"]
        days = times.dt.convert_time_zone(self.campaign.timezone).dt.date()
        self.days.update(dict(days.value_counts().iter_rows()))
        self.regions.update(records["region"].unique())

    def findings(self) -> Iterator[str]:
        start, end = self.campaign.start, self.campaign.end
        yield f"{self.totals.records:,} records ({', '.join(sorted(self.formats))})"
        if self.days:
            before = sum(count for day, count in self.days.items() if day < start)
            after = sum(count for day, count in self.days.items() if day > end)
            span = f"{min(self.days)} to {max(self.days)}"
            yield f"{span}: {before:,} before the campaign, {after:,} after it"
        days = (start + timedelta(days=n) for n in range((end - start).days + 1))
        yield from _listed(f"days without {self.source}", list(_gaps(days, self.days)))
        if self.source == "posts":
            yield from _listed("roster accounts that never post", self.silent["account"].to_list())
        else:
            empty = [region for region in self.campaign.region_ids if region not in self.regions]
            yield from _listed("regions without panelists", empty)
        yield from account_for(self.totals)
        yield from self.notes


def _gaps(days: Iterable[date], counts: Counter[date]) -> Iterator[str]:
    for empty, run in groupby(days, lambda day: not counts[day]):
        first, *rest = run
        if empty:
            yield f"{first} to {rest[-1]}" if rest else str(first)


def _listed(what: str, names: list[str]) -> Iterator[str]:
    more = f" and {len(names) - MOST_NAMES:,} more" if len(names) > MOST_NAMES else ""
    yield f"{what}: {', '.join(names[:MOST_NAMES]) or 'none'}{more}"
