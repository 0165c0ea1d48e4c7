"""An alert as `alerts.jsonl`, the topic and the webhooks carry it."""

from collections.abc import Mapping
from datetime import date
from hashlib import blake2b
from typing import Any, TypeAlias

import polars as pl

from hustings.campaign import NATIONAL, Campaign, SourceName
from hustings.campaign.alerts import Kind
from hustings.engine.calendar import numbered
from hustings.engine.shifts import evidence
from hustings_models.shifts.posterior import Shift

Alert: TypeAlias = dict[str, Any]
COMBINED = "combined"


def alert(campaign: Campaign, kind: Kind, source: SourceName, day: date, **fields: Any) -> Alert:
    """The id depends on what the alert is about, never on its figures or on when it was made."""
    made = {"kind": kind, "source": source, "region": NATIONAL, "party": None, "day": str(day)}
    made |= {"since": str(day), "change": None, **fields}
    about = [made.get(name) for name in ("kind", "source", "region", "day", "hour", "status")]
    about += [made[name] for name in ("revision", "settles") if kind == "revision"]
    return {"id": f"alert_{_digest(campaign, *about)}", "campaign": campaign.name, **made}


def slot_of(raised: Alert) -> str:
    """Whose log it is in. Shifts are found in all the sources together."""
    return COMBINED if raised.get("about", raised["kind"]) == "shift" else str(raised["source"])


def daily_rate(campaign: Campaign, day: date) -> float:
    """One day's part of the campaign's chance of a false alarm."""
    days = (campaign.end - campaign.start).days + 1
    return campaign.alerts.false_alarm_rate / days if campaign.start <= day <= campaign.end else 0


def figures(campaign: Campaign, shift: Shift) -> dict[str, Any]:
    """Rounded, so that the order of a sum cannot show in them."""
    change, low, high = (round(share, 4) + 0.0 for share in (shift.size, *shift.interval))
    return {
        "source": COMBINED if len(shift.apparent) > 1 else next(iter(shift.apparent)),
        "region": [*campaign.region_ids, NATIONAL][shift.region],
        "party": campaign.party_ids[shift.gainer],
        "from": campaign.party_ids[shift.loser],
        "since": str(numbered(shift.since)),
        "change": change,
        "low": low,
        "high": high,
        "users": shift.people,
    }


def describe(
    campaign: Campaign, shift: Shift, day: date, moved: Mapping[str, pl.DataFrame]
) -> dict[str, Any]:
    """The fields of a shift's alert. `moved` is each source's evidence."""
    told = figures(campaign, shift)
    where = "nationally" if shift.region < 0 else f"in {told['region']}"
    change, low, high = (f"{100 * told[name]:+.1f}" for name in ("change", "low", "high"))
    return told | {
        "sources": list(shift.apparent),
        "thread": f"shift_{_digest(campaign, told['region'], str(day))}",
        "text": (
            f"{told['party']} has gained from {told['from']} {where} since {told['since']}: "
            f"{change} points (90% interval {low} to {high}), measured on {shift.people:,} "
            f"people's {' and '.join(shift.apparent)}."
        ),
        "evidence": [
            item | {"source": source}
            for source in shift.apparent
            for item in evidence.shown(campaign, moved[source], shift)
        ],
    }


def _digest(campaign: Campaign, *about: object) -> str:
    return blake2b(repr([campaign.name, *about]).encode(), digest_size=12).hexdigest()
