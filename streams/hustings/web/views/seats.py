"""Who would win: coalitions, seats and chances. The Overview shows the first of these."""

from collections.abc import Iterator

import polars as pl

from hustings.web.charts import INK, bars, lines
from hustings.web.results_view import ResultsView, last_day, spell
from hustings.web.views import trend
from hustings.web.views.race import PROBABLE, chance, majority
from hustings.web.widgets import Figure, Table, View, Widget

IF_HELD = "If the vote were held on each day."
DOTS = "Dots are the seats to expect, and bars are 90% intervals."
RANGE = {"seats_low": "low", "seats_high": "high"}


def seats(results: ResultsView) -> View:
    today = last_day(results.named(results.raw.tables["chances"])).sort(
        "seats", descending=True, maintain_order=True
    )
    first = today.row(0, named=True)
    largest = (
        f"{first['party']} would win about {first['seats']:.0f} seats "
        f"(90% interval {first['seats_low']:.0f} to {first['seats_high']:.0f})"
    )
    about = f"The figures are for a vote on {spell(first['day'])}, where {_majority(results)[1]}."
    widgets = [*coalitions(results), *parties(results), *_threshold(results), *_over_time(results)]
    if headline := governing(results):
        return View(headline, f"{largest}. {about}", widgets)
    return View(largest, about, widgets)


def governing(results: ResultsView) -> str | None:
    """The coalitions' race in words."""
    if (table := results.table("coalitions")) is None:
        return None
    ranked = last_day(table).sort("majority", descending=True, maintain_order=True)
    return majority(ranked.rows(named=True))


def favourite(results: ResultsView) -> str | None:
    if (chances := results.table("chances")) is None:
        return None
    return next(iter(last_day(chances).filter(pl.col("chance") >= PROBABLE)["party"]), None)


def coalitions(results: ResultsView) -> Iterator[Widget]:
    if (table := results.table("coalitions")) is None:
        return
    rows, whom = table.rename({"coalition": "party"}), _whom(results, table)
    colours = _coalition_colours(results)
    if len(today := last_day(rows).drop_nulls("seats")):
        spec = bars.intervals("seats", ".0f", colours, *_majority(results))
        yield Figure("coalitions", "Seats by coalition", whom, today.rename(RANGE), spec, key=DOTS)
    likeliest = (
        last_day(rows).sort("majority", descending=True, maintain_order=True).row(0, named=True)
    )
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
    today = (
        last_day(chances).drop_nulls("seats").sort("seats", descending=True, maintain_order=True)
    )
    if len(today):
        rows = today.rename(RANGE).filter(pl.col("high") > 0)
        seated = {party: colours[party] for party in rows["party"]}
        spec = bars.intervals("seats", ".0f", seated, *_majority(results))
        left_out = " Parties unlikely to win a seat are left out." * (len(rows) < len(today))
        yield Figure("seats", "Seats", whom, rows, spec, key=DOTS + left_out)
    if results.table("coalitions") is None:  # otherwise coming first is not what wins
        yield _first(results, chances, "seats" if len(today) else "votes")


def _over_time(results: ResultsView) -> Iterator[Widget]:
    """Of the coalitions, if there are any."""
    rows, colours = results.named(results.raw.tables["chances"]), results.colours
    if (table := results.table("coalitions")) is not None:
        rows, colours = table.rename({"coalition": "party"}), _coalition_colours(results)
    rows = rows.select("day", "party", "seats", *RANGE).rename(RANGE)
    spec = lines.daily(
        "seats", ".0f", "party", colours, trend.days(rows), results.events, banded=True, zero=False
    )
    key = f"{IF_HELD} {trend.KEYS['estimate']}"
    yield Figure(
        "seats-by-day", "Seats, day by day", _whom(results, rows), rows, spec, colours, key, "wide"
    )


def _threshold(results: ResultsView) -> Iterator[Widget]:
    today = last_day(results.named(results.raw.tables["chances"]))
    whom = _whom(results, today)
    if "passes" in today and len(at_risk := today.filter(pl.col("passes") <= 0.99)):
        title = f"Near or below the {results.settings['seats']['threshold']:g}% threshold"
        columns = [("party", "Party", ""), ("passes", "Chance of passing", ".0%")]
        rows = at_risk.select("day", "party", "passes").sort(
            "passes", descending=True, maintain_order=True
        )
        yield Table("threshold", title, whom, rows, columns)


def _first(results: ResultsView, chances: pl.DataFrame, what: str) -> Figure:
    rows = chances.select("day", "party", "chance")
    best = last_day(chances).sort("chance", descending=True, maintain_order=True).row(0, named=True)
    title = f"Chance of the most {what}: {best['party']}, {chance(best['chance'])}"
    spec = lines.daily(
        "chance", ".0%", "party", results.colours, trend.days(rows), results.events, domain=[0, 1]
    )
    return Figure("chances", title, _whom(results, chances), rows, spec, results.colours, IF_HELD)


def _whom(results: ResultsView, table: pl.DataFrame) -> str:
    """Under the paper's method the chances are the panel's own."""
    own = results.settings["method"] == "paper" and "visits" in results.sources
    return results.whom("visits" if own else results.sources[0], table["day"][-1])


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
