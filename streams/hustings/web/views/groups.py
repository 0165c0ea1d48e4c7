"""Support among the panel's subgroups, such as those of an age."""

import polars as pl

from hustings.web.charts import bars
from hustings.web.results_view import ResultsView, last_day, spell
from hustings.web.widgets import Control, Figure, View


def groups(results: ResultsView) -> View:
    today = last_day(results.named(results.raw.tables["subgroups"]))
    rows = today.with_columns(group=pl.format("{} ({})", "value", "users")).sort(
        "attribute", "value"
    )
    spec = bars.intervals("share", ".1%", results.colours, name="group")
    whom = f"The browsing panel on {spell(today['day'][0])}; head counts are in brackets"
    widgets = [
        Figure(
            f"subgroups-{place}",
            f"Support by {part['attribute'][0]}",
            whom,
            part,
            spec,
            key=bars.KEY,
        )
        for place, part in enumerate(rows.partition_by("attribute"))
    ]
    why = (
        "A group's share is inferred from what its panelists visit, so real gaps between groups "
        "may be wider than these. Groups that are too small are left out."
    )
    headings = [(part["party"][0], _headline(part), why) for part in rows.partition_by("party")]
    return View(
        "Support by group",
        why,
        widgets,
        [Control.of("party", results.colours)],
        pl.DataFrame(headings, ["party", "headline", "standfirst"], orient="row"),
    )


def _headline(rows: pl.DataFrame) -> str:
    """The two groups of one attribute whose intervals lie furthest apart, if any do."""
    pairs = rows.join(rows, "attribute").with_columns(gap=pl.col("low") - pl.col("high_right"))
    pair = pairs.sort("gap", "attribute", "value", "value_right").row(-1, named=True)
    if pair["gap"] <= 0:
        return f"No clear gap between groups in support for {pair['party']}"
    return (
        f"By {pair['attribute']}, {pair['party']} has {pair['share']:.0%} among “{pair['value']}” "
        f"and {pair['share_right']:.0%} among “{pair['value_right']}”"
    )
