"""What a run has sent to the `estimates` and `alerts` topics, which outlive its state in Redis."""

from collections.abc import Iterator
from datetime import date
from typing import Any

import msgspec
import polars as pl

from hustings.campaign import Campaign
from hustings.engine.calendar import Calendar
from hustings.engine.shifts import Alert, HourlyState
from hustings.engine.shifts.alert import slot_of
from hustings.engine.state_schema import COMBINED
from hustings.live.kafka import reader, topics
from hustings.results import ESTIMATES
from hustings.results.estimates import ORDER
from hustings.store import Change, Store


class Day(msgspec.Struct):
    """A record of the `estimates` topic."""

    day: date
    source: str
    estimates: msgspec.Raw
    revision: int = 0


def last_revision(campaign: Campaign) -> int:
    return max((day.revision for day in _read(campaign, "estimates", Day)), default=0)


def last_days(campaign: Campaign) -> dict[str, date]:
    """The last day that each source has published."""
    last: dict[str, date] = {}
    for record in _read(campaign, "estimates", Day):
        last[record.source] = max(record.day, last.get(record.source, date.min))
    return last


def first_published(campaign: Campaign) -> pl.DataFrame:
    first: dict[tuple[date, str], Day] = {}
    for record in _read(campaign, "estimates", Day):
        first.setdefault((record.day, record.source), record)
    rows = [
        row | {"day": day, "source": source}
        for (day, source), record in first.items()
        for row in msgspec.json.decode(record.estimates)
    ]
    return pl.DataFrame(rows, ESTIMATES).sort(ORDER)


def sent_alerts(campaign: Campaign) -> list[Alert]:
    return list({alert["id"]: alert for alert in _read(campaign, "alerts", dict)}.values())


def restore(campaign: Campaign, store: Store) -> bool:
    """Give an empty state the alerts that were sent, and keep its replay from sending anything
    again. Returns whether anything had been published."""
    last, eve = last_days(campaign), Calendar.of(campaign).eve
    alerts = sent_alerts(campaign)
    settled = {a.get("thread" if a["kind"] == "shift" else "settles") for a in alerts} - {None}
    for source in (*campaign.sources, COMBINED) if last or alerts else ():
        own = [alert for alert in alerts if slot_of(alert) == source]
        early = (a for a in own if a["kind"] == "early" and a["status"] == "raised")
        pending = next((a for a in early if settled.isdisjoint([a["id"], a.get("thread")])), None)
        sent = max((last.get(source, eve) - eve).days, 0), len(own)
        put = {"sent": sent, "vigil": HourlyState(pending=pending)}
        store.commit(store.claim(source), Change(put, {"alerts": own}, delete=["alerts"]))
    return bool(last or alerts)


def _read(campaign: Campaign, kind: str, shape: type[Any]) -> Iterator[Any]:
    for _, records in reader.read(topics.topic(campaign, kind)):
        yield from (msgspec.json.decode(record.value, type=shape) for record in records)
