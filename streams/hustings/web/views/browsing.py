"""What the panel's model has learnt, and how its days differ."""

from collections.abc import Iterator

import polars as pl

from hustings.web.charts import INK, PALE, bars, grids, lines, number, tooltip
from hustings.web.results_view import ResultsView
from hustings.web.widgets import Figure, Table, View, Widget

TABLES = "sites", "em", "jaccard"
SITES = 10
MAX_DAYS = 60
FITS = {"earlier fits": PALE, "latest fit": INK}
TEACHERS = {
    "polls": "the regions' polls",
    "sites": "each party's known sites",
    "answers": "panelists' answers",
}


def browsing(results: ResultsView) -> View:
    widgets = [*_sites(results), *_weights(results), *_convergence(results), *_distances(results)]
    if results.panel_adds_nothing:
        why = (
            "What people visit does not follow the regional polls, the parties' sites or the "
            "panelists' answers clearly enough, so the panel's estimate is the poll average."
        )
        return View("Browsing does not tell the parties' voters apart", why, widgets)
    return View("The sites that tell the parties' voters apart", _taught(results), widgets)


def _taught(results: ResultsView) -> str:
    scores = results.raw.summary.get("scores", {}).get("visits", {})
    teachers = [name for key, name in TEACHERS.items() if key in scores.get("teachers", ["polls"])]
    text = f"Party is inferred from visits, by a model that learnt from {' and '.join(teachers)}."
    if checked := scores.get("cross_validation"):
        text += f" It gets {checked['accuracy']:.0%} of {checked['users']:,} unseen answers right."
    return text


def _weights(results: ResultsView) -> Iterator[Widget]:
    if (weights := results.table("margins")) is None or not weights["population"].count():
        return
    columns = [("attribute", "Attribute", ""), ("value", "Group", "")]
    columns += [(name, name.capitalize(), ".1%") for name in ("panel", "weighted", "population")]
    size = results.raw.summary["scores"]["visits"]["effective_sample_size"]
    whom = f"The effective sample size is {size:,}"
    yield Table("margins", "How the panel is weighted", whom, weights.drop_nulls(), columns)


def _sites(results: ResultsView) -> Iterator[Widget]:
    if (sites := results.table("sites")) is None or results.panel_adds_nothing:
        return
    for place, party in enumerate(results.colours):
        top = sites.filter(party=party).sort("lean", descending=True).head(SITES)
        spec = bars.bars("site", "lean", ".2f", results.colours)
        spec["encoding"]["x"] = number("lean", domain=[0, sites["lean"].max()])
        spec["encoding"]["tooltip"] = tooltip("site", lean=".2f", users=",")
        whom = f"Strength of lean; {results.heads('visits')}"
        yield Figure(f"sites-{place}", f"Sites that lean to {party}", whom, top, spec)


def _convergence(results: ResultsView) -> Iterator[Widget]:
    if (em := results.table("em")) is None:
        return
    if em["round"].n_unique() == 1:
        losses = em.select("day", "version", "loss", fit=pl.lit("latest fit"))
        whom = f"The loss after each fit, where less is better; {results.heads('visits')}"
        yield Figure(
            "em",
            "How the model settles",
            whom,
            losses,
            lines.daily("loss", ".2f", "fit", FITS, zero=False),
        )
        return
    latest = pl.col("version") == pl.col("version").max()
    earlier, last = map(pl.lit, FITS)
    rows = em.with_columns(fit=pl.when(latest).then(last).otherwise(earlier))
    yield Figure(
        "em",
        "How the model settles",
        f"Panelists whose label changed in each round of EM; {results.heads('visits')}",
        rows.filter(pl.col("version").rank("dense", descending=True) <= MAX_DAYS),
        grids.rounds(FITS),
        FITS,
    )


def _distances(results: ResultsView) -> Iterator[Widget]:
    if (jaccard := results.table("jaccard")) is None:
        return
    days = jaccard["day"].filter(jaccard["day"] >= results.start).unique().sort().tail(MAX_DAYS)
    pairs = jaccard.select("day", "other", "distance").filter(
        pl.col("day").is_in(days.to_list()),
        pl.col("other").is_in(days.to_list()),
        pl.col("day") != pl.col("other"),
    )
    mirrored = pairs.select(day="other", other="day", distance="distance")
    yield Figure(
        "jaccard",
        "How the panel differs from day to day",
        f"Jaccard distance between those online on two days; {results.heads('visits')}",
        pl.concat([pairs, mirrored]).unique(["day", "other"]).sort("day", "other"),
        grids.distances([str(day) for day in days]),
        key="Pairs in a stronger shade have fewer people in common, as weekdays and weekends may. "
        "Blank pairs are not compared.",
    )
