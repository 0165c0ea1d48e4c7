"""The Overview's part on who would win: coalitions, seats and chances."""

from collections.abc import Iterator

import polars as pl

from hustings.web.charts import INK, bars, lines
from hustings.web.results_view import ResultsView, last_day
from hustings.web.views import trend
from hustings.web.views.race import chance
from hustings.web.widgets import Figure, Table, Widget

IF_HELD = "If the vote were held on each day."
DOTS = "Dots are the seats to expect, and bars are 90% intervals."
RANGE = {"seats_low": "low", "seats_high": "high"}


def coalitions(results: ResultsView) -> Iterator[Widget]:
    if (table := results.table("coalitions")) is None:
        return
    rows, whom = table.rename({"coalition": "party"}), _whom(results, table)
    colours = _coalition_colours(results)
    if len(today := last_day(rows).drop_nulls("seats")):
        spec = bars.intervals("seats", ".0f", colours, *_majority(results))
        yield Figure("coalitions", "Seats by coalition", whom, today.rename(RANGE), spec, key=DOTS)
    likeliest = last_day(rows).sort("majority", descending=True).row(0, named=True)
    rows = rows.select("day", "party", chance="majority")
    yield Figure(
        "majorities",
        f"Chance of a majority: {likeliest['party']}, {chance(likeliest['majority'])}",
        whom,
        rows,
        lines.daily(
            "chance", ".0%", "party", colours, trend.days(rows), results.events, domain=[0, 1]
        ),
        colours,
        IF_HELD,
    )


def parties(results: ResultsView) -> Iterator[Widget]:
    if (chances := results.table("chances")) is None:
        return
    whom, colours = _whom(results, chances), results.colours
    today = last_day(chances).drop_nulls("seats").sort("seats", descending=True)
    if len(today):
        seats = today.rename(RANGE).filter(pl.col("high") > 0)
        seated = {party: colours[party] for party in seats["party"]}
        spec = bars.intervals("seats", ".0f", seated, *_majority(results))
        left_out = " Parties unlikely to win a seat are left out." * (len(seats) < len(today))
        yield Figure("seats", "Seats", whom, seats, spec, key=DOTS + left_out)
    if results.table("coalitions") is None:  # otherwise coming first is not what wins
        yield _first(results, chances, "seats" if len(today) else "votes")
    if "passes" in today and len(at_risk := today.filter(pl.col("passes") <= 0.99)):
        title = f"Near or below the {results.settings['seats']['threshold']:g}% threshold"
        columns = [("party", "Party", ""), ("passes", "Chance of passing", ".0%")]
        yield Table("threshold", title, whom, at_risk.sort("passes", descending=True), columns)


def _first(results: ResultsView, chances: pl.DataFrame, what: str) -> Figure:
    rows = chances.select("day", "party", "chance")
    favourite = last_day(chances).sort("chance", descending=True).row(0, named=True)
    title = f"Chance of the most {what}: {favourite['party']}, {chance(favourite['chance'])}"
    spec = lines.daily(
        "chance", ".0%", "party", results.colours, trend.days(rows), results.events, domain=[0, 1]
    )
    return Figure("chances", title, _whom(results, chances), rows, spec, results.colours, IF_HELD)


def _whom(results: ResultsView, table: pl.DataFrame) -> str:
    if "visits" not in results.sources or results.panel_adds_nothing:
        return "From the polls"
    return f"From the polls and {results.whom('visits', table['day'][-1])}"


def _majority(results: ResultsView) -> tuple[int, str]:
    regional = sum(region.get("seats") or 0 for region in results.settings.get("region", []))
    total = (results.settings.get("seats") or {}).get("total") or regional
    return total // 2 + 1, f"{total // 2 + 1} of {total} is a majority"


def _coalition_colours(results: ResultsView) -> dict[str, str]:
    """Each takes the colour of the first of its parties whose colour is still free."""
    colours: dict[str, str] = {}
    for coalition in results.settings["coalitions"]:
        own = (results.colours[results.parties[party]] for party in coalition["parties"])
        colours[coalition["name"]] = next((c for c in own if c not in colours.values()), INK)
    return colours
