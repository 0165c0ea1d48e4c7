"""Alerts, newest first, with their evidence."""

from collections.abc import Collection, Iterator
from typing import Any

import polars as pl

from hustings.campaign import NATIONAL
from hustings.web.charts import MUTED
from hustings.web.results_view import SOURCES, ResultsView, last_day, points, spell
from hustings.web.widgets import Card, Table, View, Widget

MAX_ALERTS = 100
KINDS = {
    "shift": "Shift",
    "early": "Early warning",
    "volume": "Volume",
    "coordination": "Flood",
    "revision": "Revision",
}
EVIDENCE = [("name", "Term or site", ""), ("party", "Leans to", ""), ("trend", "Trend", "")]


def alerts(results: ResultsView) -> View:
    raised = sorted(results.raw.alerts, key=lambda alert: str(alert["day"]))[::-1]
    how = "A shift is measured on the same people under the same model, so a new poll is not one."
    if not raised and not results.sources:
        return View("No alerts", "There are no estimates to compare yet.")
    if not raised and all(map(results.polls_only, results.sources)):
        return View("No alerts", "No source adds to the polls, so none can show a shift.")
    if not raised:
        return View("No alerts", f"No shift has been detected. {how}")
    widgets = [widget for alert in raised[:MAX_ALERTS] for widget in cards(results, alert)]
    count = "One alert" if len(raised) == 1 else f"{len(raised):,} alerts"
    newest = f", of which the latest {MAX_ALERTS} are shown" if len(raised) > MAX_ALERTS else ""
    return View(count + newest, how, [*shifts(results), *widgets])


def shifts(results: ResultsView, sources: Collection[str] = tuple(SOURCES)) -> Iterator[Widget]:
    """The alerted shifts, as they are estimated now."""
    if (table := results.table("shifts")) is None:
        return
    today = last_day(table).filter(pl.col("source").is_in(list(sources)))
    if today.is_empty():
        return
    rows = today.sort("since", "region", descending=[True, False]).head(MAX_ALERTS)
    rows = rows.with_columns(
        pl.col("change", "low", "high") * 100,
        place=pl.col("region").replace(results.regions | {NATIONAL: "Nationally"}),
        began=pl.Series(map(spell, rows["since"])),
    )
    columns = [
        ("began", "Began", ""),
        ("place", "Where", ""),
        ("from", "From", ""),
        ("party", "To", ""),
    ]
    columns += [("change", "Points", ".1f"), ("low", "Low", ".1f"), ("high", "High", ".1f")]
    whom, key = f"As estimated on {spell(rows['day'][0])}", "Low to high is a 90% interval."
    yield Table("shifts", "Shifts that raised an alert", whom, rows, columns, "wide", key)


def headline(results: ResultsView, alert: dict[str, Any]) -> str:
    if alert.get("party") is None or alert["kind"] == "revision":
        return str(alert.get("text") or "The feed's volume has changed")
    gainer, loser = (results.parties.get(alert.get(side) or "") for side in ("party", "from"))
    region = alert["region"]
    where = "nationally" if region == NATIONAL else f"in {results.regions.get(region, region)}"
    if alert["kind"] == "early":
        outcome = "" if alert["status"] == "raised" else f" {alert['status']}"
        return f"Early sign{outcome}: {gainer} gaining from {loser} {where}"
    if alert.get("switching") and alert["low"] <= 0:
        return f"More people than usual are changing sides {where}"
    gain = f"{gainer} up {100 * alert['change']:.1f} points {where}"
    return f"{gain}, at the expense of {loser}" if loser else gain


def label(results: ResultsView, alert: dict[str, Any]) -> str:
    """Its kind, source and day."""
    sources = " and ".join(SOURCES[name] for name in alert.get("sources") or [alert["source"]])
    parts = KINDS[alert["kind"]], alert.get("status"), sources, spell(alert["day"])
    return " · ".join(filter(None, parts))


def cards(results: ResultsView, alert: dict[str, Any]) -> Iterator[Widget]:
    settles = "settles" in alert  # its figures are the early sign's, which has its own card
    whom = f"{alert['users']:,} people" if alert.get("users") else "10 or more people"
    lines = []
    if alert.get("low") is not None and not settles:
        change, low, high = (points(alert[name]) for name in ("change", "low", "high"))
        lines.append(
            f"By {spell(alert['day'])}, {results.parties[alert['party']]} had moved {change} "
            f"points since {spell(alert['since'])} (90% interval {low} to {high}), "
            f"measured on {whom}."
        )
    shifted = alert["kind"] == "shift"
    evidence = None if settles else alert.get("evidence")
    yield Card(
        label(results, alert),
        headline(results, alert),
        lines,
        results.colours.get(results.parties.get(alert.get("party") or "", ""), MUTED),
        ("See that week", f"event/{alert['since']}") if shifted else None,
        size="half" if evidence else "wide",
    )
    if evidence:
        rows = results.named(pl.DataFrame(evidence))
        yield Table(f"evidence-{alert['id']}", "What moved", whom, rows, EVIDENCE)
