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

MAX_ROWS = 24_000
"""Beyond this, only every few days are shown, so that a report stays small."""
CLOSEST = 10
RACE = ("day", "source", "region")
POOLED = " A region with too few people has no head count, and its estimate leans on the others."
PEOPLE = pl.col("users").cast(pl.String).fill_null("withheld").alias("people")


def regions(results: ResultsView) -> View:
    everything = regional(results)
    rows = _thinned(everything)
    ranked = rows.sort("share", descending=True, maintain_order=True)
    leads = _top(ranked, 100 * (pl.col("share").first() - pl.col("share").slice(1, 1).sum()))
    before = everything.select("source", "region", "party", day=pl.col("day") + WEEK, was="share")
    moved = rows.join(before, [*RACE, "party"]).with_columns(gain=pl.col("share") - pl.col("was"))
    gains = _top(moved.sort("gain", "party", descending=True), 100 * pl.col("gain").first())
    closest = leads.filter(pl.col("points").rank("ordinal").over("day", "source") <= CLOSEST)

    colours, shapes = results.colours, results.shapes
    legend = colours if shapes else {}  # a list names each party
    whom, among = (
        f"{{users}} people in {which} that have a head count" for which in ("the regions", "those")
    )
    lead_map, gain_map = (maps.by_size(shapes, colours, s) for s in ((2, 5, 10), (1, 2, 4)))
    columns = [("name", "Region", ""), ("party", "Ahead", ""), ("second", "Second", "")]
    columns += [("points", "Lead", ".1f"), ("users", "People", ",")]
    if all(map(results.polls_only, results.sources)):
        whom, among, columns = "The polls", "The polls", columns[:-1]
        leads, gains = (part.with_columns(people=pl.lit("polls alone")) for part in (leads, gains))
    doubt = "A {} may be within the margin of error: a region's own page has its 90% intervals."
    early = "There is no estimate from a week before this day."
    return View(
        "No regional estimates for this day",
        widgets=[
            Figure(
                "lead", "Who leads, in points", whom, leads, lead_map, legend, doubt.format("lead")
            ),
            Figure(
                "gain",
                "Who gained most in a week, in points",
                whom,
                gains,
                gain_map,
                legend,
                doubt.format("gain"),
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
        controls=[*_source_and_day(results, rows), _opener(results)],
        headings=_tallies(results, leads),
    )


def region(results: ResultsView) -> View:
    """Every region's rows, among which the page chooses."""
    rows = _thinned(regional(results))
    marks = trend.marks(results, list(results.regions))
    average = trend.average(results, rows.filter(source="combined")).drop("name", strict=False)
    marked = pl.concat([rows.drop("name"), average, marks.tail(MAX_ROWS)], how="diagonal_relaxed")
    kinds, colours = set(marked["kind"]), results.colours
    spec = lines.shares(colours, trend.span(results), kinds, 340, events=results.events)
    ranked = rows.sort("share", "party", descending=[True, False])
    standing = bars.intervals("share", ".1%", colours)
    on_the_day, latest = (
        f"{{users}} people counted here on {day}" for day in ("that day", "the latest day")
    )
    if all(map(results.polls_only, results.sources)):
        on_the_day = latest = "The polls"
    return View(
        "No estimate for this region from this source on this day",
        widgets=[
            Figure(
                "region",
                "Share of support",
                latest,
                marked,
                spec,
                colours,
                trend.key(kinds),
                "wide",
                ignores=["day"],
            ),
            Figure(
                "latest",
                "Shares on the chosen day",
                on_the_day,
                ranked.drop("name"),
                standing,
                key=bars.KEY,
            ),
        ],
        controls=[
            Control("region", "Region", _by_name(results), ""),
            *_source_and_day(results, rows),
        ],
        headings=_races(results, ranked),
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
        headline = "In social posts, " * (source == "posts") + headline
        about = dateline(results, races.row(0, named=True))
        if leads["users"].has_nulls() and not results.polls_only(source):
            about += POOLED
        if unknown := len(results.regions) - len(races):
            about += f" Unknown, and not called: {unknown} of {len(results.regions)} regions."
        rows.append((day, source, headline, about))
    return pl.DataFrame(rows, ["day", "source", "headline", "standfirst"], orient="row")


def _races(results: ResultsView, ranked: pl.DataFrame) -> pl.DataFrame:
    """A heading for each region, source and day."""
    seats = {region["id"]: region.get("seats") for region in results.settings["region"]}
    first_two = ranked.group_by(RACE, maintain_order=True).head(2)
    rows, datelines = [], {}
    for (day, source, id), standings in first_two.rows_by_key(
        RACE, named=True, include_key=True
    ).items():
        if (day, source) not in datelines:
            datelines[day, source] = dateline(results, standings[0])
        about = datelines[day, source] + f" Seats at stake: {seats[id]}." * bool(seats[id])
        if standings[0]["users"] is None and not results.polls_only(source):
            about += POOLED
        rows.append((day, source, id, f"{standings[0]['name']}: {race(standings)}", about))
    return pl.DataFrame(rows, [*RACE, "headline", "standfirst"], orient="row")


def _source_and_day(results: ResultsView, rows: pl.DataFrame) -> list[Control]:
    present = set(rows["source"].unique())
    sources = [(source, results.title(source)) for source in SOURCES if source in present]
    days = [(str(day), spell(day)) for day in rows["day"].unique().sort()]
    latest = rows.filter(source=sources[0][0])["day"][-1]
    return [
        Control("source", "Source", sources, sources[0][0]),
        Control("day", "Day", days, str(latest), "slider"),
    ]


def _by_name(results: ResultsView) -> list[tuple[str, str]]:
    return sorted(results.regions.items(), key=lambda region: region[1])


def _opener(results: ResultsView) -> Control:
    return Control("region", "Go to", [("", "a region"), *_by_name(results)], "", "link")
