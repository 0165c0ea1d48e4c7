"""Who is ahead, and what has changed."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

import polars as pl

from hustings.campaign import NATIONAL
from hustings.web.charts import lines
from hustings.web.results_view import SOURCES, ResultsView, as_day, last_day, points, spell
from hustings.web.views import seats, trend
from hustings.web.views.race import dateline, race
from hustings.web.widgets import Card, Figure, Stat, Stats, View, Widget

DAY, WEEK = timedelta(1), timedelta(7)
MAX_STATS = 12
NOT_VOTERS = " Those who post are not the electorate, and the lines move with who is posting."
CROWD = 6
"""More parties than this need more room."""


def overview(results: ResultsView) -> View:
    notes = results.notes
    about = [Card("Notes", "About these figures", notes)] if notes else []
    if not results.sources:
        why = "Shares appear once there are enough people, and a model to score them with."
        so_far = f"Records received so far: {results.raw.summary.get('received', 0):,}."
        return View("No estimates yet", f"{why} {so_far}", about)
    source = results.sources[0]
    estimates = results.national.filter(source=source)
    day, shift = estimates["day"][-1], _recent_shift(results, estimates)
    # The headline and the tiles share one period, so that they cannot disagree.
    base = as_day(shift["since"]) - DAY if shift else day - WEEK
    period = f"since {spell(base)}" if shift else "in a week"
    today = _standings(estimates, base)

    headline = race(today.rows(named=True), seats.favourite(results))
    if source == "posts":
        headline = f"In social posts, {headline}"
    headline += _change(results, today, shift, period)
    standfirst = dateline(results, today.row(0, named=True))
    if governing := seats.governing(results):
        headline, standfirst = governing, f"{headline}. {standfirst}"
    return View(
        headline,
        standfirst,
        [
            _stats(results, today, period),
            *seats.coalitions(results),
            *_trends(results),
            *seats.parties(results),
            *about,
        ],
    )


def _standings(estimates: pl.DataFrame, base: date) -> pl.DataFrame:
    """The last day, leader first, with each party's `change` since `base`, and its `margin`."""
    share, low, high = map(pl.col, ("share", "low", "high"))
    before = estimates.filter(day=base).select("party", before=share, half_width=high - share)
    today = last_day(estimates).join(before, "party", "left")
    margin = ((share - low) ** 2 + pl.col("half_width") ** 2).sqrt()
    changed = today.with_columns(change=share - pl.col("before"), margin=margin)
    return changed.sort("share", "party", descending=[True, False])


def _recent_shift(results: ResultsView, estimates: pl.DataFrame) -> dict[str, Any] | None:
    days = estimates["day"]
    for alert in results.gains[::-1]:
        if as_day(alert["day"]) > days[-1] - 2 * WEEK and as_day(alert["since"]) - DAY in days:
            return alert
    return None


def _change(
    results: ResultsView, today: pl.DataFrame, shift: dict[str, Any] | None, period: str
) -> str:
    """A gain is named if it is larger than its margin, or bears out an alert."""
    moved, change = today.drop_nulls("change").sort("change", descending=True), pl.col("change")
    clear = change > pl.col("margin")
    if shift:
        clear |= (pl.col("party") == results.parties[shift["party"]]) & (change >= shift["low"])
    if len(gains := moved.filter(clear, change.round(3) > 0)):
        return f"; {gains['party'][0]} up {100 * gains['change'][0]:.1f} points {period}"
    return f", with no clear change {period}" if len(moved) > 1 else ""


def _stats(results: ResultsView, today: pl.DataFrame, period: str) -> Stats:
    items = []
    for row in today.head(MAX_STATS).iter_rows(named=True):
        details = [f"{100 * row['low']:.1f} to {row['high']:.1%}"]
        if row["change"] is not None:
            details.append(f"{points(row['change'])} {period}")
        items.append(
            Stat(row["party"], f"{row['share']:.1%}", details, results.colours[row["party"]])
        )
    changes = "; changes are in points" if today["change"].count() else ""
    return Stats(items, f"Ranges are 90% intervals{changes}.")


def _trends(results: ResultsView) -> Iterator[Widget]:
    marks = trend.marks(results, [NATIONAL])
    sources = results.sources
    for source in sources:
        combined = source == "combined"
        own = marks if combined else marks.filter(pl.col("by").fill_null(source) == source)
        estimates = results.national.filter(source=source)
        average = [trend.average(results, estimates)] if source == sources[0] else []
        rows = pl.concat([estimates, *average, own], how="diagonal_relaxed")
        wide = source == sources[0] or len(sources) == 2
        key = _weights(results) if combined else NOT_VOTERS * (source == "posts")
        yield _trend(results, source, f"shares-{source}", "share of support", rows, wide, key)
        if source == sources[0] and (small := _smaller(estimates)):
            rows = rows.filter(pl.col("party").is_in(small))
            yield _trend(results, source, "smaller", "the smaller parties, closer up", rows, True)


def _trend(
    results: ResultsView,
    source: str,
    id: str,
    title: str,
    rows: pl.DataFrame,
    wide: bool,
    key: str = "",
) -> Figure:
    kinds, present = set(rows["kind"]), set(rows["party"])
    colours = {party: colour for party, colour in results.colours.items() if party in present}
    height = (340 if wide else 240) + 15 * max(0, min(len(colours), lines.MAX_LABELS) - CROWD)
    spec = lines.shares(
        colours, trend.span(results), kinds, height, trend.reach(rows), results.events
    )
    title, key = f"{results.title(source)}: {title}", trend.key(kinds) + key
    return Figure(
        id, title, results.whom(source), rows, spec, colours, key, "wide" if wide else "half"
    )


def _smaller(estimates: pl.DataFrame) -> list[str]:
    """In a crowded field, the parties with under half the leader's share."""
    today, share = last_day(estimates), pl.col("share")
    small = today.filter(share < share.max() / 2)["party"].to_list()
    return small if len(today) > CROWD and len(small) > 2 else []


def _weights(results: ResultsView) -> str:
    if results.polls_alone:
        return ""
    if not results.movers:
        return " No source adds to the polls, so the lines move only with a new poll."
    if (blend := results.table("blend")) is None:
        return ""
    weights = dict(last_day(blend).select("source", "weight").rows())
    parts = (f"{SOURCES[name].lower()} {weights.get(name, 0):.0%}" for name in results.movers)
    return f" The weight of each source's evidence is now: {', '.join(parts)}."
