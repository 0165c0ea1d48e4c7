"""The rows behind a chart of shares, for the nation or the regions."""

from datetime import date, timedelta
from typing import Any

import numpy as np
import polars as pl

from hustings.web.results_view import ResultsView, as_day
from hustings.web.views.alerts import headline

DAYS_AHEAD = 60
MARKS = pl.Schema(
    {
        "day": pl.Date(),
        "region": pl.String(),
        "kind": pl.String(),
        "note": pl.String(),
        "label": pl.String(),
        "by": pl.String(),
    }
)
KEYS = {
    "estimate": "Bands are 90% intervals.",
    "average": "Any dashed lines are the polls alone.",
    "poll": "Dots are polls, as shares of these parties.",
    "provisional": "Rings and dotted lines are provisional: the day is still open.",
    "alert": "▲ marks an alert.",
}


def span(results: ResultsView) -> tuple[date, date]:
    """The campaign, unless most of it is still to come."""
    return results.start, min(results.end, results.estimates["day"][-1] + timedelta(DAYS_AHEAD))


def reach(rows: pl.DataFrame) -> tuple[float, float]:
    """Every line and poll, and all but the widest bands: those of a thin start dwarf the rest."""
    share, low, high = (rows[name].drop_nulls().to_numpy() for name in ("share", "low", "high"))
    last = -rows["party"].drop_nulls().n_unique()
    return (
        float(min(share.min(), np.quantile(low, 0.02), low[last:].min())),
        float(max(share.max(), np.quantile(high, 0.98), high[last:].max())),
    )


def days(rows: pl.DataFrame) -> tuple[date, date] | None:
    """The first and the last."""
    return None if rows.is_empty() else (rows["day"].sort()[0], rows["day"].sort()[-1])


def marks(results: ResultsView, regions: list[str]) -> pl.DataFrame:
    """Polls and alerts, as rows to add to these regions' estimates."""
    settled = {alert.get("settles") for alert in results.raw.alerts}
    rows = [
        (
            as_day(alert["day"]),
            alert["region"],
            "alert",
            headline(results, alert),
            _label(results, alert),
            alert["source"],
        )
        for alert in results.raw.alerts
        if alert.get("party") and "settles" not in alert and alert["id"] not in settled
    ]
    frames = [pl.DataFrame(rows, MARKS, orient="row")]
    if (polls := results.table("polls")) is not None:
        # Estimates are shares of these parties, so polls must be. Each has a row for every party.
        # One that leaves a party out is shown as it was reported.
        poll = pl.int_range(pl.len()) // len(results.parties)
        share = pl.col("share")
        total = pl.when(share.has_nulls()).then(1).otherwise(share.sum()).over(poll)
        polls = polls.with_columns(share / total).drop_nulls("share")
        note = pl.col("pollster").cast(pl.String).fill_null("Poll")
        frames.append(
            polls.select("day", "region", "party", "share", kind=pl.lit("poll"), note=note)
        )
    together = pl.concat(frames, how="diagonal_relaxed")
    return together.filter(
        pl.col("region").is_in(regions), pl.col("day").is_between(*span(results))
    )


def average(results: ResultsView, rows: pl.DataFrame) -> pl.DataFrame:
    """The polls alone, as rows to add to these estimates, on their days and in their regions."""
    if (table := results.table("poll_average")) is None or results.polls_only(results.sources[0]):
        return rows.clear()
    beside = table.join(
        rows.select("day", "region", "party", "source"),
        ["day", "region", "party"],
        maintain_order="left",
    )
    return beside.select("day", "source", "region", "party", "share", kind=pl.lit("average"))


def _label(results: ResultsView, alert: dict[str, Any]) -> str:
    if alert.get("switching") and alert["low"] <= 0:
        return "Alert: people changing sides"
    kind = "Early sign" if alert["kind"] == "early" else "Alert"
    return f"{kind}: {results.parties[alert['party']]} gaining"


def key(kinds: set[str]) -> str:
    return " ".join(words for kind, words in KEYS.items() if kind in kinds)
