"""What a live run looks at every hour: the open day's events, and the volume of each feed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np

from hustings.campaign import Campaign, SourceName
from hustings.engine.calendar import number
from hustings.engine.shifts.alert import Alert, alert, daily_rate, describe, figures
from hustings.engine.shifts.sums import Report
from hustings_models.counts import DAYS_KEPT
from hustings_models.shifts.posterior import Trust
from hustings_models.shifts.tracker import EARLY_PART, Tracker, passes
from hustings_models.shifts.volume import DAYS_COMPARED, flow

HOUR = timedelta(hours=1)
SETTLING = timedelta(minutes=5)
"""An hour's events are counted this long after its end, when the stragglers are in."""
HOURS_CAUGHT_UP = 24
"""Event time can jump, as over a gap in a backlog. So many of the hours passed are still judged."""
FLOWS = {"stopped": "has all but stopped", "surging": "is surging", "back": "is back"}


@dataclass(frozen=True)
class HourlyState:
    tested: str = ""
    """The hour, in UTC, of the last early test."""
    pending: Alert | None = None
    """The early alert whose day has not sealed yet."""
    counted: str = ""
    """The last hour whose volume was judged."""
    flow: str = "normal"


def volume_alerts(
    campaign: Campaign,
    name: SourceName,
    hourly: HourlyState,
    now: datetime,
    volume: Mapping[datetime, int],
) -> tuple[HourlyState, list[Alert]]:
    """`now` is the source's event time."""
    alerts = []
    for back in range(HOURS_CAUGHT_UP, 0, -1):
        ended = _hour(now - SETTLING) - back * HOUR
        hourly, raised = _judge_volume(campaign, name, hourly, ended, volume)
        alerts += raised
    return hourly, alerts


def is_due(hourly: HourlyState, now: datetime) -> bool:
    return hourly.pending is None and _hour(now).isoformat() > hourly.tested


def early_alerts(
    campaign: Campaign,
    name: SourceName,
    hourly: HourlyState,
    now: datetime,
    day: date,
    report: Report,
    tracker: Tracker,
) -> tuple[HourlyState, list[Alert]]:
    """Test `day`, the first that is open, on the `report` of its events so far."""
    hourly, rate = replace(hourly, tested=_hour(now).isoformat()), daily_rate(campaign, day)
    trust = tracker.trust.get(name, Trust(1, report.reading.shown))
    shift, _ = tracker.likeliest(number(day), {name: (report.reading, trust)})
    if shift is None or not passes(shift, rate * EARLY_PART):
        return hourly, []
    fields = describe(campaign, shift, day, {name: report.evidence})
    fields["text"] = f"Early sign, until the day seals: {fields['text']}"
    raised = alert(campaign, "early", day=day, status="raised", **fields)
    return replace(hourly, pending=raised), [raised]


def settled(
    campaign: Campaign, hourly: HourlyState, sealed: date, tracker: Tracker
) -> tuple[HourlyState, list[Alert]]:
    """When all sources have `sealed` its day, an early alert has become a shift's, or it ends."""
    early = hourly.pending
    if early is None or early["day"] > str(sealed):
        return hourly, []
    day, hourly = date.fromisoformat(early["day"]), replace(hourly, pending=None)
    recent = (s for s in tracker.shifts if s.region < 0 and abs(s.since - number(day)) < DAYS_KEPT)
    if any(
        told["party"] == early["party"] or told["from"] == early["from"]
        for told in (figures(campaign, shift) for shift in recent)
    ):
        return hourly, []
    sign = f"The early sign that {early['party']} gained from {early['from']} on {day}"
    fields = {name: early[name] for name in sorted(early.keys() - {"id", "campaign", "day"})}
    fields |= {"status": "withdrawn", "text": f"{sign} is withdrawn.", "settles": early["id"]}
    return hourly, [alert(campaign, day=day, **fields)]


def _judge_volume(
    campaign: Campaign,
    name: SourceName,
    hourly: HourlyState,
    hour: datetime,
    volume: Mapping[datetime, int],
) -> tuple[HourlyState, list[Alert]]:
    day = hour.astimezone(ZoneInfo(campaign.timezone)).date()
    if (
        hour.isoformat() <= hourly.counted
        or not volume
        or not campaign.start <= day <= campaign.end
    ):
        return hourly, []
    known = min((hour - min(volume)) // HOUR, 24 * (DAYS_COMPARED + 1))
    hours = [volume.get(hour - back * HOUR, 0) for back in range(known, -1, -1)]
    verdict, events, usual = flow(np.array(hours, float))
    if verdict == "surging" and day == campaign.start:  # it was only warming up before
        verdict = None
    after = replace(hourly, counted=hour.isoformat(), flow=verdict or hourly.flow)
    if after.flow == hourly.flow or (after.flow, hourly.flow) == ("normal", "surging"):
        return after, []
    status = "back" if after.flow == "normal" else after.flow
    text = (
        f"The {name} feed {FLOWS[status]}: "
        f"{events:,.0f} events up to {hour + HOUR:%Y-%m-%d %H:%M} UTC; {usual:,.0f} are usual."
    )
    fields = {"hour": after.counted, "status": status, "events": int(events), "usual": int(usual)}
    return after, [alert(campaign, "volume", name, day, **fields, text=text)]


def _hour(time: datetime) -> datetime:
    return time.astimezone(UTC).replace(minute=0, second=0, microsecond=0)
