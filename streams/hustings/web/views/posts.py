"""What each party talks about, and who among those that post is changing sides."""

from collections.abc import Iterator

import polars as pl

from hustings.web.charts import GREY, INK, PALE, bars, grids, lines
from hustings.web.results_view import ResultsView, last_day
from hustings.web.views import alerts, trend
from hustings.web.widgets import Figure, Table, View, Widget

TABLES = "sides", "groups", "changes", "flows", "profiles"
TERMS = 10
GROUPS = {"active": INK, "all": GREY, "silent": PALE}
SIDES = {"any": "show a side", "none": "show no side"}
RATES = {"any change": INK, "to another party": GREY}


def posts(results: ResultsView) -> View:
    parts = _sides, _groups, _changes, _flows, _shifts, _profiles
    widgets = [widget for part in parts for widget in part(results)]
    why = "Those who post are not the electorate, and who posts changes from day to day."
    return View("What people post, and who is changing sides", why, widgets)


def _sides(results: ResultsView) -> Iterator[Widget]:
    if (sides := results.table("sides")) is None:
        return
    both = sides.filter(pl.len().over("day") == len(SIDES))
    if both.is_empty():
        return
    users = pl.col("users")
    rows = both.with_columns(pl.col("side").replace(SIDES), share=users / users.sum().over("day"))
    today, colours = last_day(rows), dict(zip(SIDES.values(), (GREY, INK), strict=True))
    none = today.filter(side=SIDES["none"]).row(0, named=True)
    yield Figure(
        "sides",
        f"{none['share']:.0%} of accounts show no side",
        f"{none['users']:,} of {today['users'].sum():,} accounts {results.window(none['day'])}",
        rows,
        lines.daily(
            "share", ".0%", "side", colours, trend.days(rows), results.events, domain=[0, 1]
        ),
        colours,
        "An account that shows no side is left out of every party's share.",
    )


def _groups(results: ResultsView) -> Iterator[Widget]:
    if (groups := results.table("groups")) is None:
        return
    today = last_day(groups.filter(pl.col("group").is_in(GROUPS)).drop_nulls("share"))
    if today.is_empty():
        return
    counts, settings = dict(today.select("group", "users").iter_rows()), results.settings["posts"]
    best = results.settings["method"] == "best"
    acts = "posts" if best else "interactions with a party"
    rules = {
        "active": f"{settings['active_a_day']:g} or more {acts} a day",
        "silent": f"up to {settings['silent_a_day']:g} {acts} a day",
    }
    key = [
        f"{group.capitalize()} accounts make {rule}."
        if group in counts
        else f"{group.capitalize()} accounts ({rule}) are withheld, as one group is too small."
        for group, rule in rules.items()
    ]
    whom = results.whom("posts", today["day"][0])
    if best:
        whom += f"; {counts['all']:,} have a clear party"
        key.append(
            "The Overview's shares differ: they weigh each account by how sure the model is, "
            "and correct for its mistakes."
        )
    shown = {group: GROUPS[group] for group in counts}
    sizes = "".join(f"; {counts[group]:,} are {group}" for group in rules if group in counts)
    yield Figure(
        "groups",
        "Active and silent accounts",
        whom + sizes,
        today,
        bars.paired("party", "share", ".0%", "group", shown, len(today)),
        shown,
        " ".join(key),
    )


def _changes(results: ResultsView) -> Iterator[Widget]:
    if (changes := results.table("changes")) is None:
        return
    rates = changes.filter(pl.col("day") >= results.start, group="all")
    rates = rates.rename(dict(zip(("rate", "constant_rate"), RATES, strict=True)))
    rows = rates.unpivot(
        list(RATES), index=["day", "users"], variable_name="change", value_name="rate"
    )
    rows = rows.drop_nulls("rate")
    yield Figure(
        "changes",
        "Accounts whose party changes each day",
        "{users} accounts counted on both the latest day and the day before",
        rows,
        lines.daily("rate", ".1~%", "change", RATES, trend.days(rows), results.events),
        RATES,
        "“Any change” includes moves to and from no clear party. The model's doubt about accounts "
        "that post little counts too, so look for peaks.",
    )


def _flows(results: ResultsView) -> Iterator[Widget]:
    during, days = pl.col("day") >= results.start, results.window_days
    period = {1: "day", 7: "week"}.get(days, f"{days} days")
    if (flows := results.table("flows")) is not None:
        # Each day compares two windows, so a move is in several days' counts, and whole in one.
        moves = flows.filter(during, pl.col("from") != pl.col("to")).sort("users", "day")
        yield Figure(
            "flows",
            "Flows between parties",
            f"The most accounts that made each move from one {period} to the next",
            moves.unique(["from", "to"], keep="last").sort("from", "to"),
            grids.flows(list(results.colours)),
            key="Counts under 10 are left out. The model's doubt moves some accounts both ways, "
            "so compare a move with its reverse.",
            empty=f"Fewer than 10 accounts had one clear party in one {period} and another in the "
            "next, for each pair of parties. A smaller move is not ruled out.",
        )
    if (rising := results.table("rising")) is not None:
        best = rising.filter(during).sort("day", "lift", descending=True)
        word = pl.col("term").str.strip_prefix("#")
        distinct = pl.col("term").filter(word.is_first_distinct())
        routes = best.group_by("day", "from", "to", maintain_order=True)
        terms = routes.agg(terms=distinct.head(3).str.join(", ")).head(6)
        columns = [
            ("day", "Day", ""),
            ("from", "From", ""),
            ("to", "To", ""),
            ("terms", "Terms", ""),
        ]
        whom = "The latest moves made by 10 or more accounts"
        yield Table("rising", "What those who moved began to say", whom, terms, columns)


def _shifts(results: ResultsView) -> Iterator[Widget]:
    return alerts.shifts(results, ["posts", "combined"])


def _profiles(results: ResultsView) -> Iterator[Widget]:
    if (profiles := results.table("profiles")) is None:
        return
    for place, party in enumerate(results.colours):
        terms = (
            profiles.filter(party=party)
            .sort("rank")
            .unique("term", keep="first", maintain_order=True)
        )
        terms = terms.head(TERMS).sort("weight", descending=True, maintain_order=True)
        spec = bars.bars("term", "weight", ".2r", results.colours)
        whom = "Its most telling terms, by weight"
        yield Figure(f"profile-{place}", f"{party}: profile", whom, terms, spec, size="small")
