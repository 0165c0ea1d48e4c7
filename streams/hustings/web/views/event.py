"""Did support move around a day? Its week against the weeks before."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import Any

import polars as pl

from hustings.errors import InputError
from hustings.results.effect import MIN_AFTER, MIN_BEFORE, WEEK, effect
from hustings.web.charts import bars, lines, maps
from hustings.web.results_view import SOURCES, ResultsView, as_day, points, spell
from hustings.web.views.regions import PEOPLE
from hustings.web.widgets import Card, Control, Figure, View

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
        for choice in sorted({day, *(among or _measurable(results))})
    ]
    controls = [Control("event", "Day", options, str(day), "page")]
    occasion = names.get(day, spell(day))
    try:
        sources = effect(results.raw, day)["sources"]
    except InputError:
        return View(f"{occasion}: too little to go on", "Choose another day.", controls=controls)
    why = (
        f"The week from {spell(day)} against the weeks before. A move is clear if it stands out "
        "from the usual day-to-day changes; that does not show what caused it."
    )
    if among:
        why += " For any other day, use the dashboard."
    widgets = [widget for name in sources for widget in _widgets(results, name, sources[name])]
    widgets.sort(key=lambda widget: widget.id.startswith("effect"))
    if verdict := _verdict(results, sources, day, occasion):
        return View(verdict, why, widgets, controls)
    for alert in reversed(results.gains):
        if 0 <= (as_day(alert["since"]) - day).days < WEEK:
            signs = f"{occasion}: signs of a gain for {results.parties[alert['party']]}"
            return View(signs, why, [_unconfirmed(results, alert), *widgets], controls)
    return View(f"{occasion}: no clear national move", why, widgets, controls)


def notable(results: ResultsView) -> list[date]:
    """The campaign's events and then the shifts, newest first; without any, the last week."""
    days = _measurable(results)
    shifts = [as_day(alert["since"]) for alert in results.raw.alerts if alert["kind"] == "shift"]
    marked = [*(day for day, _ in reversed(results.events)), *reversed(shifts)]
    last_week = days[: max(1, len(days) - WEEK + MIN_AFTER)][-1:]
    return [day for day in dict.fromkeys(marked) if day in days] or last_week


def is_measurable(results: ResultsView) -> bool:
    tested = results.polls_alone or "posts" in results.sources or "readings" in results.raw.tables
    return tested and bool(_measurable(results))


def _measurable(results: ResultsView) -> list[date]:
    days = results.raw.estimates["day"].unique().sort().to_list()
    return days[MIN_BEFORE : max(0, len(days) - MIN_AFTER + 1)]


def _verdict(results: ResultsView, sources: dict[str, Any], day: date, occasion: str) -> str | None:
    """A move goes under the occasion's name only if it began on that day or the next."""
    for name, found in sources.items():
        if clear := [move for move in found["national"] if move["significant"]]:
            move = max(clear, key=lambda move: move["change"])
            way, began = "up" if move["change"] > 0 else "down", as_day(move["began"] or day)
            words = f"{results.parties[move['party']]} {way} {100 * abs(move['change']):.1f} points"
            if name != "combined":
                words += f" in the {results.title(name).lower()}"
            if (lag := (began - day).days) in (0, 1):
                return f"{occasion}: {words}" + f", from {spell(began)}" * lag
            when = (
                "the day before"
                if lag == -1
                else f"{abs(lag)} days {'after' if lag > 0 else 'before'}"
            )
            return f"{words}, in a move that began on {spell(began)}, {when} {occasion}"
    return None


def _unconfirmed(results: ResultsView, alert: dict[str, Any]) -> Card:
    party = results.parties[alert["party"]]
    return Card(
        f"Alert · {SOURCES[alert['source']]} · {spell(alert['day'])}",
        "An alert found a gain that this view's test does not confirm",
        [
            f"The alert put {party} at {points(alert['change'])} points since "
            f"{spell(alert['since'])}. It follows the same people from day to day. The charts "
            "below compare whole weeks, and often need a larger move."
        ],
        results.colours[party],
        ("See the alert", "alerts"),
    )


def _widgets(results: ResultsView, source: str, found: dict[str, Any]) -> Iterator[Figure]:
    week, before = ([as_day(day) for day in found[period]] for period in ("week", "before"))
    colours, name = results.colours, results.title(source)
    near = results.estimates.filter(pl.col("day").is_between(before[0], week[1]), source=source)
    national = near.filter(region="national")
    whom = results.whom(source, week[1])
    spec = lines.shares(colours, (before[0], week[1]), {"estimate"}, 240)
    spec["layer"].insert(0, lines.shaded(week[0] - timedelta(1), week[1]))
    key = "The event's week is shaded. Bands are 90% intervals."
    yield Figure(f"week-{source}", f"{name}: before and after", whom, national, spec, colours, key)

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
        clear = ", ".join(
            moves.filter("significant")["region"].unique().sort().replace(results.regions)
        )
        verdict = f"Clear in {clear}." if clear else "No region's move is clear on its own."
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
