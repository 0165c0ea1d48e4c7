"""What each party talks about, and who among those that post is changing sides."""

from collections.abc import Iterator

import polars as pl

from hustings.web.blocks import Block, Figure, Table, View
from hustings.web.charts import INK, MUTED, bars, grids, lines
from hustings.web.edition import Edition, last_day, spell

TERMS = 10
GROUPS = {"active": INK, "all": MUTED, "silent": "#b8bfc7"}
RATES = {"everyone": INK, "the same people each day": "#a3abb5"}


def posts(edition: Edition) -> View:
    blocks = [*_groups(edition), *_changes(edition), *_flows(edition), *_profiles(edition)]
    if not blocks:
        return View(
            "No posts to describe yet", "The model learns from the roster's own posts first."
        )
    why = "Those who post are not the electorate: read these for movement more than for level."
    return View("What people post, and who is changing sides", why, blocks)


def _groups(edition: Edition) -> Iterator[Block]:
    if (groups := edition.table("groups")) is None:
        return
    today = last_day(groups.filter(pl.col("group").is_in(GROUPS)).drop_nulls("share"))
    if len(today):
        counts = dict(today.select("group", "users").iter_rows())
        whom = ", ".join(f"{group} {users:,}" for group, users in counts.items())
        withheld = "".join(
            f" Too few are {group} to show." for group in GROUPS if group not in counts
        )
        shown = {group: GROUPS[group] for group in counts}
        yield Figure(
            "groups",
            "Active against silent accounts",
            f"Share of support on {spell(today['day'][0])}. Accounts: {whom}",
            today,
            bars.paired("party", "share", ".0%", "group", shown),
            shown,
            f"Active accounts post often about politics, and silent ones seldom.{withheld}",
        )


def _changes(edition: Edition) -> Iterator[Block]:
    if (changes := edition.table("changes")) is None:
        return
    rates = changes.filter(pl.col("day") >= edition.start, group="all")
    rates = rates.rename(dict(zip(("rate", "constant_rate"), RATES, strict=True)))
    rows = rates.unpivot(
        list(RATES), index=["day", "users"], variable_name="among", value_name="rate"
    )
    yield Figure(
        "changes",
        "Accounts that change party each day",
        edition.whom("posts"),
        rows.drop_nulls("rate"),
        lines.daily("rate", ".1~%", "among", RATES),
        RATES,
    )


def _flows(edition: Edition) -> Iterator[Block]:
    during = pl.col("day") >= edition.start
    if (flows := edition.table("flows")) is not None:
        total = (
            flows.filter(during, pl.col("from") != pl.col("to"))
            .group_by("from", "to")
            .agg(pl.col("users").sum())
        )
        yield Figure(
            "flows",
            "Flows between parties",
            f"Moves that 10 or more made on one day, among {edition.whom('posts')}",
            total.sort("from", "to"),
            grids.flows(list(edition.colours)),
            key="Added up over the campaign: an account can move more than once.",
        )
    if (rising := edition.table("rising")) is not None:
        best = rising.filter(during).sort("day", "lift", descending=True)
        moves = best.group_by("day", "from", "to", maintain_order=True)
        terms = moves.agg(terms=pl.col("term").head(3).str.join(", ")).head(6)
        columns = [
            ("day", "Day", ""),
            ("from", "From", ""),
            ("to", "To", ""),
            ("terms", "Terms", ""),
        ]
        whom = "The latest moves made by 10 or more accounts"
        yield Table("rising", "What those who moved began to say", whom, terms, columns)


def _profiles(edition: Edition) -> Iterator[Block]:
    if (profiles := edition.table("profiles")) is None:
        return
    for place, party in enumerate(edition.colours):
        terms = (
            profiles.filter(party=party)
            .sort("rank")
            .unique("term", keep="first", maintain_order=True)
        )
        terms = terms.head(TERMS).sort("weight", descending=True, maintain_order=True)
        spec = bars.bars("term", "weight", ".2r", edition.colours)
        whom = "Telling terms of its accounts on the roster"
        yield Figure(f"profile-{place}", f"{party}: profile", whom, terms, spec, size="small")
