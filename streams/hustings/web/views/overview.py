"""Who is ahead, and what has changed."""

from collections.abc import Iterator
from datetime import date, timedelta

import polars as pl

from hustings.campaign import NATIONAL
from hustings.web.blocks import Block, Card, Figure, Stat, Stats, View
from hustings.web.charts import bars, lines
from hustings.web.edition import SOURCES, Edition, as_day, last_day, points, spell
from hustings.web.views import trend

WEEK = timedelta(7)
MOST_STATS = 12
CAVEATS = {
    "combined": "the polls and each source, weighted by how well it has foretold them",
    "visits": "a browsing panel, calibrated on polls",
    "posts": "accounts that post, who are not the electorate",
}


def overview(edition: Edition) -> View:
    notes = edition.results.summary.get("notes")
    about = [Card("Notes", "About these figures", notes)] if notes else []
    if not edition.sources:
        why = "Shares appear once there are enough people, and a model to score them with."
        return View("No estimates yet", why, about)
    source = edition.sources[0]
    today = standings(edition.national.filter(source=source))
    state = " (provisional)" if today["kind"][0] == "provisional" else ""
    standfirst = f"Estimates for {spell(today['day'][0])}{state}, from {CAVEATS[source]}."
    blocks = [_stats(edition, today, source), *_trends(edition), *_seats(edition), *about]
    return View(sentence(today, _recent_shift(edition, today["day"][0])), standfirst, blocks)


def standings(estimates: pl.DataFrame) -> pl.DataFrame:
    """The last day, leader first, with each party's `change` in a week."""
    today = last_day(estimates)
    before = estimates.filter(day=today["day"][0] - WEEK).select("party", before="share")
    changed = today.join(before, "party", "left").with_columns(
        change=pl.col("share") - pl.col("before")
    )
    return changed.sort("share", "party", descending=[True, False])


def sentence(today: pl.DataFrame, shift: str | None) -> str:
    """A lead or a change is named only where it is larger than the intervals."""
    first, *others = today.rows(named=True)
    if not others:
        return f"{first['party']} unopposed"
    second = others[0]
    race = (
        f"{first['party']} ahead of {second['party']} by "
        f"{100 * (first['share'] - second['share']):.1f} points"
        if first["low"] > second["high"]
        else f"{first['party']} and {second['party']} too close to call"
    )
    if shift:
        return f"{race}; {shift}"
    moved = today.drop_nulls("change").sort("change", descending=True)
    clear = moved.filter(pl.col("change") > pl.col("share") - pl.col("low"))
    if clear.is_empty():
        return race if moved.is_empty() else f"{race}, with no clear change in a week"
    return f"{race}; {clear['party'][0]} up {100 * clear['change'][0]:.1f} points in a week"


def _recent_shift(edition: Edition, today: date) -> str | None:
    for alert in reversed(edition.results.alerts):
        national = alert["kind"] == "shift" and alert["region"] == NATIONAL
        if national and alert.get("low", 0) > 0 and as_day(alert["day"]) > today - 2 * WEEK:
            return f"{edition.parties[alert['party']]} gaining since {spell(alert['since'])}"
    return None


def _stats(edition: Edition, today: pl.DataFrame, source: str) -> Stats:
    items = []
    for row in today.head(MOST_STATS).iter_rows(named=True):
        details = [f"{100 * row['low']:.1f} to {row['high']:.1%}"]
        if row["change"] is not None:
            details.append(f"{points(row['change'])} in a week")
        items.append(
            Stat(row["party"], f"{row['share']:.1%}", details, edition.colours[row["party"]])
        )
    return Stats(items, f"{edition.whom(source)}. Ranges are 90% intervals.")


def _trends(edition: Edition) -> Iterator[Block]:
    marks = trend.marks(edition, [NATIONAL])
    sources = edition.sources
    for source in sources:
        own = (
            marks
            if source == "combined"
            else marks.filter(pl.col("by").fill_null(source) == source)
        )
        rows = pl.concat([edition.national.filter(source=source), own], how="diagonal_relaxed")
        kinds = set(rows["kind"])
        wide = source == sources[0] or len(sources) == 2
        yield Figure(
            f"shares-{source}",
            f"{SOURCES[source]}: share of support",
            edition.whom(source),
            rows,
            lines.shares(edition.colours, trend.span(edition), kinds, 340 if wide else 240),
            edition.colours,
            trend.key(kinds),
            "wide" if wide else "half",
        )


def _seats(edition: Edition) -> Iterator[Block]:
    if (chances := edition.table("chances")) is None:
        return
    whom, colours = edition.whom("visits"), edition.colours
    today = last_day(chances).drop_nulls("seats").sort("seats", descending=True)
    total = sum(region.get("seats") or 0 for region in edition.settings.get("region", []))
    if total and len(today):
        majority = total // 2 + 1
        seats = today.rename({"seats_low": "low", "seats_high": "high"})
        spec = bars.intervals(
            "seats", ".0f", colours, majority, f"{majority} of {total} is a majority"
        )
        yield Figure("seats", "Seats", whom, seats, spec, key="Bars are 90% intervals.")
    goal = "winning" if edition.settings.get("winner_takes_all") else "the most votes"
    favourite = last_day(chances).sort("chance", descending=True).row(0, named=True)
    yield Figure(
        "chances",
        f"Chance of {goal}: {favourite['party']}, {_chance(favourite['chance'])}",
        whom,
        chances.select("day", "party", "chance"),
        lines.daily("chance", ".0%", "party", colours, domain=[0, 1]),
        colours,
        "If the vote were held on each day.",
    )


def _chance(chance: float) -> str:
    """No estimate is a certainty."""
    return "over 99%" if chance > 0.99 else f"{chance:.0%}"
