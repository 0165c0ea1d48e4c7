"""Did support move around a day? Its week against the week before."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import Any

import polars as pl

from hustings.errors import InputError
from hustings.results.effect import MIN_AFTER, MIN_BEFORE, WEEK, effect
from hustings.web.charts import bars, lines, maps
from hustings.web.results_view import ResultsView, as_day, points, spell
from hustings.web.views.regions import PEOPLE
from hustings.web.widgets import Control, Figure, View

MAX_NAMED = 8
POINTS = pl.col("change", "low", "high") * 100
CERTAINTY = (
    (((pl.col("low") > 0) | pl.col("significant")).cast(int) + pl.col("significant").cast(int))
    .replace_strict(dict(enumerate(maps.CERTAINTIES)))
    .alias("certainty")
)


def event(results: ResultsView, day: date | None = None, among: Sequence[date] = ()) -> View:
    """`among` limits the days on offer to those that a report holds."""
    day = day or next(iter(notable(results)), None)
    if day is None:
        needs = f"{MIN_BEFORE} sealed days before it and {MIN_AFTER} from it on"
        return View("Too early to measure an event", f"To be measured, a day needs {needs}.")
    names = dict(results.events)
    options = [
        (str(choice), f"{spell(choice)}: {names[choice]}" if choice in names else spell(choice))
        for choice in sorted({day, *(among or measurable(results))})
    ]
    controls = [Control("event", "Day", options, str(day), "page")]
    occasion = names.get(day, spell(day))
    try:
        sources = effect(results.raw, day)["sources"]
    except InputError:
        return View(f"{occasion}: too little to go on", "Choose another day.", controls=controls)
    [(source, found)] = sources.items()
    (first, last), (before, _) = (map(as_day, found[period]) for period in ("week", "before"))
    why = (
        f"{spell(first)} to {spell(last)}, against the {(first - before).days} days before. A move "
        "is clear if it stands out from the noise; that does not show what caused it."
    )
    if not results.polls_alone:
        why += " It is measured on the same people before and after."
    if among:
        why += " For any other day, use the dashboard."
    source = source if source in results.sources else results.sources[0]
    widgets = list(_widgets(results, source, found))
    return View(_verdict(results, source, found["national"], day, occasion), why, widgets, controls)


def notable(results: ResultsView) -> list[date]:
    """The campaign's events and then the shifts, newest first; without any, the last week."""
    days = measurable(results)
    shifts = [as_day(alert["since"]) for alert in results.raw.alerts if alert["kind"] == "shift"]
    marked = [*(day for day, _ in reversed(results.events)), *reversed(shifts)]
    last_week = days[: max(1, len(days) - WEEK + MIN_AFTER)][-1:]
    return [day for day in dict.fromkeys(marked) if day in days] or last_week


def measurable(results: ResultsView) -> list[date]:
    """The days on which a source's reading begins or, with polls alone, all but the outermost."""
    days = results.raw.estimates["day"].unique().sort()
    if results.polls_alone:
        return days[MIN_BEFORE : max(0, len(days) - MIN_AFTER + 1)].to_list()
    if (readings := results.table("readings")) is None or "change" not in readings:
        return []
    first = readings.select(pl.col("day") - pl.duration(days=pl.col("days") - 1))["day"]
    return days.filter(days.is_in(first.unique().implode())).to_list()


def _verdict(
    results: ResultsView, source: str, moves: list[dict[str, Any]], day: date, occasion: str
) -> str:
    """A move goes under the occasion's name only if it began on that day or the next."""
    if not (clear := [move for move in moves if move["significant"]]):
        return f"{occasion}: no clear national move"
    move = max(clear, key=lambda move: move["change"])
    way = "up" if move["change"] > 0 else "down"
    words = f"{results.parties[move['party']]} {way} {100 * abs(move['change']):.1f} points"
    if source != "combined":
        words += f" in the {results.title(source).lower()}"
    if not move["began"]:
        return f"{words} around {occasion}, in a move with no clear first day"
    began = as_day(move["began"])
    if (lag := (began - day).days) in (0, 1):
        return f"{occasion}: {words}" + f", from {spell(began)}" * lag
    when = "the day before" if lag == -1 else f"{abs(lag)} days {'after' if lag > 0 else 'before'}"
    return f"{words}, in a move that began on {spell(began)}, {when} {occasion}"


def _widgets(results: ResultsView, source: str, found: dict[str, Any]) -> Iterator[Figure]:
    week, before = ([as_day(day) for day in found[period]] for period in ("week", "before"))
    colours, name = results.colours, results.title(source)
    near = results.estimates.filter(pl.col("day").is_between(before[0], week[1]), source=source)
    shown = results.sources[0]  # a source's own shares also move with who takes part
    national = results.national.filter(pl.col("day").is_between(before[0], week[1]), source=shown)
    spec = lines.shares(colours, (before[0], week[1]), {"estimate"}, 240)
    spec["layer"].insert(0, lines.shaded(week[0] - timedelta(1), week[1]))
    key = "The days from the event on are shaded. Bands are 90% intervals."
    title, whom = f"{results.title(shown)}: before and after", results.whom(shown, week[1])
    yield Figure(f"week-{source}", title, whom, national, spec, colours, key)

    whom = results.whom(source, week[1])
    if source == "combined" and results.movers:  # the move is measured without the polls
        whom = " and ".join(results.heads(mover, week[1]) for mover in results.movers)
    moves = _moves(results, found["national"]).sort("change", descending=True)
    spec = bars.intervals("change", "+.1f", colours, 0, "Points")
    clear = ", ".join(moves.filter("significant")["party"])
    verdict = f"Clear for {clear}." if clear else "None is clear."
    key = f"Bars are 90% intervals. A clear move must pass a stricter test. {verdict}"
    yield Figure(f"move-{source}", f"{name}: the national move", whom, moves, spec, key=key)

    if found["regions"]:
        moves = _moves(results, found["regions"]).sort("change", descending=True)
        counts = near.group_by("region").agg(pl.col("users").last())
        gains = moves.unique("region", keep="first").join(counts, "region", "left").sort("region")
        gains = gains.with_columns(
            PEOPLE, CERTAINTY, name=pl.col("region").replace(results.regions), points="change"
        )
        clear = "; ".join(
            f"{party} {points(change / 100)} in {results.regions.get(region, region)}"
            for region, party, change in moves.filter("significant")["region", "party", "change"]
            .head(MAX_NAMED)
            .rows()
        )
        more = max(0, moves["significant"].sum() - MAX_NAMED)
        verdict = (
            f"Clear: {clear}{f'; and {more} more' if more else ''}."
            if clear
            else "No region's move is clear."
        )
        yield Figure(
            f"effect-{source}",
            f"{name}: largest gain by region, in points",
            whom,
            gains,
            maps.by_certainty(results.shapes, colours),
            colours if results.shapes else {},
            f"{verdict} A gain is suggestive if its 90% interval is above zero, as some will be "
            "by chance. Regions with too few people are left out.",
        )


def _moves(results: ResultsView, moves: list[dict[str, Any]]) -> pl.DataFrame:
    return results.named(pl.DataFrame(moves, infer_schema_length=None)).with_columns(POINTS)
