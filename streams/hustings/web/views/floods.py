"""Floods: many accounts posting copies of one text."""

from typing import Any

import polars as pl

from hustings.web.charts import INK, lines
from hustings.web.results_view import ResultsView, spell
from hustings.web.views import alerts
from hustings.web.widgets import Figure, View, Widget
from hustings_models.election import MIN_PEOPLE

WHY = "Near-identical posts count as one voice, and an account with no other post is not counted."


def floods(results: ResultsView) -> View:
    found = raised(results)
    latest = found[::-1][: alerts.MAX_ALERTS]
    widgets: list[Widget] = [card for alert in latest for card in alerts.cards(results, alert)]
    if len(rows := removed(results)):
        spec = lines.daily(
            "accounts",
            ",d",
            "reason",
            {"coordination": INK},
            (results.start, rows["day"][-1]),
            results.events,
        )
        whom = "All those known by each day"
        key = "Days with too few to publish are left out."
        widgets.insert(
            0,
            Figure(
                "floods",
                "Accounts removed for posting only copies",
                whom,
                rows,
                spec,
                key=key,
                size="wide",
            ),
        )
    if not found:
        return View(
            "Some accounts post only copies, but no flood has raised an alert", WHY, widgets
        )
    count = "One flood," if len(found) == 1 else f"{len(found):,} floods, the latest"
    return View(f"{count} on {spell(found[-1]['day'])}", WHY, widgets)


def raised(results: ResultsView) -> list[dict[str, Any]]:
    return [alert for alert in results.raw.alerts if alert["kind"] == "coordination"]


def removed(results: ResultsView) -> pl.DataFrame:
    table = results.raw.tables.get("removed", pl.DataFrame())
    return (
        table.filter(pl.col("accounts") >= MIN_PEOPLE, reason="coordination")
        if len(table)
        else table
    )
