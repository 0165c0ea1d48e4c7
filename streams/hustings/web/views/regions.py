"""The map, the closest races, and a page for each region."""

from collections import Counter

import polars as pl

from hustings.campaign import NATIONAL
from hustings.web.charts import bars, lines, maps
from hustings.web.results_view import SOURCES, ResultsView, spell
from hustings.web.views import trend
from hustings.web.views.overview import WEEK
from hustings.web.views.race import dateline, race
from hustings.web.widgets import Control, Figure, Table, View

MAX_ROWS = 30_000
"""Beyond this, only every few days are shown, so that a report stays small."""
CLOSEST = 10
RACE = ("day", "source", "region")
POOLED = " A region with fewer than 10 people has no head count: its estimate leans on the others."
PEOPLE = pl.col("users").cast(pl.String).fill_null("fewer than 10: pooled").alias("people")


def regions(results: ResultsView) -> View:
    everything = regional(results)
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
    source, headings = _source(results, rows), _tallies(results, leads)
    day = headings.filter(source=source.value)["day"][-1]
    colours, shapes = results.colours, results.shapes
    legend = colours if shapes else {}  # a list names each party
    whom, among = "{users} people whose region is known", "{users} people in these regions"
    lead_map, gain_map = (maps.by_size(shapes, colours, s) for s in ((2, 5, 10), (1, 2, 4)))
    columns = [("name", "Region", ""), ("party", "Ahead", ""), ("second", "Second", "")]
    columns += [("points", "Lead", ".1f"), ("users", "People", ",")]
    if results.polls_alone:
        whom, among, columns = "The polls", "The polls", columns[:-1]
        leads, gains = (part.with_columns(people=pl.lit("polls alone")) for part in (leads, gains))
    early = "There is no estimate from a week before this day."
    return View(
        "No regional estimates for this day",
        widgets=[
            Figure("lead", "Who leads, in points", whom, leads, lead_map, legend),
            Figure(
                "gain",
                "Who gained most in a week, in points",
                whom,
                gains,
                gain_map,
                legend,
                empty=early,
            ),
            Table(
                "closest",
                "The closest races",
                among,
                closest.sort("day", "points"),
                columns,
                "wide",
            ),
        ],
        controls=[source, Control("day", "Day", days, str(day), "slider"), _opener(results)],
        headings=headings,
    )


def region(results: ResultsView) -> View:
    """Every region's rows, among which the page chooses."""
    rows = _thinned(regional(results))
    if rows.is_empty():
        return regions(results)
    ids = list(results.regions)
    marks = trend.marks(results, ids)
    marked = pl.concat([rows.drop("name"), marks.tail(MAX_ROWS)], how="diagonal_relaxed")
    kinds, colours = set(marked["kind"]), results.colours
    spec = lines.shares(colours, trend.span(results), kinds, 340, events=results.events)
    today = rows.filter(pl.col("day") == pl.col("day").max().over("source", "region"))
    today = today.sort("share", "party", descending=[True, False])
    latest = bars.intervals("share", ".1%", colours, None, None)
    whom, key = "{users} people counted here on the latest day", "Bars are 90% intervals."
    whom = "The polls" if results.polls_alone else whom
    return View(
        "No estimate for this region from this source",
        widgets=[
            Figure(
                "region", "Share of support", whom, marked, spec, colours, trend.key(kinds), "wide"
            ),
            Figure("latest", "The latest day", whom, today, latest, key=key),
        ],
        controls=[Control("region", "Region", _by_name(results), ids[0]), _source(results, rows)],
        headings=_races(results, today),
    )


def regional(results: ResultsView) -> pl.DataFrame:
    rows = results.estimates.filter(pl.col("region") != NATIONAL)
    return rows.with_columns(name=pl.col("region").replace(results.regions))


def _thinned(rows: pl.DataFrame) -> pl.DataFrame:
    stride = len(rows) // MAX_ROWS + 1
    age = (pl.col("day").max() - pl.col("day")).dt.total_days()
    return rows.filter((age % stride == 0) | (pl.col("day") == pl.col("day").max().over("source")))


def _top(ranked: pl.DataFrame, points: pl.Expr) -> pl.DataFrame:
    """Each race's first row."""
    first = pl.col("name", "party", "users", "kind").first()
    races = ranked.group_by(RACE).agg(
        first, second=pl.col("party").slice(1, 1).first(), points=points
    )
    return races.with_columns(PEOPLE).sort(RACE)


def _tallies(results: ResultsView, leads: pl.DataFrame) -> pl.DataFrame:
    """A heading for each day and source: who is ahead in the most regions."""
    rows = []
    for (day, source), races in leads.group_by("day", "source", maintain_order=True):
        counts = Counter(sorted(races["party"])).most_common()
        most = counts[0][1]
        first = [party for party, count in counts if count == most]
        who = first[0] if len(first) == 1 else f"{', '.join(first[:-1])} and {first[-1]} each"
        headline = f"{who} ahead in {most} of {len(races)} regions"
        if len(first) == 1 < len(counts):
            headline += ", and {} in {}".format(*counts[1])
        about = dateline(results, races.row(0, named=True))
        if leads["users"].has_nulls() and not results.polls_alone:
            about += POOLED
        if unknown := len(results.regions) - len(races):
            about += f" Unknown, and not called: {unknown} of {len(results.regions)} regions."
        rows.append((day, source, headline, about))
    return pl.DataFrame(rows, ["day", "source", "headline", "standfirst"], orient="row")


def _races(results: ResultsView, today: pl.DataFrame) -> pl.DataFrame:
    """A heading for each region and source."""
    seats = {region["id"]: region.get("seats") for region in results.settings["region"]}
    rows = []
    races = today.rows_by_key(["region", "source"], named=True, include_key=True)
    for (id, source), standings in races.items():
        about = dateline(results, standings[0])
        if seats.get(id):
            about += f" Seats at stake: {seats[id]}."
        if standings[0]["users"] is None and not results.polls_only(source):
            about += POOLED
        rows.append((id, source, f"{standings[0]['name']}: {race(standings)}", about))
    return pl.DataFrame(rows, ["region", "source", "headline", "standfirst"], orient="row")


def _source(results: ResultsView, rows: pl.DataFrame) -> Control:
    present = set(rows["source"].unique())
    options = [(source, results.title(source)) for source in SOURCES if source in present]
    return Control("source", "Source", options, options[0][0])


def _by_name(results: ResultsView) -> list[tuple[str, str]]:
    return sorted(results.regions.items(), key=lambda region: region[1])


def _opener(results: ResultsView) -> Control:
    return Control("region", "Go to", [("", "a region"), *_by_name(results)], "", "link")
