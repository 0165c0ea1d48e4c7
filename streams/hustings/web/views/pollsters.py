"""House effects: how far each pollster's figures lie from those of the usual pollster."""

import polars as pl

from hustings.web.charts import bars
from hustings.web.results_view import ResultsView
from hustings.web.widgets import Control, Figure, View

MAX_POLLSTERS = 20
WHY = (
    "A house effect is how far a pollster's figures lie from the usual pollster's, for the same "
    "place and time. The estimates allow for it. It does not say who is right."
)


def pollsters(results: ResultsView) -> View:
    houses = results.named(results.raw.tables["houses"])
    counts = houses.unique("pollster").sort("polls", "pollster", descending=[True, False])
    rows = houses.join(counts.head(MAX_POLLSTERS), "pollster", "semi")
    rows = rows.with_columns(pl.col("effect", "low", "high") * 100)
    rows = rows.sort("effect", "pollster", descending=[True, False])
    whom = f"Pollsters: {len(counts)}; polls: {counts['polls'].sum():,}"
    if len(counts) > MAX_POLLSTERS:
        whom = f"The {MAX_POLLSTERS} pollsters with the most polls, of {len(counts)}"
    spec = bars.intervals("effect", "+.1f", results.colours, 0, "Points", "pollster")
    headings = [(part["party"][0], _headline(part), WHY) for part in rows.partition_by("party")]
    return View(
        "House effects",
        WHY,
        [Figure("houses", "House effects", whom, rows, spec, key=bars.KEY)],
        [Control.of("party", results.colours)],
        pl.DataFrame(headings, ["party", "headline", "standfirst"], orient="row"),
    )


def _headline(rows: pl.DataFrame) -> str:
    """The largest effect shown whose interval leaves out zero."""
    clear = rows.filter((pl.col("low") > 0) | (pl.col("high") < 0))
    if clear.is_empty():
        return f"None of these pollsters clearly puts {rows['party'][0]} high or low"
    house = clear.sort(pl.col("effect").abs()).row(-1, named=True)
    size = f"{abs(house['effect']):.1f} points {'higher' if house['effect'] > 0 else 'lower'}"
    return f"{house['pollster']} puts {house['party']} {size} than the usual pollster"
