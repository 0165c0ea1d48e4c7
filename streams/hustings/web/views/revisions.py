"""Sealed days that were worked out again: when, why, and how much they changed."""

import polars as pl

from hustings.web.results_view import SOURCES, ResultsView, spell, spell_time
from hustings.web.widgets import Table, View

MAX_ROWS = 100
COLUMNS = [
    ("revision", "Revision", "d"),
    ("made", "Made", ""),
    ("feed", "Source", ""),
    ("cause", "Cause", ""),
    ("day", "From", ""),
    ("events", "Records", ","),
    ("points", "Largest change", ".2f"),
]


def revisions(results: ResultsView) -> View:
    table = results.raw.tables["revisions"].sort("revision", descending=True, maintain_order=True)
    count, latest = table["revision"].n_unique(), table.filter(revision=table["revision"][0])
    rows = table.head(MAX_ROWS).with_columns(
        made=pl.Series(map(spell_time, table["revised_at"].head(MAX_ROWS))),
        feed=pl.col("source").replace(SOURCES),
        points=100 * pl.col("largest_change"),
    )
    largest = 100 * latest["largest_change"].sort()[-1]
    size = f"shares by up to {largest:.2f} points" if largest >= 0.005 else "no share visibly"
    which = "One revision, which" if count == 1 else f"{count:,} revisions; the latest"
    why = (
        "Sealed days are worked out again when late records, corrected polls or new settings "
        f"reach them. Every view shows the revised figures. The latest goes back to "
        f"{spell(latest['day'].sort()[0])}."
    )
    whom = "Newest first" + f"; the latest {MAX_ROWS} causes" * (len(table) > MAX_ROWS)
    key = "The change is the largest in any of that source's shares from that day on, in points."
    return View(
        f"{which} changed {size}",
        why,
        [Table("revisions", "Revisions", whom, rows, COLUMNS, "wide", key)],
    )
