"""The map, the closest races, and a page for each region."""

import polars as pl

from hustings.campaign import NATIONAL
from hustings.web.blocks import Control, Figure, Table, View
from hustings.web.charts import lines, maps
from hustings.web.edition import SOURCES, Edition, last_day, spell
from hustings.web.views import trend
from hustings.web.views.overview import WEEK

MOST_ROWS = 30_000
"""Beyond this, only every few days are shown, so that a report stays small."""
CLOSEST = 10
RACE = ("day", "source", "region")
PEOPLE = pl.col("users").cast(pl.String).fill_null("fewer than 10: pooled").alias("people")


def regions(edition: Edition) -> View:
    everything = regional(edition)
    if everything.is_empty():
        return View(
            "No regional estimates yet", "They appear once people can be placed in a region."
        )
    rows = _thinned(everything)
    ranked = rows.sort("share", descending=True, maintain_order=True)
    leads = _top(ranked, 100 * (pl.col("share").first() - pl.col("share").slice(1, 1).sum()))
    before = everything.select("source", "region", "party", day=pl.col("day") + WEEK, was="share")
    moved = rows.join(before, [*RACE, "party"]).with_columns(gain=pl.col("share") - pl.col("was"))
    gains = _top(moved.sort("gain", "party", descending=True), 100 * pl.col("gain").first())
    closest = leads.filter(pl.col("points").rank("ordinal").over("day", "source") <= CLOSEST)

    days = [(str(day), spell(day)) for day in rows["day"].unique().sort()]
    source = _source(rows)
    today = last_day(leads.filter(source=source.value))
    ahead = today["party"].value_counts().sort("count", "party", descending=[True, False])
    party, count = ahead.row(0)
    whom, colours, shapes = "{users} people", edition.colours, edition.shapes
    lead_map, gain_map = (maps.by_region(shapes, colours, s) for s in ((2, 5, 10), (1, 2, 4)))
    columns = [("name", "Region", ""), ("party", "Ahead", ""), ("second", "Second", "")]
    columns += [("points", "Lead", ".1f"), ("users", "People", ",")]
    return View(
        f"{party} ahead in {count} of {len(today)} regions",
        f"On {spell(today['day'][0])}. A region with fewer than 10 people has no head count: "
        "its estimate is pooled from the others.",
        [
            Figure("lead", "Who leads, in points", whom, leads, lead_map, colours),
            Figure("gain", "Who gained most in a week, in points", whom, gains, gain_map, colours),
            Table(
                "closest", "The closest races", whom, closest.sort("day", "points"), columns, "wide"
            ),
        ],
        [source, Control("day", "Day", days, str(today["day"][0]), "slider"), _opener(edition)],
    )


def region(edition: Edition) -> View:
    """Every region's rows, among which the page chooses."""
    rows = _thinned(regional(edition))
    if rows.is_empty():
        return regions(edition)
    ids = list(edition.regions)
    marks = trend.marks(edition, ids)
    marked = pl.concat([rows.drop("name"), marks.tail(MOST_ROWS)], how="diagonal_relaxed")
    kinds, colours = set(marked["kind"]), edition.colours
    spec = lines.shares(colours, trend.span(edition), kinds, 340)
    today = rows.filter(pl.col("day") == pl.col("day").max().over("source", "region"))
    columns = [("party", "Party", ""), ("share", "Share", ".1%")]
    columns += [("low", "Low", ".1%"), ("high", "High", ".1%")]
    whom = "{users} people"
    return View(
        "",
        blocks=[
            Figure(
                "region", "Share of support", whom, marked, spec, colours, trend.key(kinds), "wide"
            ),
            Table("latest", "The latest day", whom, today.sort("share", descending=True), columns),
        ],
        controls=[Control("region", "Region", _by_name(edition), ids[0]), _source(rows)],
    )


def regional(edition: Edition) -> pl.DataFrame:
    rows = edition.estimates.filter(pl.col("region") != NATIONAL)
    return rows.with_columns(name=pl.col("region").replace(edition.regions))


def _thinned(rows: pl.DataFrame) -> pl.DataFrame:
    stride = len(rows) // MOST_ROWS + 1
    age = (pl.col("day").max() - pl.col("day")).dt.total_days()
    return rows.filter((age % stride == 0) | (pl.col("day") == pl.col("day").max().over("source")))


def _top(ranked: pl.DataFrame, points: pl.Expr) -> pl.DataFrame:
    """Each race's first row."""
    first = pl.col("name", "party", "users").first()
    races = ranked.group_by(RACE).agg(
        first, second=pl.col("party").slice(1, 1).first(), points=points
    )
    return races.with_columns(PEOPLE).sort(RACE)


def _source(rows: pl.DataFrame) -> Control:
    present = set(rows["source"].unique())
    options = [(source, name) for source, name in SOURCES.items() if source in present]
    return Control("source", "Source", options, options[0][0])


def _by_name(edition: Edition) -> list[tuple[str, str]]:
    return sorted(edition.regions.items(), key=lambda region: region[1])


def _opener(edition: Edition) -> Control:
    return Control("region", "Go to", [("", "a region"), *_by_name(edition)], "", "link")
